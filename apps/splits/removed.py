"""Recognises an item after its import was undone and made again. Its id may come back changed, or on another text."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from apps.projects.models import Project
from apps.splits.models import Holdout, Publication, Removal


class FormerId(NamedTuple):
    key: str


# How a release or a training refers to an item: its id or, once the item has been removed, both its `text_digest`
# and the id that it had.
Reference = str | bytes | FormerId


def ids_among(names: Iterable[Reference]) -> set[str]:
    return {name.key if isinstance(name, FormerId) else name for name in names if not isinstance(name, bytes)}


class RemovedItems:
    def __init__(self, removals: Iterable[Removal] = ()) -> None:
        """Oldest first."""
        self._of_key = defaultdict[str, list[tuple[Removal, bytes]]](list)
        for removal in removals:
            for key, text in removal.texts.items():
                self._of_key[key].append((removal, bytes.fromhex(text)))
        self._texts = {text for times in self._of_key.values() for _, text in times}

    @classmethod
    def of(cls, project: Project) -> "RemovedItems":
        return cls(Removal.objects.filter(project=project).order_by("pk"))

    def __bool__(self) -> bool:
        return bool(self._texts)

    def references_in(self, record: Publication | Holdout, keys: Iterable[str]) -> Iterator[Reference]:
        """The references to the items that had these ids when the record was made."""
        for key in keys:
            since = [text for removal, text in self._of_key.get(key, ()) if removal.follows(record)]
            yield from (since[0], FormerId(key)) if since else (key,)

    def references_of(self, key: str, text: bytes) -> tuple[Reference, Reference]:
        """For a present item, the surer first. A former id counts only if the text is new, as a corrected one is."""
        return key, text if text in self._texts else FormerId(key)
