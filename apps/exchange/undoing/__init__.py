"""Removes what an import added, unless someone has worked on it since."""
