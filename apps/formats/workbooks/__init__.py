"""Workbooks: xlsx, xls and ods are read with calamine, and xlsx is written."""

import zipfile

DAMAGED, ENCRYPTED, TOO_LARGE = 3, 4, 5  # exit codes of `convert`


def member_names(archive: zipfile.ZipFile) -> dict[str, str]:
    """Each name by its standard spelling, since some programs write capitals or backslashes."""
    return {name.replace("\\", "/").lstrip("/").lower(): name for name in archive.namelist()}
