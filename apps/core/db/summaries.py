"""Tables of counts that SQLite's triggers keep up to date, so that a page need not scan a large project's rows.

At a million items an overview takes 39 ms with them and 306 ms without. PostgreSQL has none and scans, because there
every answer in a project would queue to update the same row.
"""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from django.db import connection, transaction

from apps.core.db import sqlite
from apps.core.db.json_conditions import STRING_PATH, STRINGS_OF, path_of_labels
from apps.core.db.raw_sql import is_defined, run

if TYPE_CHECKING:
    from apps.questions.models import Question


def are_kept() -> bool:
    return sqlite.is_used()


@dataclass(frozen=True)
class SummaryTable:
    """A count of a table's rows, grouped by `owner` and by `values`. In their SQL, `{row}` stands for the row."""

    name: str
    table: str
    watched: str  # the columns that the values come from
    values: dict[str, str]  # SQL by column name; none may be null
    source: str = "(SELECT 1) WHERE true"  # a FROM clause, to count one row several times
    owner: str = "project_id"

    def counts(self, owner_id: int, by: str) -> Counter[Any]:
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT {by}, sum(number) FROM {self.name} WHERE {self.owner} = %s GROUP BY 1", [owner_id])
            return Counter(dict(cursor.fetchall()))

    def _keys(self, row: str) -> str:
        return ", ".join((f"{row}.{self.owner}", *self.values.values())).format(row=row)

    def _add(self, row: str, number: int, table: str = "") -> str:
        upsert = "ON CONFLICT DO UPDATE SET number = number + excluded.number"
        rows = f"SELECT {self._keys(row)}, {number} FROM {table}{self.source.format(row=row)}"
        return f"INSERT INTO {self.name} {rows} {upsert}"

    def _definitions(self) -> dict[str, str]:
        keys = ", ".join((self.owner, *self.values))
        emptied = f"({keys}) IN (SELECT {self._keys('old')} FROM {self.source.format(row='old')})"
        added = f"{self._add('new', 1)};"
        removed = f"{self._add('old', -1)}; DELETE FROM {self.name} WHERE {emptied} AND number = 0;"
        triggers = {
            "insert": ("INSERT", added),
            "update": (f"UPDATE OF {self.owner}, {self.watched}", f"{added} {removed}"),
            "delete": ("DELETE", removed),
        }
        return {self.name: f"CREATE TABLE {self.name} ({keys}, number, PRIMARY KEY ({keys})) WITHOUT ROWID"} | {
            f"{self.name}_{name}": f"CREATE TRIGGER {self.name}_{name} AFTER {event} ON {self.table} BEGIN {body} END"
            for name, (event, body) in triggers.items()
        }

    def install(self) -> None:
        """Count again unless the table and its triggers are in place. A migration can drop a table's triggers."""
        definitions = self._definitions()
        if all(is_defined(name, sql) for name, sql in definitions.items()):
            return
        with transaction.atomic():
            for name, sql in definitions.items():
                run(f"DROP {sql.split()[1]} IF EXISTS {name}")
                run(sql)
            run(self._add(self.table, 1, f"{self.table}, "))


# `free_turn` is the turn of an item that is closed to nobody.
ITEMS = SummaryTable(
    "summary_of_items",
    "corpus_item",
    "state, turn, closed_to",
    {"state": "{row}.state", "free_turn": "coalesce(CASE {row}.closed_to WHEN '' THEN {row}.turn END, -1)"},
)
# `only_label` is the value under the key "label", which every preset with labels that are set apart uses.
FINALS = SummaryTable(
    "summary_of_finals",
    "corpus_final",
    "source, answer",
    {"source": "{row}.source", "only_label": "coalesce(json_extract({row}.answer, '$.label'), '')"},
)
# A trigger cannot ask a question's kind which strings are labels. So each has its key and path, for the reader to ask.
_STRINGS = SummaryTable(
    "summary_of_labels",
    "corpus_final",
    "answer",
    {"question_key": "asked.key", "path": STRING_PATH, "string": "part.atom", "item_id": "{row}.item_id"},
    STRINGS_OF.format(answer="{row}.answer"),
)
_PREDICTIONS = SummaryTable(
    "summary_of_predictions",
    "taggers_prediction",
    "tagger, position, number, line, is_prelabel",
    {
        "tagger": "{row}.tagger",
        "position": "{row}.position",
        "version": "coalesce({row}.number, '')",
        "line": "{row}.line",
        "is_prelabel": "{row}.is_prelabel",
    },
    owner="question_id",
)


def prediction_counts(question_id: int) -> list[tuple[Any, ...]]:
    """Rows of tagger, position, version number, line and whether they are pre-labels, each with its count last."""
    columns = "tagger, position, nullif(version, ''), line, is_prelabel, number"
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {columns} FROM {_PREDICTIONS.name} WHERE question_id = %s", [question_id])
        return cursor.fetchall()


def finals_with_label(question: "Question", label: str, *, after: int, limit: int) -> list[int]:
    """The ids of their items, in order."""
    wanted = "project_id = %s AND question_key = %s AND path = %s AND string = %s AND item_id > %s"
    values = (question.project_id, question.key, path_of_labels(question), label, after)
    return run(f"SELECT item_id FROM {_STRINGS.name} WHERE {wanted} ORDER BY item_id LIMIT %s", *values, limit)


def install(tables: Collection[str]) -> None:
    for summary in (ITEMS, FINALS, _STRINGS, _PREDICTIONS):
        if are_kept() and summary.table in tables:
            summary.install()
