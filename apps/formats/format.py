"""What a format's module offers to the registry."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import repeat

from apps.core.wording import joined
from apps.formats.archives import Archive
from apps.formats.records import ANSWER_KEYS, BadRow, FormatError, Layout, ReadOptions, Record
from apps.formats.source import Source


class Match(IntEnum):
    """How well a file's content fits a format. The best fit reads it, or says what is wrong with it."""

    NO = 0
    FALLBACK = 1
    POSSIBLE = 2
    LIKELY = 3
    CERTAIN = 4


class Misfit(FormatError):
    """The format cannot hold the answers that the project takes."""

    @staticmethod
    def lies_behind(error: BaseException | None) -> bool:
        """The reader of a zip raises another error, with the file's name."""
        while error and not isinstance(error, Misfit):
            error = error.__cause__
        return error is not None


@dataclass(frozen=True)
class Format:
    name: str
    title: str
    extension: str  # without the dot
    content_type: str
    match: Callable[[Source, ReadOptions], Match]
    read: Callable[[Source, ReadOptions, Counter[str]], Iterator[Record | BadRow]]
    write: Callable[[Iterable[Record], Layout, Counter[str]], Iterator[bytes]] | None = None
    answer_keys: tuple[str, ...] | None = ANSWER_KEYS  # the answers that it can hold; None: any
    # For whoever chooses a format to export in.
    keeps: str = ""
    loses: str = ""
    # For a format whose items are spread over several files of a zip.
    match_archive: Callable[[Archive], bool] | None = None
    read_archive: Callable[[Archive, ReadOptions, Counter[str]], Iterator[Record | BadRow]] | None = None
    package: str = ""  # the plug-in that it comes from

    def fits(self, answer_key: str) -> bool:
        return self.answer_keys is None or answer_key in self.answer_keys

    def misfit(self, advice: str) -> FormatError:
        held = joined(self.answer_keys or (), "or")
        return Misfit(f"{self.title} holds only {held}, and this is not a {held} project. {advice}")

    def require_fit(self, options: ReadOptions) -> None:
        if not self.fits(options.answer_key):
            raise self.misfit("Import it into such a project, or give another --format.")

    def rows(self, source: Source, options: ReadOptions, notes: Counter[str]) -> "Found":
        self.require_fit(options)
        return zip(repeat(self), self.read(source, options, notes))


Found = Iterator[tuple[Format, Record | BadRow]]  # the files of a zip may differ in format


def best_match(formats: Sequence[Format], source: Source, options: ReadOptions) -> tuple[Format, Match]:
    """The first certain match ends the search, and the earlier format wins a tie."""
    best, best_fit = formats[-1], Match.NO
    for candidate in formats:
        fit = candidate.match(source, options)
        if fit is Match.CERTAIN:
            return candidate, fit
        if fit > best_fit:
            best, best_fit = candidate, fit
    return best, best_fit


BestFormat = Callable[[Source, ReadOptions], tuple[Format, Match]]


def column_options(options: ReadOptions) -> list[tuple[str, str]]:
    """Each column that the user named, as (flag, name)."""
    if options.annotator_column and options.annotator_columns:
        raise FormatError("Give --annotator-column (a row per judgment) or --annotator-columns, not both.")
    return [(flag, name) for flag, name, _ in options.named() if "*" not in name or flag != "--column"]


def refuse_columns(options: ReadOptions, title: str, instead: str) -> None:
    if named := column_options(options):
        raise FormatError(f"{title} has no named columns. Leave out {named[0][0]}, or give {instead}.")
