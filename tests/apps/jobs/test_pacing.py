import pytest
from django.db import connection

from apps.audit import services as audit
from apps.jobs.pacing import ROWS_ALONE, ROWS_IN_COMPANY, Pace

pytestmark = pytest.mark.skipif(connection.vendor != "sqlite", reason="only SQLite has one write lock")


def test_bulk_work_takes_smaller_steps_once_someone_else_writes(cast):
    project, sizes = cast.project(), []
    with Pace("items.imported") as pace:
        for action in ("items.imported", "items.imported", "guidelines.revised", "items.imported"):
            with pace.transaction():
                audit.record(cast.manager, project, action)
            sizes.append(pace.rows)
    assert sizes == [ROWS_ALONE] * 3 + [ROWS_IN_COMPANY]


def test_bulk_work_begins_with_small_steps_where_someone_is_labelling(cast):
    project = cast.project()
    cast.items(project, 1)
    cast.label_next(cast.ann, project, label="yes")
    with Pace("items.imported") as pace:
        assert pace.rows == ROWS_IN_COMPANY


def test_turns_grow_until_someone_else_writes(cast, monkeypatch):
    monkeypatch.setattr("apps.jobs.pacing._LONGEST_TRANSACTION", 600)
    project, turns = cast.project(), []
    with Pace("items.imported") as pace:
        for turn in pace.turns(range(23)):
            with pace.transaction():
                turns.append(list(turn))
            if 15 in turns[-1]:
                audit.record(cast.manager, project, "guidelines.revised")
    assert [len(turn) for turn in turns] == [1, 1, 1, 1, 1, 2, 3, 4, 6, 1, 1, 1]
    assert [portion for turn in turns for portion in turn] == list(range(23))
