"""An import has two passes, so that a bad file is refused before anything is written.

`reading` checks the whole file into a temporary `spool`. `writing` then saves it in chunks, one transaction each.
"""
