"""Splits a release's items in agreement with earlier releases and trainings. The records wait in a temporary file."""

import pickle
import tempfile
from collections.abc import Iterator

from apps.core.errors import Refused
from apps.core.wording import counted
from apps.formats.records import Record
from apps.splits import assignment
from apps.splits.assignment import DEV, TEST, SplitItem, SplitOptions, SplitReport, shuffle_key
from apps.splits.queries import SplitHistory


class Splitter:
    def __init__(self, plan: SplitOptions, history: SplitHistory) -> None:
        self.plan, self.history = plan, history
        self.entries: dict[str, SplitItem] = {}
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._offsets: dict[str, int] = {}

    def close(self) -> None:
        self._file.close()

    def add(self, entry: SplitItem, record: Record | None = None) -> None:
        """With no record, the item is not released, but still binds its block to the split that it once had."""
        self.entries[entry.key], entry.is_included = entry, record is not None
        if record:
            self._offsets[entry.key] = self._file.tell()
            pickle.dump(record, self._file)

    def assign(self, *, by_all_labels: bool = False) -> SplitReport:
        """Call once, when all are added."""
        plan, blocks = self.plan, assignment.blocks_of(list(self.entries.values()))
        count = sum(any(entry.is_included for entry in block) for block in blocks)
        if count < len(plan.shares):
            raise Refused(
                f"Items with the same text or group stay together, which leaves {counted(count, 'block')} of items "
                f"for {len(plan.shares)} splits. Settle more items, choose another group column, or give dev or test "
                "0%."
            )
        trained = self.history.training_plan or plan
        # A larger test or another grouping than the training had is granted, even if test must take learned items.
        departs = plan.test_percent > trained.test_percent or plan.group not in ("", trained.group)
        kept = [split for split in (DEV, TEST) if plan.shares.get(split, 0) >= trained.shares.get(split, 0)]
        return assignment.assign_splits(blocks, plan, kept=kept, takes_learned=departs, by_all_labels=by_all_labels)

    def members(self, split: str) -> list[SplitItem]:
        return [entry for entry in self.entries.values() if entry.split == split]

    def records(self, split: str) -> Iterator[Record]:
        """Shuffled, since the order of an import often follows a column that the release leaves out."""
        for entry in sorted(self.members(split), key=lambda entry: shuffle_key(self.plan.seed, entry.key)):
            self._file.seek(self._offsets[entry.key])
            yield pickle.load(self._file)
