"""A mapping while it is being proposed."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from apps.formats.doubts import Choice, Doubt
from apps.formats.mapping.assigning import Assignment
from apps.formats.mapping.choices import RESERVED, SHORTHANDS, Role, split_role
from apps.formats.records import ReadOptions
from apps.formats.values import folded

ANSWERS = (Role.ANSWER, Role.OWN_ANSWER, Role.INDICATOR)
MOST_CHOICES = 8


def as_options(roles: dict[str, str]) -> dict[str, Any]:
    """Roles by column as the options that say them, with the short flags where there are any."""
    by_role = defaultdict(list)
    for column, role in roles.items():
        by_role[role].append(column)
    options: dict[str, Any] = {
        name: by_role.pop(role)[0] for name, role in SHORTHANDS.items() if len(by_role[role]) == 1
    }
    if by_role[Role.OWN_ANSWER] and not any("," in column for column in by_role[Role.OWN_ANSWER]):
        options["annotator_columns"] = by_role.pop(Role.OWN_ANSWER)
    rest = {column: str(role) for role, columns in by_role.items() for column in columns}
    return options | ({"columns": rest} if rest else {})


def as_metadata(columns: Sequence[str], title: str = "They are the items’ metadata") -> Choice:
    return Choice(title, {"columns": dict.fromkeys(columns, Role.METADATA.value)})


class Draft:
    def __init__(self, assignment: Assignment, given: ReadOptions) -> None:
        self.assignment, self.grid, self.options = assignment, assignment.grid, assignment.options
        self.given = given  # without what the last file or a known export adds
        self.guessed: dict[str, str] = {}
        self.questions: list[str] = []
        self.remarks: list[tuple[str, int]] = []

    @property
    def names_rater(self) -> bool:
        return bool(self.assignment.having(Role.ANNOTATOR) or self.options.annotator)

    @property
    def has_answers(self) -> bool:
        found = self.assignment
        native_keys = {folded(column) for column in found.having(RESERVED)}
        return bool(found.having(*ANSWERS) or native_keys & {"annotations", "final"})

    @property
    def has_predictions(self) -> bool:
        found = self.assignment
        nested = (each for each in found.having(RESERVED) if folded(each) in ("prediction", "predictions"))
        are_objects = any("{" in row[each] for each in nested for row in self.grid.sample)
        return bool(are_objects or found.having(Role.PREDICTION, Role.TAGGER) or self.options.tagger)

    @property
    def has_parts(self) -> bool:
        """Whether its lines have the native file's parts, which stand in place of a text."""
        return any(folded(column) == "parts" for column in self.assignment.having(RESERVED))

    @property
    def item(self) -> list[str]:
        """The columns that say which item a row is about, as far as they are known."""
        found = self.assignment
        parts = [column for column in found.having(RESERVED) if folded(column) == "parts"]
        return found.having(Role.ID) or found.having(Role.TEXT, Role.GROUP) + parts

    def guess(self, roles: dict[str, str]) -> None:
        """A role may name its question."""
        for column, (role, key) in zip(roles, map(split_role, roles.values()), strict=True):
            self.assignment.roles[column] = role
            self.assignment.asks |= {column: key} if key else {}
        self.guessed |= roles

    def guess_or_ask(self, question: str, roles: dict[str, str], *others: Choice, title: str) -> None:
        """Take the guess if a person will see it. Otherwise offer it as the first choice, under `title`."""
        if not self.options.may_guess:
            raise self.doubt(question, [Choice(title, as_options(roles)), *others])
        self.guess(roles)

    def doubt(self, question: str, choices: Sequence[Choice]) -> Doubt:
        place = self.grid.place
        return Doubt(place + question if place else question[0].upper() + question[1:], choices)
