"""Checks of an installation. Each only looks, and reaches only what is configured."""
