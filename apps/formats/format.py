"""What a format's module offers to the registry."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum

from apps.formats.archives import Archive
from apps.formats.records import BadRow, FormatError, Layout, ReadOptions, Record
from apps.formats.source import Source


class Match(IntEnum):
    """How well a file's content fits a format. The best fit reads it, or says what is wrong with it."""

    NO = 0
    FALLBACK = 1
    POSSIBLE = 2
    LIKELY = 3
    CERTAIN = 4


@dataclass(frozen=True)
class Format:
    name: str
    title: str
    extension: str  # without the dot
    content_type: str
    match: Callable[[Source, ReadOptions], Match]
    read: Callable[[Source, ReadOptions, Counter[str]], Iterator[Record | BadRow]]
    write: Callable[[Iterable[Record], Layout, Counter[str]], Iterator[bytes]] | None = None
    answer_key: str | None = None  # where the format can hold only one kind of answer
    # For whoever chooses a format to export in.
    keeps: str = ""
    loses: str = ""
    # For a format whose items are spread over several files of a zip.
    match_archive: Callable[[Archive], bool] | None = None
    read_archive: Callable[[Archive, ReadOptions, Counter[str]], Iterator[Record | BadRow]] | None = None

    def fits(self, answer_key: str) -> bool:
        return self.answer_key in (None, answer_key)


def column_options(options: ReadOptions) -> list[tuple[str, str]]:
    """Each column that the user named, as (flag, name)."""
    if options.annotator_column and options.annotator_columns:
        raise FormatError("Give --annotator-column (a row per judgment) or --annotator-columns, not both.")
    named = [
        ("--text-column", options.text_column),
        ("--id-column", options.id_column),
        ("--label-column", options.label_column),
        ("--annotator-column", options.annotator_column),
        *(("--annotator-columns", name) for name in options.annotator_columns),
    ]
    return [(flag, name) for flag, name in named if name]
