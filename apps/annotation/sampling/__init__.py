"""The random sample that a manager asks for: which items it has, and serving them first."""
