"""How a file was read, from what its import stored, with the flag that changes each point."""

import json
import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from django.db.models import Count

from apps.agreement.table import as_text
from apps.annotation.models import Annotation
from apps.core.errors import Refused
from apps.core.numbers import as_number
from apps.core.wording import counted, joined
from apps.corpus.models import Item
from apps.exchange.importing import new_questions
from apps.exchange.importing.finishing import TRAITS
from apps.exchange.importing.matching import WITHOUT_TEXT
from apps.exchange.importing.options import ImportOptions
from apps.formats.mapping.choices import Role, split_role
from apps.formats.mapping.proposal import Proposal
from apps.formats.values import listed, shown
from apps.projects.models import Project
from apps.projects.presets import Task
from apps.questions.label_set import scale_order
from apps.questions.models import Scale

_TASKS: dict[str, str] = {
    Task.CLASSIFY: "one label for each item",
    Task.MULTILABEL: "any number of labels for each item",
    Task.SPANS: "spans in each text",
}
# The import's notes that only repeat the account, or that speak of a project.
_SAID_ALREADY = re.compile(
    rf"Added [\d,]+ labels?:|Added the question|The scale runs|coders named after|rows joined to|"
    rf"{WITHOUT_TEXT}|{TRAITS}"
)
_LIKE_AN_ITEM = re.compile(r"(item|unit|case|doc|document|text|segment|stimulus|q|question)[\W_]*\d+", re.IGNORECASE)
_MOST_LISTED = 20
_WIDTH = 100


