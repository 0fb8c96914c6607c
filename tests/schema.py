"""A database's schema in a form that can be compared, whichever migrations or version of the code made it."""

import re

from django.db import connection

from apps.core.db.raw_sql import run

_TRAITS = ("columns", "unique", "index", "check", "foreign_key")


def described():
    """Each table's columns, constraints, indexes and triggers, in no order."""
    look, cursor = connection.introspection, connection.cursor()
    definitions = _on_sqlite if connection.vendor == "sqlite" else _on_postgresql
    return {
        table: sorted(
            [str((each.name, each.type_code, each.null_ok)) for each in look.get_table_description(cursor, table)]
            + [str([each[trait] for trait in _TRAITS]) for each in look.get_constraints(cursor, table).values()]
            + definitions(table)
        )
        for table in look.table_names()
        if table != "auth_group_permissions"  # unused, and its id is a plain integer in a home that the release made
    }


def _on_sqlite(table):
    """What introspection leaves out: the text of each CHECK, and each index's expressions, order and condition."""
    made_by = "SELECT sql FROM sqlite_master WHERE tbl_name = %s AND type = %s AND sql NOT NULL"
    [sql] = run(made_by, table, "table")
    checks = [_in_parentheses(sql[found.end() :]) for found in re.finditer(r"\bCHECK ", sql)]
    return [*checks, *map(_unnamed, run(made_by, table, "index")), *run(made_by, table, "trigger")]


def _on_postgresql(table):
    checks = "SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = %s::regclass AND contype = 'c'"
    return [*run(checks, table), *map(_unnamed, run("SELECT indexdef FROM pg_indexes WHERE tablename = %s", table))]


def _unnamed(index):
    return re.sub(r"INDEX \S+ ON", "INDEX ON", index)


def _in_parentheses(sql):
    depth = 0
    for at, character in enumerate(sql):
        depth += {"(": 1, ")": -1}.get(character, 0)
        if not depth:
            return sql[: at + 1]
