"""A question's label set, and how a spelling in a file or a form is matched to it."""

import re
import unicodedata
from collections.abc import Sequence

from apps.core import limits
from apps.core.errors import Refused
from apps.core.numbers import as_number, with_decimal_point
from apps.questions.models import Label, Question, Scale
from apps.questions.twins import difference

MAX_NAME_LENGTH = 200
ORDER_UNCONFIRMED = (
    "Ordinal figures wait until a manager has confirmed the order of the labels, under Settings › Labels."
)
_WHOLE = re.compile(r"(-?\d+)[.,]0")
_INVISIBLE = re.compile("[\ufeff\u200b\u200e\u200f\u2060]")


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", name).casefold()).split())


class LabelSet:
    """Matches former names too, in any case and spacing. With `may_grow`, an unknown name is collected in `added`."""

    def __init__(self, question: Question, *, may_grow: bool = False) -> None:
        self.question = question
        self.may_grow = may_grow
        self.added: list[str] = []
        self._exact = set(question.label_names)
        self._known = {self._match_key(name): name for name in question.label_names}
        self._former = {self._match_key(old): label.name for label in question.label_list for old in label.former_names}

    def _match_key(self, name: str) -> str | float:
        # On an ordered scale "3", "3.0" and "3,0" are one label: spreadsheets write all three.
        number = as_number(name) if self.question.scale != Scale.NOMINAL else None
        if number is not None:
            return number
        # pandas saves the code 1 as 1.0 in any column that has an empty cell.
        return whole[1] if (whole := _WHOLE.fullmatch(name.strip())) else _folded(name)

    def is_same(self, name: str, other: str) -> bool:
        return self._match_key(name) == self._match_key(other)

    def find(self, name: str) -> str | None:
        if name in self._exact:
            return name
        key = self._match_key(name)
        return self._known.get(key) or self._former.get(key)

    def resolve(self, name: str) -> str:
        found = self.find(name)
        if found is None:
            spelling = with_decimal_point(name) if isinstance(self._match_key(name), float) else name.strip()
            found = self._known[self._match_key(name)] = self._check_new(spelling)
            self.added.append(found)
        return found

    def _check_new(self, name: str) -> str:
        if name and not self.may_grow:
            names = list(self._known.values())
            listed = ", ".join(names[:12]) + (", …" if len(names) > 12 else "")
            raise Refused(f"“{name[:80]}” is not one of the project's labels ({listed}).")
        check_name(self.question, name)
        if len(self._known) >= (most := limits.LABELS.value):
            raise Refused(
                f"“{name}” would be one more than the {most:,} labels that a project can have. "
                f"{limits.LABELS.variable} sets that limit."
            )
        return name


def misspelt(question: Question, name: str) -> str | None:
    """The label of which `name` may be a typo: they differ by one letter, or by two swapped ones."""
    if len(name) < 2 or name in question.label_names:
        return None
    return next((label for label in question.label_names if _is_typo(_folded(name), _folded(label))), None)


def _is_typo(typed: str, meant: str) -> bool:
    typed, meant = difference(typed, meant)
    if (typed + meant).isdecimal():  # ARG0 and ARG1 are a series
        return False
    return max(len(typed), len(meant)) == 1 or (len(typed) == 2 and typed == meant[::-1])


def check_name(question: Question, name: str) -> None:
    if not name:
        raise Refused("A label is empty.")
    if len(name) > MAX_NAME_LENGTH:
        raise Refused(f"The label “{name[:40]}…” is longer than {MAX_NAME_LENGTH} characters.")
    if question.scale == Scale.INTERVAL and (as_number(name) is None or with_decimal_point(name) != name):
        advice = " Write it with a decimal point and no thousands separator." if re.search(r"\d,\d", name) else ""
        raise Refused(f"The label “{name}” is not a number, and the scale is interval.{advice}")


def scale_order(question: Question) -> list[str] | None:
    """The labels from lowest to highest. None on an ordinal scale whose order nobody has confirmed."""
    if question.scale != Scale.ORDINAL or all(label.is_placed for label in question.label_list):
        return question.label_names
    if any(as_number(name) is None for name in question.label_names):
        return None
    return sorted(question.label_names, key=lambda name: as_number(name) or 0)


def append_labels(question: Question, names: Sequence[str], *, are_typed: bool = False) -> None:
    """Add the names that are new. Call inside a service's transaction."""
    question.forget_labels()
    # The order counts as confirmed only for a first list that a person gave, not for a file's labels or later ones.
    placed = not question.label_list and (are_typed or not question.takes_new_labels)
    labels = LabelSet(question, may_grow=True)
    for name in names:
        labels.resolve(name)
    # Append, and do not fill a gap left by a merge, so that no shortcut key changes its meaning.
    first = max((label.position + 1 for label in question.label_list), default=0)
    added = [
        Label(question=question, name=name, position=at, is_placed=placed)
        for at, name in enumerate(labels.added, first)
    ]
    rows = [*question.label_list, *Label.objects.bulk_create(added)]
    # An import finds labels in no useful order, so numeric ones are sorted.
    if added and question.takes_new_labels and all(as_number(row.name) is not None for row in rows):
        for position, row in enumerate(sorted(rows, key=lambda row: as_number(row.name) or 0)):
            row.position = position
        Label.objects.bulk_update(rows, ["position"])
        question.project.count_label_change()
    question.forget_labels()
