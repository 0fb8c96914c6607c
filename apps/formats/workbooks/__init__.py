"""Workbooks: xlsx, xls and ods are read with calamine, and xlsx is written."""

import zipfile


def member_names(archive: zipfile.ZipFile) -> dict[str, str]:
    """Each name by its standard spelling, since some programs write capitals or backslashes."""
    return {name.replace("\\", "/").lstrip("/").lower(): name for name in archive.namelist()}
