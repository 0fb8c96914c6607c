"""An import reads the whole file into a spool first, so that a wrong file is refused before anything is written."""
