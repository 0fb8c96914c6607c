"""The end of a project: archiving it, bringing it back and deleting it."""