class Account:
    def __init__(self, project: Project, given: ImportOptions, found: Proposal | None, notes: Sequence[str]) -> None:
        self.project, self.given, self.found = project, given, found
        self.notes = [note for note in notes if not _SAID_ALREADY.match(note)]
        self.answers = Annotation.objects.measured().filter(project=project).order_by()
        self.coders = dict(self.answers.values_list("annotator__username").annotate(Count("pk")))
        self.items = Item.objects.filter(project=project).count()

    def require_coders(self) -> None:
        if len(self.coders) > 1:
            return
        found = f"only {listed(self.coders)} was" if self.coders else "none was"
        columns = f" Its columns are {listed(self.found.columns)}." if self.found else ""
        advice = [
            f"Agreement needs two coders, but {found} found in {self.given.file_name}.{columns}",
            "  Each coder has a column: --annotator-columns A,B",
            "  Each answer has a row: --annotator-column C --label-column C",
            "  Each coder has a sheet, or a file in a folder or zip: --annotator-from name",
            "  Each coder has a file: --file FILE FILE --annotator-from name",
        ]
        raise Refused("\n".join(advice))

    def refuse_transposed(self) -> None:
        """Textbooks print a row for each coder. Read by guesses, such a table gives figures that mean nothing."""
        if self.given.named() or self._columns(Role.TEXT):
            return
        has_one_each = self._columns(Role.ANNOTATOR) and set(self.coders.values()) == {1}
        wide = self._columns(Role.OWN_ANSWER)
        if has_one_each or (wide and all(map(_LIKE_AN_ITEM.fullmatch, wide))):
            raise Refused(
                f"{self.given.file_name} seems to have a row for each coder and a column for each item. Transpose it, "
                "as a spreadsheet's Paste Special does. If it is not so, say who the coders are, with "
                "--annotator-columns A,B or --annotator-column C."
            )

    def lines(self) -> Iterator[str]:
        known = f", which is {self.found.source}," if self.found and self.found.source else ""
        yield f"Read {self.given.file_name}{known} as follows. The flags in brackets change that."
        if self.project.task == Task.QUESTIONS:
            points = [self._coders(), self._items(), *self._questions(), self._missing(), self._rest()]
        else:
            answer = [self._answer(), self._items(), self._labels(), self._scale()]
            points = [self._coders(), *answer, self._missing(), self._rest()]
        for title, said, flags in filter(None, points):
            yield from _wrapped(title, said, flags)
        for number, note in enumerate(self.notes):
            yield from _wrapped("" if number else "Notes", note)
        yield ""

    def _columns(self, *roles: Role) -> list[str]:
        return (
            [column for column, role in self.found.roles.items() if split_role(role)[0] in roles] if self.found else []
        )

    def _coders(self) -> tuple[str, str, str]:
        silent = dict.fromkeys(self._columns(Role.OWN_ANSWER), 0) if self._has_silent_column else {}
        who = _with_counts((silent | dict(sorted(self.coders.items()))).items(), "answer")
        if self._columns(Role.OWN_ANSWER):
            return "Coders", f"a column each: {who}", "--annotator-columns A,B,C"
        if column := self._columns(Role.ANNOTATOR):
            return "Coders", f"named in the column {listed(column)}: {who}", "--annotator-column C"
        if self.found and any(self.found.parts.values()):
            return "Coders", f"a file or sheet each: {who}", "--annotator-from name|none, --sheet NAME"
        return "Coders", f"by the names in the data: {who}", ""

    @property
    def _has_silent_column(self) -> bool:
        return self.coders.keys() < set(self._columns(Role.OWN_ANSWER))

    def _answer(self) -> tuple[str, str, str]:
        said, flags = _TASKS[self.project.task], "--task classify|multilabel|spans"
        if column := self._columns(Role.ANSWER):
            return "Answer", f"{said}, in the column {listed(column)}", f"--label-column C, {flags}"
        if columns := self._columns(Role.INDICATOR):
            return "Answer", f"{said}, marked in the columns {listed(columns)}", f"--column NAME=indicator, {flags}"
        return "Answer", said, flags

    def _questions(self) -> Iterator[tuple[str, str, str] | None]:
        for number, question in enumerate(questions := self.project.question_list):
            flags = "--questions FILE, --question KEY --scale S" if number == len(questions) - 1 else ""
            yield "" if number else "Questions", f"{question.key}: {new_questions.describe(question)}", flags

    def _items(self) -> tuple[str, str, str]:
        parts = [f"{self.items:,}"]
        if self.found and self.found.sheet:
            parts[0] += f" in the sheet {shown(self.found.sheet)}"
        if ids := self._columns(Role.ID):
            parts.append(f"with their ids in {listed(ids)}")
        if texts := self._columns(Role.TEXT):
            parts.append(f"{'and' if ids else 'with'} their texts in {listed(texts)}")
        flags = ["--sheet NAME"] * bool(self.found and self.found.sheet) + ["--id-column C", "--text-column C"]
        return "Items", ", ".join(parts[:2]) + "".join(f" {each}" for each in parts[2:]), ", ".join(flags)

    def _labels(self) -> tuple[str, str, str]:
        question = self.project.question
        uses = Counter(dict.fromkeys(scale_order(question) or question.label_names, 0))
        for answer, times in self.answers.values_list(as_text("answer")).annotate(Count("pk")).iterator():
            for label, _ in question.kind.units(json.loads(answer)):
                uses[label] += times
        counts = uses.items() if question.scale != Scale.NOMINAL or self._are_numbers else uses.most_common()
        separator = ", --label-separator S" * (self.project.task == Task.MULTILABEL)
        return "Labels", _with_counts(counts, "use") or "none", f"--labels A,B,C, --read-as SPELLING=LABEL{separator}"

    @property
    def _are_numbers(self) -> bool:
        return all(as_number(name) is not None for name in self.project.question.label_names)

    def _scale(self) -> tuple[str, str, str] | None:
        question = self.project.question
        if self.project.task != Task.CLASSIFY:
            return None
        flags = "--scale nominal|ordinal|interval"
        if question.scale != Scale.NOMINAL:
            return "Scale", f"{question.scale}, with the labels from lowest to highest as above", flags
        said = "nominal: any two labels differ equally"
        if len(question.label_names) > 2 and self._are_numbers:
            said += ". All codes are numbers: if they are ratings, give --scale ordinal or --scale interval"
            return "Scale", said, ""
        return "Scale", said, flags

    def _missing(self) -> tuple[str, str, str]:
        coders, answers = len(self.coders), sum(self.coders.values())
        compared = self.answers.values("item").annotate(count=Count("pk")).filter(count__gt=1).count()
        said = "none"
        if lacking := self.items * coders - answers:
            said = f"{lacking:,} of the {self.items * coders:,} answers that {coders:,} coders could give"
        if alone := self.items - compared:
            said += f". Left out, with fewer than two answers: {counted(alone, 'item')}"
        if self.given.missing:
            said += f". Read as missing, like an empty cell: {joined(map(shown, self.given.missing))}"
        return "Missing", said, "--missing A,B"

    def _rest(self) -> tuple[str, str, str] | None:
        unused = self._columns(Role.METADATA, Role.TRAIT, Role.FINAL, Role.IGNORED) or self.project.meta_keys
        return ("Not measured", listed(unused), "--column NAME=ROLE, --by COLUMN") if unused else None


def _with_counts(counts: Iterable[tuple[str, int]], noun: str) -> str:
    """As in `"a" (3 uses), "b" (2)`."""
    parts = [
        shown(name) + _unbroken(f" ({count:,})" if at else f" ({counted(count, noun)})")
        for at, (name, count) in enumerate(counts)
    ]
    more = f" and {len(parts) - _MOST_LISTED:,} more" if len(parts) > _MOST_LISTED else ""
    return ", ".join(parts[:_MOST_LISTED]) + more


def _unbroken(words: str) -> str:
    return words.replace(" ", "\N{NO-BREAK SPACE}")


def _wrapped(title: str, said: str, flags: str = "") -> Iterator[str]:
    text = f"{said}  [{_unbroken(flags)}]" if flags else said
    wrapper = textwrap.TextWrapper(_WIDTH, f"  {title:<14}", " " * 16, break_long_words=False, break_on_hyphens=False)
    for line in wrapper.wrap(text):
        # The file's own words may hold a terminal's control codes.
        yield "".join(letter if letter.isprintable() else " " for letter in line)
