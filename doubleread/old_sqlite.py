"""Doubleread needs SQLite's RETURNING: without it Django does not learn the ids of rows that are inserted together."""

import sqlite3

from django.db import connection

_NEEDED = (3, 35)
MEND = (
    "Install Doubleread with a Python that brings a newer SQLite, such as conda-forge's, "
    "or set DATABASE_URL to use PostgreSQL."
)


def problem() -> str:
    if connection.vendor != "sqlite" or sqlite3.sqlite_version_info >= _NEEDED:
        return ""
    return f"This Python has SQLite {sqlite3.sqlite_version}, and Doubleread needs {_NEEDED[0]}.{_NEEDED[1]} or newer."


def refusal() -> str:
    return problem() and f"{problem()} {MEND}"
