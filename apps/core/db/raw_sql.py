"""For the indexes that the ORM cannot describe."""

from typing import Any

from django.db import connection


def run(sql: str, *parameters: Any) -> list[Any]:
    """The first column of the result, if there is one."""
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        return [row[0] for row in cursor.fetchall()] if cursor.description else []


def is_defined(name: str, sql: str) -> bool:
    """Whether SQLite has this table or trigger, made by exactly this statement."""
    return run("SELECT sql FROM sqlite_master WHERE name = %s", name) == [sql]
