"""Rows that share an id and contradict each other. Where they show a pattern, the import asks and skips none."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from apps.core.wording import counted
from apps.exchange.importing.options import REPEATS, ImportOptions
from apps.exchange.importing.varying import rater_of
from apps.formats.doubts import Choice, Doubt
from apps.formats.mapping.choices import Role
from apps.formats.mapping.proposal import Proposal
from apps.formats.records import Record, place

Propose = Callable[[], Proposal | None]
_NAMES_A_PERSON = re.compile("annotat|rater|coder|judge|worker|label+er|reviewer|respondent|participant|who", re.I)
_MOST_OFFERED = 3


@dataclass
class Clash:
    """How many rows clash in one way, and the first of them."""

    rows: int = 0
    id: str = ""
    places: str = ""
    annotator: str = ""

    def add(self, first: Record, later: Record, annotator: str = "") -> None:
        if not self.rows:
            places = (place(each.line) + (f" of {each.file}" if each.file else "") for each in (first, later))
            self.id, self.places, self.annotator = first.id or "", " and ".join(places), annotator
        self.rows += 1


class _SharedIds:
    """Whether an id that has several texts is that of a conversation, or that of a respondent or a row."""

    def __init__(self) -> None:
        self._rows = self._texts = 0  # under ids that have several raters
        self._lone_raters = Counter[str]()  # the other ids, by their one rater

    def add(self, rows: int, texts: int, raters: set[str]) -> None:
        if len(raters) > 1:
            self._rows, self._texts = self._rows + rows, self._texts + texts
        else:
            self._lone_raters.update(raters)

    @property
    def has_raters(self) -> bool:
        return bool(self._rows or self._lone_raters)

    @property
    def are_groups(self) -> bool:
        """Raters meet on the same texts under an id, or else a rater has several ids."""
        if self._rows:
            return self._rows >= 1.3 * self._texts
        return self._lone_raters.total() > len(self._lone_raters)


class _LikelyAnnotators:
    """What tells apart an item's several finals: a column whose values recur from item to item, or their files."""

    def __init__(self) -> None:
        self.items = self.rows = 0
        self._telling = Counter[str | None]()  # items, by column; None is for the file
        self._values: dict[str | None, set[int]] = defaultdict(set)

    def add(self, rows: list[dict[str | None, Any]]) -> None:
        self.items, self.rows = self.items + 1, self.rows + len(rows)
        for column in rows[0]:
            values = {hash(str(row[column])) for row in rows if row.get(column) not in (None, "")}
            # Someone may have answered twice.
            self._telling[column] += len(values) > len(rows) / 2
            if len(self._values[column]) < 100_000:
                self._values[column] |= values

    def _tells(self, column: str | None) -> bool:
        return self._telling[column] >= 0.8 * self.items > 0

    @property
    def are_files(self) -> bool:
        return self._tells(None)

    @property
    def named(self) -> list[str]:
        return [column for column in self._telling if column and self._tells(column) and _NAMES_A_PERSON.search(column)]

    @property
    def columns(self) -> list[str]:
        telling = [column for column in self._telling if column and self._tells(column)]
        recurring = [column for column in self.named or telling if len(self._values[column]) < self.rows]
        return sorted(recurring or self.named, key=lambda it: (-self._telling[it], len(self._values[it])))


