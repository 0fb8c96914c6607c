"""For statements that the ORM cannot express."""

from typing import Any

from django.db import connection


def run(sql: str, *parameters: Any) -> list[Any]:
    """Execute a statement, and return the first column of its rows."""
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        return [row[0] for row in cursor.fetchall()] if cursor.description else []


def is_defined(name: str, sql: str) -> bool:
    """Whether SQLite has this table or trigger, made by exactly this statement."""
    return run("SELECT sql FROM sqlite_master WHERE name = %s", name) == [sql]
