"""Gives columns their roles: as said, else as in the last file, else as in a known export, else by their names."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from apps.core.wording import joined
from apps.formats import questions
from apps.formats.doubts import Choice, Doubt
from apps.formats.mapping.choices import Mapping, Role, split_role
from apps.formats.mapping.grid import Grid
from apps.formats.records import ANSWERS, FormatError, ReadOptions
from apps.formats.values import folded, shown

LAST_FILE = "the last file"
WHOLE = ""  # among `Assignment.asks`, for the native file's "answers", which has a value for each question
_REMEMBERED = ("layer", "missing", "label_separator", "keep_labels", "void")
_ALWAYS_OPEN = (Role.METADATA, Role.TRAIT, Role.IGNORED)
_INCIDENTAL = (*_ALWAYS_OPEN, Role.OWN_ANSWER)  # a file can lack these, and be like the last one


@dataclass(frozen=True)
class KnownExport:
    title: str  # such as “an MTurk batch”
    signature: Sequence[str]  # the columns by which it is recognised
    columns: dict[str, str]  # a role by name or pattern. The first to match a column counts
    options: dict[str, Any] = field(default_factory=dict)  # of `ReadOptions`, wherever nothing else is said
    answers: str = ""  # a pattern for the columns of which one is the answer
    lacks: Sequence[str] = ()  # columns that show a file to be made from such an export, and not one itself

    def fits(self, columns: Collection[str]) -> bool:
        names = set(map(folded, columns))
        return set(map(folded, self.signature)) <= names and names.isdisjoint(self.lacks)


@dataclass(frozen=True)
class Scheme:
    """What the columns of one kind of file can be."""

    roles: Collection[str]
    several: Collection[str]  # the roles that more than one column can have
    usual: dict[str, Sequence[str]]  # for each role, the names that its column usually has, the likeliest first
    exports: Sequence[KnownExport] = ()
    rivals: Sequence[Collection[str]] = ()  # of each set, no role is proposed beside another


@dataclass
class Assignment:
    grid: Grid
    scheme: Scheme
    options: ReadOptions  # with what the last file and the known export add
    roles: dict[str, str] = field(default_factory=dict)  # a column that nothing claims has none
    asks: dict[str, str] = field(default_factory=dict)  # the key of the question that a column answers, of several
    said: set[str] = field(default_factory=set)  # the columns that a person named, for this file or the last
    export: KnownExport | None = None
    inherited: dict[str, Any] | None = None  # the options taken from the last file; None if it is not like this one
    text_is_id: bool = False
    doubt: Doubt | None = None  # about columns of the same name

    @property
    def source(self) -> str:
        return LAST_FILE if self.inherited is not None else self.export.title if self.export else ""

    @property
    def free(self) -> list[str]:
        return [column for column in self.grid.columns if column not in self.roles]

    def having(self, *roles: str) -> list[str]:
        return [column for column in self.grid.columns if self.roles.get(column) in roles]

    @property
    def answers_of_export(self) -> list[str]:
        """The columns where a known export has its answers. There are none if they were renamed."""
        return self.grid.matching(self.export.answers) if self.export and self.export.answers else []

    def one(self, role: str) -> str | None:
        return next(iter(self.having(role)), None)

    def is_open(self, role: str) -> bool:
        """Whether a column can be proposed for the role."""
        rivals = {each for group in self.scheme.rivals if role in group for each in group}
        return role in _ALWAYS_OPEN or not {role, *rivals} & set(self.roles.values())

    def propose(self, columns: dict[str, str]) -> list[str]:
        """Give roles to the columns that are free, and return those. A role that is taken is left as it is."""
        open_roles = {role for role in set(columns.values()) if self.is_open(role)}
        taken = []
        for name, role in columns.items():
            if role not in open_roles:
                continue
            found = [column for column in self.grid.matching(name) if column not in self.roles]
            if len(found) > 1 and "*" not in name and role not in _INCIDENTAL:
                self._ask_which(name, found, role)
                found = found[:1]
            if role in self.scheme.several or len(found) == 1:
                self.roles |= dict.fromkeys(found, role)
                taken += found
                open_roles -= set() if role in self.scheme.several else {role}
        return taken

    def _ask_which(self, name: str, columns: list[str], role: str) -> None:
        choices = [Choice(f"Read {shown(each)} as the {role}", {"columns": {each: str(role)}}) for each in columns[:9]]
        if role == Role.ANSWER:
            choices.append(Choice("Each is one coder’s answer", {"annotator_columns": columns}))
        self.doubt = self.doubt or Doubt(f"{self.grid.place}the header has the column {shown(name)} twice.", choices)

    def propose_usual(self, role: str, *names: str) -> None:
        """Take the first free column with one of the role's usual names, or else with one of `names`."""
        for name in names or self.scheme.usual[role]:
            self.propose({name: role})


