"""A file's first rows as a table, with a select of roles above each column or run of columns."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from apps.formats.mapping.choices import Role, split_role
from apps.formats.mapping.proposal import Proposal

SPLIT = "split"  # stands in for a run's role: its columns get a select each
AMONG_GUESSES = "?"  # follows a role that several columns have only by a guess
GROUPS_PER_PAGE = 40
_MOST_GUESSES_SENT = 200
_ROWS_SHOWN = 5
_SHOWN_OF_A_RUN = 8
_LONGEST_CELL = 200
_STEM = re.compile(r"([^.:\[]+[.:\[]).+|(.+?[_/ -]).+|(\D+)\d+", re.DOTALL)
_NUMBER = re.compile(r"[-\d.,:\s]*")


def runs_of(columns: list[str]) -> dict[str, list[str]]:
    """Neighbours whose names begin alike, such as type.sexist and type.racist, under a name such as type.*."""
    runs: dict[str, list[str]] = {}
    taken = set(columns)
    for stem, members in groupby(columns, _stem):
        if stem and len(names := list(members)) > 1 and f"{stem}*" not in taken:
            runs.setdefault(f"{stem}*", names)
    return runs


def _stem(name: str) -> str:
    return next(filter(None, found.groups())) if (found := _STEM.fullmatch(name)) else ""


def _printable(cell: str) -> str:
    """Bytes that the encoding cannot read are in it as lone surrogates."""
    return re.sub("[\0\ud800-\udfff]", "\ufffd", cell[:_LONGEST_CELL])


class Overruling(NamedTuple):
    """What the rows make of a column, whatever its role."""

    role: str  # empty: it keeps its role
    note: str


@dataclass
class Group:
    """A column, or a run of them, with one select."""

    name: str
    columns: list[str]
    number: int  # of its first column, from 1
    role: str = ""  # empty where the format itself reads the column
    is_guess: bool = False
    note: str = ""
    options: list[tuple[str, str, bool]] = field(default_factory=list)  # value, title, and whether it is selected

    @property
    def shown(self) -> list[str]:
        return self.columns[:_SHOWN_OF_A_RUN]

    @property
    def unshown(self) -> int:
        return len(self.columns) - len(self.shown)


class RoleTable:
    """`said` holds the roles that the person chose, by the name of a column or a run."""

    def __init__(
        self,
        proposal: Proposal,
        titles: dict[str, str],
        said: dict[str, str],
        page: int,
        overruled: dict[str, Overruling],
    ) -> None:
        self._proposal, self._titles, self._overruled = proposal, titles, overruled
        self._roles = proposal.roles | {name: each.role for name, each in overruled.items() if each.role}
        self._place = {name: at for at, name in enumerate(proposal.columns)}
        self.source, self.width = proposal.source, len(proposal.columns)
        self.parts = list(proposal.parts.items()) if len(proposal.parts) > 1 or any(proposal.parts.values()) else []
        self._all = self._grouped(said)
        pages = [self._all[at : at + GROUPS_PER_PAGE] for at in range(0, len(self._all), GROUPS_PER_PAGE)] or [[]]
        self.page = min(page, len(pages) - 1)
        self.pages = [(each[0].number, each[-1].number + len(each[-1].columns) - 1) for each in pages if each]
        self.groups = pages[self.page]
        guessed = Counter(group.role for group in self._all if group.is_guess)
        self._together = {
            group.name: group.role + AMONG_GUESSES
            for group in self._all
            if group.is_guess and 1 < guessed[group.role] <= _MOST_GUESSES_SENT
        }
        for group in self.groups:
            is_overruled = group.role != proposal.roles.get(group.columns[0], "")
            group.options = self._options(group, is_said=group.name in said and not is_overruled)
        selects = {group.name for group in self.groups}
        self.elsewhere = [f"{name}={role}" for name, role in (self._together | said).items() if name not in selects]

    def _grouped(self, said: dict[str, str]) -> list[Group]:
        proposal = self._proposal
        runs = runs_of(proposal.columns)
        whole = {names[0]: Group(run, names, 0) for run, names in runs.items() if self._is_one(run, names, said)}
        groups, at = [], 0
        while at < len(proposal.columns):
            name = proposal.columns[at]
            group = whole.get(name) or Group(name, [name], 0)
            group.number, group.role = at + 1, self._roles.get(name, "")
            group.is_guess = group.name not in said and not proposal.guessed.isdisjoint(group.columns)
            if overruling := self._overruled.get(name):
                group.note = overruling.note
            groups.append(group)
            at += len(group.columns)
        return groups

    def _is_one(self, run: str, names: list[str], said: dict[str, str]) -> bool:
        if said.get(run) == SPLIT or any(name in said for name in names):
            return False
        if len({(self._roles.get(name), self._overruled.get(name)) for name in names}) > 1:
            return False
        # A few names often begin alike by chance, as user_name and user_age do.
        cells = {row[self._place[name]].strip() for row in self._proposal.sample for name in names[:5]}
        return run in said or len(names) >= 5 or (cells <= {"0", "1", "0.0", "1.0", ""} and cells != {""})

    def _options(self, group: Group, *, is_said: bool) -> list[tuple[str, str, bool]]:
        """A role that is only proposed is sent as a blank, so that it stays free to follow the other choices."""
        proposed = f"{group.name}={self._together[group.name]}" if group.name in self._together else ""
        options = [
            (proposed if role == group.role and not is_said else f"{group.name}={role}", title, role == group.role)
            for role, title in self._titles.items()
        ]
        if group.role not in self._titles:
            options.insert(0, ("", "Read by the format", True))
        elif is_said:
            options.append(("", "Back to the proposal", False))
        if len(group.columns) > 1:
            options.append((f"{group.name}={SPLIT}", "Choose column by column", False))
        return options

    @property
    def rows(self) -> list[list[tuple[str, bool]]]:
        """Each cell with whether it holds words, which a harmful project covers."""
        rows = []
        for row in self._proposal.sample[:_ROWS_SHOWN]:
            cells = []
            for group in self.groups:
                cells += [_printable(row[self._place[name]]) for name in group.shown] + ["…"] * bool(group.unshown)
            rows.append([(cell, cell != "…" and not _NUMBER.fullmatch(cell)) for cell in cells])
        return rows

    def summary(self) -> list[tuple[str, list[Group]]]:
        """The columns of each role that matters, for a table too wide to be seen whole."""
        having = defaultdict[str, list[Group]](list)
        for role, title in self._titles.items():
            if role != Role.METADATA:
                key = split_role(role)[1]
                having[f"For “{key}”" if key else title] += [each for each in self._all if each.role == role]
        return [(title, groups) for title, groups in having.items() if groups]
