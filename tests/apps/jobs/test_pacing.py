import pytest

from apps.audit import services as audit
from apps.jobs.pacing import BATCH_WHEN_BUSY, BATCH_WHEN_IDLE, Pace

pytestmark = pytest.mark.once  # only SQLite has one write lock


def test_bulk_work_takes_smaller_steps_once_someone_else_writes(cast):
    project, sizes = cast.project(), []
    with Pace("items.imported") as pace:
        for action in ("items.imported", "items.imported", "guidelines.revised", "items.imported"):
            with pace.transaction():
                audit.record(cast.manager, project, action)
            sizes.append(pace.rows)
    assert sizes == [BATCH_WHEN_IDLE] * 3 + [BATCH_WHEN_BUSY]


def test_bulk_work_begins_with_small_steps_where_someone_is_labelling(cast):
    project = cast.project()
    cast.items(project, 1)
    cast.label_next(cast.ann, project, label="yes")
    with Pace("items.imported") as pace:
        assert (pace.rows, pace.batches_per_commit(10**6)) == (BATCH_WHEN_BUSY, 1)


def test_a_long_job_commits_more_batches_at_once_up_to_a_limit(db):
    with Pace("items.imported") as pace:
        assert [pace.batches_per_commit(rows) for rows in (0, 50_000, 10**7)] == [1, 2, 5]
