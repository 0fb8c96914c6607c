"""What can be said about a file's columns and rows. Each field is a flag, a key in the API and a page's control."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from enum import StrEnum
from typing import Any, Self


class Role(StrEnum):
    """What a column of items can be. Posts for review have roles of their own."""

    TEXT = "text"  # several are the item's parts
    ID = "id"
    GROUP = "group"  # such as a conversation's id: it is shared by several texts, and tells equal texts apart
    METADATA = "metadata"
    ANNOTATOR = "annotator"  # who answered
    TRAIT = "trait"  # of whoever answered
    ANSWER = "answer"  # the annotator's or, with no annotator, the final
    OWN_ANSWER = "own-answer"  # of the person whom the column is named after
    INDICATOR = "indicator"  # 1 or 0, for the label that the column is named after
    FINAL = "final"
    PREDICTION = "prediction"  # of the model that the column is named after, unless the tagger is named elsewhere
    TAGGER = "tagger"  # which model answered
    SCORE = "score"
    PROBABILITIES = "probabilities"
    RATIONALE = "rationale"
    TIME = "time"
    SECONDS = "seconds"
    MENTION = "mention"
    MENTION_START = "mention-start"
    MENTION_END = "mention-end"
    IGNORED = "ignored"


ROLE_TITLES = {
    Role.TEXT: "The text",
    Role.ID: "The item’s id",
    Role.GROUP: "The id of its conversation or document",
    Role.METADATA: "The item’s metadata",
    Role.ANNOTATOR: "Who answered",
    Role.TRAIT: "The rater’s trait",
    Role.ANSWER: "The answer",
    Role.OWN_ANSWER: "This person’s answer",
    Role.INDICATOR: "One label’s 0 or 1",
    Role.FINAL: "The final",
    Role.PREDICTION: "This model’s prediction",
    Role.TAGGER: "Which model answered",
    Role.SCORE: "The model’s score",
    Role.PROBABILITIES: "The model’s probabilities",
    Role.RATIONALE: "The model’s rationale",
    Role.TIME: "When it was answered",
    Role.SECONDS: "Seconds taken",
    Role.MENTION: "The mention",
    Role.MENTION_START: "The mention’s start",
    Role.MENTION_END: "The mention’s end",
    Role.IGNORED: "Ignored",
}
# The fields that name the one column with a role. `columns` can say the same.
SHORTHANDS = {
    "text_column": Role.TEXT,
    "id_column": Role.ID,
    "label_column": Role.ANSWER,
    "annotator_column": Role.ANNOTATOR,
}
RESERVED = "reserved"  # the role of a column that the format itself reads, as in our own export
ANNOTATOR_SOURCES = ("name", "none")
# These may be followed by a colon and the key of the question that the column answers.
ANSWERING = (Role.ANSWER, Role.INDICATOR, Role.OWN_ANSWER, Role.FINAL, Role.PREDICTION)


def for_question(role: str, key: str | None) -> str:
    return f"{role}:{key}" if key else str(role)


def split_role(role: str) -> tuple[str, str]:
    """The role itself, and its question's key if it has one."""
    plain, _, key = role.partition(":")
    return (plain, key) if plain in ANSWERING else (role, "")


@dataclass(frozen=True, kw_only=True)
class Mapping:
    """Whatever is None or empty has not been said, and is proposed from the file."""

    text_column: str | None = None
    id_column: str | None = None
    label_column: str | None = None
    annotator_column: str | None = None
    annotator_columns: Sequence[str] = ()
    columns: dict[str, str] = field(default_factory=dict)  # a role by a column's name or number; * matches any letters
    layer: str | None = None  # the question or layer to take, where a file answers several
    header_line: int | None = None  # where the header begins
    header_rows: int | None = None  # 0: there is no header. The first row has the names
    missing: Sequence[str] | None = None  # what marks a missing answer; empty: only an empty cell does
    label_separator: str | None = None  # empty: nothing does
    keep_labels: Sequence[str] = ()  # labels as written, although they look like a gap, a list, a tag or a typo
    void: Sequence[str] | None = None  # COLUMN=VALUE, for rows whose work does not count; empty: all rows count
    annotator: str | None = None  # whose work the whole file is
    annotator_from: str | None = None  # "name": each file or sheet is the work of whom it is named after
    tagger: str | None = None  # whose predictions the file holds. With no column for them, its answers are

    @staticmethod
    def of(said: dict[str, Any]) -> "Mapping":
        """The reverse of `said`. Other keys are passed over."""
        return Mapping(**{each.name: said[each.name] for each in fields(Mapping) if each.name in said})

    def named(self) -> list[tuple[str, str, str]]:
        """Each column that was named, as (flag, name, role)."""
        short = [(f"--{key.replace('_', '-')}", getattr(self, key), role) for key, role in SHORTHANDS.items()]
        return [
            *(each for each in short if each[1]),
            *(("--annotator-columns", name, Role.OWN_ANSWER) for name in self.annotator_columns),
            *(("--column", name, role) for name, role in self.columns.items()),
        ]

    def column_names(self) -> list[str]:
        return [name for _, name, _ in self.named()]

    def with_shorthands(self) -> Self:
        """With roles moved from `columns` to the short fields, which every format understands."""
        moved: dict[str, Any] = {}
        for key, role in SHORTHANDS.items():
            names = [name for name, each in self.columns.items() if each == role]
            if len(names) == 1 and "*" not in names[0] and getattr(self, key) in (None, names[0]):
                moved[key] = names[0]
        rest = {name: role for name, role in self.columns.items() if name not in moved.values()}
        coders = [name for name, role in rest.items() if role == Role.OWN_ANSWER and "*" not in name]
        rest = {name: role for name, role in rest.items() if name not in coders}
        coders = [*self.annotator_columns, *(name for name in coders if name not in self.annotator_columns)]
        return replace(self, columns=rest, annotator_columns=tuple(coders), **moved)

    def without_roles(self) -> Self:
        unset: dict[str, Any] = dict.fromkeys((*SHORTHANDS, "layer"))
        return replace(self, columns={}, annotator_columns=(), **unset)

    def said(self) -> dict[str, Any]:
        """The fields that are set, as JSON."""
        unset = Mapping()
        values = {each.name: getattr(self, each.name) for each in fields(Mapping)}
        values = {name: list(value) if isinstance(value, tuple) else value for name, value in values.items()}
        return {
            name: value
            for name, value in values.items()
            if value is not None and (value or getattr(unset, name) is None)
        }
