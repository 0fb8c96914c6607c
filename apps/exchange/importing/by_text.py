"""Finds stored items by their text, for records whose ids say nothing.

An id that was derived from a row changes with the row's metadata and its place among equal texts, so it cannot be
relied on to find the item again.
"""

import hashlib
import pickle
import re
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import count, groupby
from operator import itemgetter
from typing import Any

from django.db.models import Value

from apps.agreement.table import as_text, decoded
from apps.annotation.models import Annotation
from apps.core.db.expressions import among
from apps.core.wording import counted
from apps.corpus.models import Final, Item
from apps.corpus.withholding import withheld_ids
from apps.exchange.importing import pairing
from apps.exchange.importing.options import ImportOptions
from apps.exchange.importing.origins import Origins
from apps.exchange.importing.pairing import FINAL, Facts, answers_in
from apps.exchange.importing.spool import Spool
from apps.exchange.importing.verdicts import Evidence, Pair, Verdict, is_long
from apps.exchange.models import ImportedChunk
from apps.formats.doubts import Choice, Doubt
from apps.formats.records import Answer, Record
from apps.jobs.models import Job
from apps.jobs.running import Progress
from apps.jobs.tally import Tally
from apps.projects.models import Project

DERIVED_ID = re.compile(r"[0-9a-f]{16}(-\d+)?(:\d+-\d+)?")
_FILTER_BITS = 1 << 25
_ITEMS_PER_QUERY = 2000
_MOST_TEXTS_NAMED = 100  # in a query. The database compares texts more quickly than it hands them over
_SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE row (text INTEGER, place INTEGER, key TEXT, job INTEGER, is_long INTEGER, line INTEGER, facts BLOB);
CREATE TABLE named (key TEXT PRIMARY KEY);
CREATE TABLE found (number INTEGER PRIMARY KEY, key TEXT, free TEXT, stored TEXT, job INTEGER, alone INTEGER, line);
"""


def stored_answers(items: Sequence[int]) -> dict[int, dict[str, Answer]]:
    """By item, in the shape of `answers_in`."""
    answers = defaultdict[int, dict[str, Answer]](dict)
    annotations = Annotation.objects.filter(among("item", items), is_current=True)
    rows = [
        *annotations.values_list("item", "annotator__username", as_text("answer")),
        *Final.objects.filter(among("item", items)).values_list("item", Value(FINAL), as_text("answer")),
    ]
    for (item, name, _), answer in zip(rows, decoded([row[-1] for row in rows]), strict=True):
        answers[item][name] = answer
    return answers


class _Filter:
    """A set of hashes in fixed memory. It may claim one that it was not given."""

    def __init__(self) -> None:
        self._bits = bytearray(_FILTER_BITS // 8)

    def add(self, hashed: int) -> None:
        self._bits[hashed % _FILTER_BITS >> 3] |= 1 << (hashed & 7)

    def __contains__(self, hashed: int) -> bool:
        return bool(self._bits[hashed % _FILTER_BITS >> 3] & 1 << (hashed & 7))


class TextSearch:
    """Use once. With `has_ids`, the file has new ids, and the items are looked for among those that came with none."""

    def __init__(self, project: Project, options: ImportOptions, spool: Spool, *, has_ids: bool) -> None:
        self._project, self._options, self._spool, self._has_ids = project, options, spool, has_ids
        self._origins = Origins(project)
        self._records, self._has_answers = 0, False
        self._resumed = 0  # items that this job added before it was interrupted
        self._candidates = Counter[int]()  # by the job that imported them
        # A private temporary file, as the spool's is.
        self._database = sqlite3.connect("")
        self._database.executescript(_SCHEMA)

    def close(self) -> None:
        self._database.close()

    def give_ids(self, tally: Tally, progress: Progress) -> int:
        """Give each record its item's id, or else one that no item has. Returns how many have an item. May ask."""

        def report() -> None:
            progress(0, 0, "Looking for the texts among the items")

        stored = self._gather_items(report)
        if not self._candidates:
            return self._resumed
        self._gather_records(stored, report)
        sizes = self._origins.sizes()
        sizes[0] = max(1, Item.objects.filter(project=self._project).count() - sizes.total())
        evidence = self._pair(sizes, report)
        if self._has_ids:
            repeated = evidence.repeated(self._records, sizes)
            verdicts = {(job, alone): Verdict.UNSURE for job in repeated for alone in Verdict}
        else:
            verdicts = evidence.verdicts(self._records, sizes)
        # A file that is stored already, just as it is, changes nothing whatever the options say.
        is_stored = evidence.pairs == self._records and not (evidence.has_differences or self._has_ids)
        return self._resumed + self._rename(set(verdicts) if is_stored else self._settled(verdicts), tally)

    def _is_wanted(self, record: Record) -> bool:
        """A file's own ids may look like derived ones. Then so may the items', and distinct ids are distinct items."""
        return bool(DERIVED_ID.fullmatch(record.id or "")) != self._has_ids

    def _gather_items(self, report: Callable[[], None]) -> _Filter:
        """Those that may have a text of the file's. Returns a filter of their texts."""
        given, stored, few = _Filter(), _Filter(), list[str]()
        for every in self._spool.chunks():
            report()
            chunk = list(filter(self._is_wanted, every))
            if len(chunk) < len(every):
                others = [(record.id,) for record in every if not self._is_wanted(record)]
                self._database.executemany("INSERT OR IGNORE INTO named VALUES (?)", others)
            self._records += len(chunk)
            self._has_answers = self._has_answers or any(not record.is_bare for record in chunk)
            few += [record.text for record in chunk] if self._records <= _MOST_TEXTS_NAMED else []
            for record in chunk:
                given.add(hash((record.text, record.mention)))
        items = Item.objects.filter(project=self._project).exclude(text="")
        items = items.filter(text__in=few) if self._records <= _MOST_TEXTS_NAMED else items
        # A resumed job must decide as its first run did, so it looks past what that run has added.
        running = {
            "is_undone": False,
            "job__state": Job.State.RUNNING,
            "job__arguments__file_name": self._options.file_name,
        }
        earlier = list(ImportedChunk.objects.filter(project=self._project, **running).values_list("job", "items"))
        own, self._resumed = {job for job, _ in earlier}, sum(number for _, number in earlier)
        rows = items.values_list("pk", "text", "mention_start", "mention_end").iterator(_ITEMS_PER_QUERY)
        hits: dict[int, int] = {}
        for done, (pk, text, start, end) in enumerate(rows):
            if (hashed := hash((text, end and (start, end)))) in given and self._origins.job_of(pk) not in own:
                stored.add(hashed)
                hits[pk] = hashed
            if done % _ITEMS_PER_QUERY == 0:
                self._keep_items(hits)
        self._keep_items(hits)
        return stored

    def _keep_items(self, hashes: dict[int, int]) -> None:
        """Empties `hashes`, which are of the items' texts."""
        if not hashes:
            return
        answers = stored_answers(list(hashes)) if self._has_answers else {}
        withheld = withheld_ids(among("item", list(hashes)))  # a match would give their texts away
        rows = []
        for pk, key, meta in Item.objects.filter(among("pk", list(hashes))).values_list("pk", "key", "meta"):
            if pk not in withheld and (not self._has_ids or DERIVED_ID.fullmatch(key)):
                self._candidates[job := self._origins.job_of(pk)] += 1
                rows.append((hashes[pk], pk, key, job, None, None, _packed(meta, answers.get(pk, {}))))
        self._database.executemany("INSERT INTO row VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
        hashes.clear()

    def _gather_records(self, stored: _Filter, report: Callable[[], None]) -> None:
        for chunk in self._spool.numbered():
            report()
            rows = (
                (hashed, number, each.id, None, is_long(each.text), each.line, _packed(each.meta, answers_in(each)))
                for number, each in chunk
                if self._is_wanted(each) and (hashed := hash((each.text, each.mention))) in stored
            )
            self._database.executemany("INSERT INTO row VALUES (?, ?, ?, ?, ?, ?, ?)", rows)

    def _pair(self, sizes: Counter[int], report: Callable[[], None]) -> Evidence:
        evidence = Evidence()
        # An item that another of the file's rows names by its id is taken.
        self._database.execute("DELETE FROM row WHERE job IS NOT NULL AND key IN (SELECT key FROM named)")
        rows = self._database.execute("SELECT * FROM row ORDER BY text, place")
        for done, (_, group) in enumerate(groupby(rows, itemgetter(0))):
            if done % 500 == 0:
                report()
            records: list[Any] = []
            items: list[Any] = []
            for _, place, key, job, long, line, facts in group:
                (records if job is None else items).append((place, key, job, long, line, Facts(*pickle.loads(facts))))
            if records and items:
                # Of equal items, those of the import that the file has most of.
                items.sort(key=lambda item: -self._candidates[item[2]] / sizes[item[2]])
                self._pair_one_text(records, items, evidence)
        return evidence

    def _pair_one_text(self, records: list[Any], items: list[Any], evidence: Evidence) -> None:
        places = pairing.pairs([each[-1] for each in records], [each[-1] for each in items])
        pairs = [Pair(records[at][-1], items[to][-1], items[to][2]) for at, to in places.items()]
        weighed = evidence.weigh(pairs, is_long=bool(records[0][3]), is_unique=len(records) == len(items) == 1)
        alone = dict(zip(places, weighed, strict=True))
        stored_keys = {each[1] for each in items}
        taken, rows = stored_keys | {each[1] for each in records}, []
        for at, (number, key, _, _, line, _) in enumerate(records):
            free = _free_id(key, taken) if key in stored_keys else key
            _, stored, job, *_ = items[places[at]] if at in places else (None, None, None)
            rows.append((number, key, free, stored, job, alone.get(at), line))
        self._database.executemany("INSERT INTO found VALUES (?, ?, ?, ?, ?, ?, ?)", rows)

    def _settled(self, verdicts: dict[tuple[int, Verdict], Verdict]) -> set[tuple[int, Verdict]]:
        """Those that stand for their items. An answer settles what is unsure or, if nothing is, everything."""
        groups = self._database.execute("SELECT job, alone, count(*), min(line) FROM found GROUP BY 1, 2").fetchall()
        unsure = [(rows, line) for job, alone, rows, line in groups if verdicts.get((job, alone)) == Verdict.UNSURE]
        same = {each for each, verdict in verdicts.items() if verdict == Verdict.SAME}
        if self._options.known_texts == "same":
            return {each for each, verdict in verdicts.items() if verdict != Verdict.OTHER or not unsure}
        if self._options.known_texts == "new":
            return same if unsure else set()
        if unsure:
            raise self._doubt(sum(rows for rows, _ in unsure), min(line for _, line in unsure))
        return same

    def _doubt(self, rows: int, line: int) -> Doubt:
        found = f"{counted(rows, 'row has,rows have')} the text of a stored item, the first on line {line}"
        if self._has_ids:
            question = f"{found}. Those items were imported without ids, and the file has some."
            same = "They are the same items, which keep the ids that they have"
        else:
            question = f"{found}. The file has no ids to go by, and its metadata or answers differ."
            same = "They are the same items, to be updated"
        choices = [Choice(same, {"known_texts": "same"}), Choice("They are further items", {"known_texts": "new"})]
        return Doubt(f"{question} Are they the same items?", choices)

    def _rename(self, same: set[tuple[int, Verdict]], tally: Tally) -> int:
        known = 0
        for number, key, free, stored, job, alone, _ in self._database.execute("SELECT * FROM found"):
            is_same = (job, alone) in same
            known += is_same
            if self._has_ids:
                tally.notes["ids left out, since their items have others"] += is_same
            elif stored and not is_same:
                tally.notes["further items, with a text that the project had already"] += 1
            if (new := stored if is_same else free) != key:
                self._spool.rename(number, new)
        return known


def _packed(meta: dict[str, Any], answers: dict[str, Answer]) -> bytes:
    return pickle.dumps(tuple(Facts.of(meta, answers)))


def _free_id(key: str, taken: set[str]) -> str:
    """The same one for the same file, so that a resumed job meets its own items. A mention's offsets stay."""
    _, colon, offsets = key.partition(":")
    ids = (hashlib.blake2b(f"{key}/{n}".encode(), digest_size=8).hexdigest() + colon + offsets for n in count())
    return next(each for each in ids if each not in taken)