class Clashes:
    def __init__(self) -> None:
        self.texts, self.finals, self.answers = Clash(), Clash(), Clash()
        self._ids, self._annotators = _SharedIds(), _LikelyAnnotators()

    def watch(self, first: Record, others: Iterable[Record]) -> Iterator[Record]:
        """Pass on the later rows of one id, and note what they have in common with the first."""
        rows, texts, raters = 1, set[int](), {rater_of(first)}
        finals = [_cells(first)] if first.final and not first.annotations else []
        for later in others:
            rows += 1
            raters.add(rater_of(later))
            if are_other_texts(first, later):
                texts.add(hash((later.text, later.mention)))
            elif later.final and not later.annotations:
                finals.append(_cells(later))
            yield later
        if texts:
            self._ids.add(rows, 1 + len(texts), raters - {""})
        if len(finals) > 1:
            self._annotators.add(finals)

    def hides_annotators(self, rows: int) -> bool:
        """Whether the differing finals look like several people's answers. Where those mostly agree, few differ."""
        likely = self._annotators
        is_pattern = _are_many(likely.rows - likely.items, rows) or _are_many(self.finals.rows, rows)
        return bool(self.finals.rows and (is_pattern or likely.named or likely.are_files))

    def refuse(self, options: ImportOptions, propose: Propose, *, rows: int, loses_work: bool) -> None:
        """`rows` is how many the file has, and `loses_work` whether a coder or a file would go with the bad ones."""
        if _are_many(self.texts.rows, rows) or (self.texts.rows > 1 and loses_work):
            self._refuse_ids(options, propose())
        if self.hides_annotators(rows):
            self._refuse_finals(options, propose())
        if (clash := self.answers).rows:
            more = f" In all, {clash.rows:,} rows differ from their rater’s first." if clash.rows > 1 else ""
            raise Doubt(
                f"{clash.annotator} answered one item twice, differently: see its rows on {clash.places}.{more} "
                "Which of a person’s answers counts?",
                [Choice(f"The {each} one counts", {"repeats": each}) for each in REPEATS],
            )

    def _refuse_ids(self, options: ImportOptions, proposal: Proposal | None) -> None:
        if not (column := _id_column(options, proposal)):
            return
        if self._ids.are_groups:
            roles = {Role.GROUP: "It is the id of a conversation or document, which has several texts"}
        else:
            roles = {Role.METADATA: "It is not the items’ id, so keep it as metadata"}
        if not self._ids.has_raters and proposal and {Role.ANSWER, Role.FINAL} & set(proposal.roles.values()):
            roles[Role.ANNOTATOR] = "It says who answered"
        raise Doubt(
            f"The column “{column}” does not tell the items apart: {self.texts.rows:,} rows have the id of another "
            f"text or mention, such as “{self.texts.id}” on {self.texts.places}. What is it?",
            [Choice(title, _not_the_id(column, role, options)) for role, title in roles.items()],
        )

    def _refuse_finals(self, options: ImportOptions, proposal: Proposal | None) -> None:
        columns = [column for column in self._annotators.columns if proposal and column in proposal.columns]
        choices = [
            Choice(
                f"“{column}” says who answered",
                {"columns": {column: str(Role.ANNOTATOR)}}
                if column in options.columns
                else {"annotator_column": column},
            )
            for column in columns[:_MOST_OFFERED]
        ]
        if self._annotators.are_files and not options.annotator_from:
            choices.append(
                Choice("Each file or sheet is the work of whom it is named after", {"annotator_from": "name"})
            )
        if not choices and (column := _id_column(options, proposal)):
            choices.append(Choice("Each row is an item of its own", _not_the_id(column, Role.METADATA, options)))
        if choices or proposal:
            raise Doubt(
                f"An item has several rows with different labels, as on {self.finals.places} "
                f"({counted(self.finals.rows, 'such row')} in all). If each row is one person’s answer, the "
                "annotator’s column must be named.",
                choices,
                hint="" if columns else "If a column says who answered, name it with --annotator-column.",
            )


def are_other_texts(one: Record, other: Record) -> bool:
    """A row of codes has no text, and fits any."""
    return bool((one.text != other.text or one.mention != other.mention) and one.text and other.text)


def _cells(record: Record) -> dict[str | None, Any]:
    return dict([*record.meta.items(), (None, record.file)])


def _are_many(clashing: int, rows: int) -> bool:
    return clashing > 1 and clashing * 20 >= rows


def _id_column(options: ImportOptions, proposal: Proposal | None) -> str | None:
    roles = proposal.roles if proposal else options.columns
    return next((column for column, role in roles.items() if role == Role.ID), options.id_column)


def _not_the_id(column: str, role: Role, options: ImportOptions) -> dict[str, Any]:
    return {"columns": {column: str(role)}} | ({"id_column": ""} if options.id_column else {})
