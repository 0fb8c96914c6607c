"""Finding the stored copy of a post when one of the two has no id: a fuller copy hashes to another key."""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime, time
from typing import NamedTuple

from apps.core.db.expressions import among
from apps.jobs.models import Job
from apps.review.data.posts.copies import is_marked_as_cut, is_rounded, prose
from apps.review.models import Post
from apps.review.readers.rows import PostRow

_OPENING = 30  # characters; a text that was cut shorter could be the start of anything
_MOST_ALIKE = 50  # where more of an account's posts open alike, the opening tells nothing


class _Candidate(NamedTuple):
    pk: int
    created_at: datetime | None
    has_id: bool


class Matcher:
    """For one import. It reads each account's earlier posts once, and gives each of them to one row at most."""

    def __init__(self, job: Job) -> None:
        self._earlier = Post.objects.exclude(added_by=job)
        self._is_empty = not self._earlier.filter(project=job.project_id).exists()
        self._all_have_ids = not self._earlier.filter(project=job.project_id, has_id=False).exists()
        self._loaded: set[int] = set()
        # By hashes, to keep a million posts small.
        self._by_text = defaultdict[int, list[_Candidate]](list)
        self._by_opening = defaultdict[int, list[_Candidate]](list)
        self._found: dict[int, int] = {}  # by the hash of a row's key
        self._taken: set[int] = set()

    def match(self, rows: Collection[tuple[int, PostRow]], *, taken: Collection[int]) -> dict[str, int]:
        """Posts by the keys of these rows, each given with its account. `taken` were found by their own keys."""
        if self._is_empty:
            return {}
        self._taken.update(taken)
        rows = [(account, row) for account, row in rows if not (row.has_id and self._all_have_ids)]
        self._load({account for account, _ in rows} - self._loaded)
        # Whole texts first, so that a cut one cannot take the post of another row.
        for account, row in self._unmatched(rows):
            same = self._free(self._by_text.get(hash((account, prose(row.text) or row.text)), []), row)
            self._give(row, same[:1])
        alike = [(row, self._opening_alike(account, row)) for account, row in self._unmatched(rows)]
        wanted = {each.pk for _, candidates in alike for each in candidates}
        texts = dict(Post.objects.filter(among("pk", wanted)).values_list("pk", "text"))
        for row, candidates in alike:
            held = (each for each in self._free(candidates, row) if each.pk in texts)
            self._give(row, [each for each in held if _is_one_cut(each, texts[each.pk], row)])
        return {row.key: pk for _, row in rows if (pk := self._found.get(hash(row.key)))}

    def _load(self, accounts: set[int]) -> None:
        posts = self._earlier.filter(among("account", accounts)).order_by("pk")
        for account, text, *facts in posts.values_list("account", "text", *_Candidate._fields).iterator(5000):
            candidate, words = _Candidate(*facts), prose(text)
            self._by_text[hash((account, words or text))].append(candidate)
            if len(words) >= _OPENING:
                self._by_opening[hash((account, words[:_OPENING]))].append(candidate)
        self._loaded |= accounts

    def _free(self, candidates: list[_Candidate], row: PostRow) -> list[_Candidate]:
        """Those that could be this row by their ids and dates, the dated first."""
        free = [
            each
            for each in candidates
            if each.pk not in self._taken and not (each.has_id and row.has_id) and _fit(each.created_at, row.created_at)
        ]
        return sorted(free, key=lambda each: each.created_at != row.created_at)

    def _unmatched(self, rows: Collection[tuple[int, PostRow]]) -> list[tuple[int, PostRow]]:
        return [(account, row) for account, row in rows if hash(row.key) not in self._found]

    def _opening_alike(self, account: int, row: PostRow) -> list[_Candidate]:
        alike = self._by_opening.get(hash((account, prose(row.text)[:_OPENING])), [])
        return [] if len(alike) > _MOST_ALIKE else self._free(alike, row)

    def _give(self, row: PostRow, candidates: list[_Candidate]) -> None:
        """Only if one alone fits."""
        if len(candidates) == 1 and hash(row.key) not in self._found:
            self._found[hash(row.key)] = candidates[0].pk
            self._taken.add(candidates[0].pk)


def _fit(one: datetime | None, other: datetime | None) -> bool:
    return not (one and other) or is_rounded(one, other) or is_rounded(other, one)


def _is_one_cut(stored: _Candidate, text: str, row: PostRow) -> bool:
    """One text may begin another by chance, so it takes the mark of a cut or the same time of day too."""
    short, long = sorted((text, row.text), key=lambda each: len(prose(each)))
    is_same_time = bool(row.created_at and row.created_at == stored.created_at and row.created_at.time() != time())
    return prose(long).startswith(prose(short)) and (is_same_time or is_marked_as_cut(short))