def assign(grid: Grid, options: ReadOptions, scheme: Scheme) -> Assignment:
    """Raises FormatError if what was said does not fit the file."""
    result = Assignment(grid, scheme, options)
    _take_what_is_said(result)
    if options.remembered:
        _take_what_is_remembered(result, options.remembered)
    for export in scheme.exports:
        if export.fits(grid.columns):
            result.export = export
            result.propose(export.columns)
            _fill(result, export.options)
            break
    for role in scheme.usual:
        result.propose_usual(role)
    return result


def _take_what_is_said(result: Assignment) -> None:
    grid, scheme = result.grid, result.scheme
    flags: dict[str, str] = {}
    patterns = []
    for flag, name, given in result.options.named():
        if (split := _with_question(given, result.options)) is None:
            raise FormatError(f"The project has no question {shown(split_role(given)[1])}. Check --column.")
        role, key = split
        if role not in scheme.roles:
            raise FormatError(f"{shown(role)} is no role for a column. Choose from {joined(scheme.roles, 'or')}.")
        if "*" in name and name not in grid.columns and (found := grid.matching(name)):
            patterns.append((found, role, key))
            continue
        column = grid.require(name, flag)
        if {role, result.roles.get(column)} == {"text", "id"}:
            result.text_is_id, role = True, "text"
        elif column in flags and (flag != "--column" or result.roles[column] != role):
            raise FormatError(f"The column {shown(name)} is named twice, by {flags[column]} and {flag}.")
        result.roles[column], flags[column] = role, flag
        result.asks |= {column: key} if key else {}
    for found, role, key in patterns:  # a column's own name comes before a pattern
        result.asks |= {column: key for column in found if key and column not in result.roles}
        result.roles = dict.fromkeys(found, role) | result.roles
    result.said = set(result.roles)
    for role in set(result.roles.values()) - set(scheme.several):
        if len(columns := result.having(role)) > 1:
            raise FormatError(
                f"Only one column can be the {role}, and {joined(map(shown, columns[:9]))} are. Check --column."
            )


def _with_question(given: str, options: ReadOptions) -> tuple[str, str] | None:
    """The role, and its question's key where there are several. None if the project lacks that question."""
    role, key = split_role(given)
    if not key or (options.answer_key == ANSWERS and not options.questions):
        return role, key
    if (question := questions.named(key, options.questions.values())) is None:
        return None
    if options.answer_key == ANSWERS:
        return role, question.key
    return role if question.key == options.question else Role.IGNORED, ""


def _take_what_is_remembered(result: Assignment, remembered: dict[str, Any]) -> None:
    grid = result.grid
    given = {name: _with_question(role, result.options) for _, name, role in Mapping.of(remembered).named()}
    columns = {name: each[0] for name, each in given.items() if each and each[0] in result.scheme.roles}
    names = {folded(name) for name in remembered.get("names", ())}
    shared = names & {folded(column) for column in grid.columns}
    if 2 * len(shared) < len(names) or not all(grid.matching(n) for n, r in columns.items() if r not in _INCIDENTAL):
        return
    taken = result.propose(dict(sorted(columns.items(), key=lambda each: "*" in each[0])))
    result.said.update(taken)
    for name, each in sorted(given.items(), key=lambda each: "*" not in each[0]):
        result.asks |= {column: each[1] for column in grid.matching(name) if each and each[1] and column in taken}
    result.inherited = _fill(result, {key: remembered[key] for key in _REMEMBERED if key in remembered})
    kept = [*result.options.keep_labels, *remembered.get("keep_labels", ())]
    result.options = replace(result.options, keep_labels=tuple(dict.fromkeys(kept)))


def _fill(result: Assignment, options: dict[str, Any]) -> dict[str, Any]:
    """Take the options that are not yet said, and return them."""
    if "void" in options:
        there = [each for each in options["void"] if result.grid.matching(each.rpartition("=")[0])]
        options = {key: value for key, value in options.items() if key != "void"} | ({"void": there} if there else {})
    said = result.options.said()
    taken = {key: value for key, value in options.items() if key not in said}
    result.options = replace(result.options, **taken)
    return taken
