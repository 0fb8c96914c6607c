from collections import Counter
from dataclasses import dataclass, field

from apps.formats.doubts import Doubt
from apps.formats.mapping.assigning import Assignment
from apps.formats.mapping.choices import Mapping
from apps.formats.records import FormatError


@dataclass
class Proposal:
    """How a file will be read, with what a page needs to show that over the first rows."""

    mapping: Mapping  # what was said, remembered and guessed. Given to an import, it reads the file just so
    columns: list[str]
    sample: list[list[str]]  # the first rows beneath the header, with a cell for each column
    roles: dict[str, str]  # of each column. One that the format itself reads, as in our own export, has none
    guessed: set[str] = field(default_factory=set)  # the columns whose role a person should check
    source: str = ""  # such as “an MTurk batch” or “the last file”, where a ready-made or remembered mapping fitted
    questions: list[str] = field(default_factory=list)  # what `layer` can be, where the file answers several
    doubt: Doubt | None = None  # to be settled before the file can be read
    fault: FormatError | None = None  # why the file cannot be read so. The columns are still there, to mend that
    remarks: list[tuple[str, int]] = field(default_factory=list)  # for the report, with their counts
    assignment: Assignment | None = None  # its `options` include those of a known export. None: the format reads itself
    sheet: str | None = None  # of a workbook with several: the one to read, unless all of `parts` are read
    parts: dict[str, str | None] = field(default_factory=dict)  # each file or sheet that is read, with whose work it is

    def settled(self, notes: Counter[str]) -> Assignment:
        """The mapping to read the file by. Raises the doubt or the fault, if there is one."""
        if error := self.doubt or self.fault:
            raise error
        assert self.assignment
        for remark, count in self.remarks:
            notes[remark] = count  # each file of a zip would repeat it
        return self.assignment
