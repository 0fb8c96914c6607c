"""Retests: one person reads an item a second time, which measures their agreement with themselves."""
