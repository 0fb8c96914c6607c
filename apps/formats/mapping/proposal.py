from dataclasses import dataclass, field

from apps.formats.doubts import Doubt
from apps.formats.mapping.choices import Mapping


@dataclass
class Proposal:
    """A mapping that leaves nothing open, and what a page needs to show it over the file's first rows."""

    mapping: Mapping  # given to an import, it reads the file just so
    columns: list[str]
    sample: list[list[str]]  # the first rows beneath the header, with a cell for each column
    roles: dict[str, str]  # of each column. One that the format itself reads, as in our own export, has none
    guessed: set[str] = field(default_factory=set)  # columns, and fields of the mapping, that a person should check
    source: str = ""  # such as “an MTurk batch” or “the last file”, where a ready-made or remembered mapping fitted
    questions: list[str] = field(default_factory=list)  # what `layer` can be, where the file answers several
    doubt: Doubt | None = None  # to be settled before the file can be read
