"""Tables that answer in one seek what would take a walk over a large project's index.

They exist on SQLite alone. Its triggers keep them, so no write can miss them. On PostgreSQL every answer would
queue for the same row, so there the rows are counted each time.
"""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from django.db import connection, transaction

from apps.core.db.raw_sql import is_defined, run


def are_kept() -> bool:
    return connection.vendor == "sqlite"


@dataclass(frozen=True)
class Summary:
    """How many of a table's rows have each project and each combination of values. `{row}` stands for such a row."""

    name: str
    table: str
    watched: str  # the columns that the values come from
    values: dict[str, str]  # none may be null
    unfolded: str = "(SELECT 1) WHERE true"  # for a row that counts under several values

    def counts(self, project_id: int, by: str) -> Counter[Any]:
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT {by}, sum(number) FROM {self.name} WHERE project_id = %s GROUP BY 1", [project_id])
            return Counter(dict(cursor.fetchall()))

    def _keys(self, row: str) -> str:
        return ", ".join(("{row}.project_id", *self.values.values())).format(row=row)

    def _add(self, row: str, number: int, table: str = "") -> str:
        source = f"{table}{self.unfolded.format(row=row)}"
        upsert = "ON CONFLICT DO UPDATE SET number = number + excluded.number"
        return f"INSERT INTO {self.name} SELECT {self._keys(row)}, {number} FROM {source} {upsert}"

    def _definitions(self) -> dict[str, str]:
        keys = ", ".join(("project_id", *self.values))
        emptied = f"({keys}) IN (SELECT {self._keys('old')} FROM {self.unfolded.format(row='old')})"
        added = f"{self._add('new', 1)};"
        removed = f"{self._add('old', -1)}; DELETE FROM {self.name} WHERE {emptied} AND number = 0;"
        triggers = {
            "insert": ("INSERT", added),
            "update": (f"UPDATE OF project_id, {self.watched}", f"{added} {removed}"),
            "delete": ("DELETE", removed),
        }
        return {self.name: f"CREATE TABLE {self.name} ({keys}, number, PRIMARY KEY ({keys})) WITHOUT ROWID"} | {
            f"{self.name}_{name}": f"CREATE TRIGGER {self.name}_{name} AFTER {event} ON {self.table} BEGIN {body} END"
            for name, (event, body) in triggers.items()
        }

    def install(self) -> None:
        """Counts anew unless every part is in place: a migration that remakes the table drops its triggers."""
        definitions = self._definitions()
        if all(is_defined(name, sql) for name, sql in definitions.items()):
            return
        with transaction.atomic():
            for name, sql in definitions.items():
                run(f"DROP {sql.split()[1]} IF EXISTS {name}")
                run(sql)
            run(self._add(self.table, 1, f"{self.table}, "))


# `free_turn` is the turn of an item that is closed to nobody.
ITEMS = Summary(
    "summary_of_items",
    "corpus_item",
    "state, turn, closed_to",
    {"state": "{row}.state", "free_turn": "coalesce(CASE {row}.closed_to WHEN '' THEN {row}.turn END, -1)"},
)
FINALS = Summary(
    "summary_of_finals",
    "corpus_final",
    "source, answer",
    {"source": "{row}.source", "only_label": "coalesce(json_extract({row}.answer, '$.label'), '')"},
)
# An answer's only strings are its labels.
_LABELS = Summary(
    "summary_of_labels",
    "corpus_final",
    "answer",
    {"label": "part.atom", "item_id": "{row}.item_id"},
    "json_tree({row}.answer) AS part WHERE part.type = 'text'",
)


def finals_with_label(project_id: int, label: str, *, after: int, limit: int) -> list[int]:
    """Their items' ids, in order."""
    found = f"SELECT item_id FROM {_LABELS.name} WHERE project_id = %s AND label = %s AND item_id > %s"
    return run(f"{found} ORDER BY item_id LIMIT %s", project_id, label, after, limit)


def install(tables: Collection[str]) -> None:
    if are_kept():
        for summary in (ITEMS, FINALS, _LABELS):
            if summary.table in tables:
                summary.install()
        if run("SELECT 1 FROM sqlite_master WHERE name = 'final_answers'"):
            run("DROP INDEX final_answers")  # older databases filtered by label through it
