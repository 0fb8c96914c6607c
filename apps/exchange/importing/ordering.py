"""The order of an ordinal scale's words, which only a person can give."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from apps.core.errors import Refused
from apps.core.numbers import as_number
from apps.exchange.importing.options import ImportOptions
from apps.exchange.importing.spellings import FileLabels, under
from apps.formats.doubts import Choice, Doubt
from apps.formats.records import FormatError
from apps.projects.models import Project
from apps.questions.label_set import scale_order
from apps.questions.models import Question, Scale
from apps.questions.usual_scales import likely_order

_MOST_NAMED = 30
_MOST_COMMAS = 5  # in one label


class OrderDoubt(Doubt):
    def __init__(self, question: Question, labels: list[str], opening: str) -> None:
        likely = likely_order(labels)
        # An order that a manager has confirmed may run the other way, or be another altogether.
        placed = [label.name for label in question.label_list if label.is_placed]
        both_ways = (likely, likely[::-1]) if likely else ()
        likely = next((each for each in both_ways if [name for name in each if name in placed] == placed), None)
        self.labels = likely or labels
        named = ", ".join(f"“{name}”" for name in labels[:_MOST_NAMED]) + (", …" if labels[_MOST_NAMED:] else "")
        flag, options = "--order", dict[str, Any](order=",".join(likely or ()))
        if question.project.has_several_questions:
            flag, options = f"--order-of {question}=…", {"order_of": [f"{question}={options['order']}"]}
        super().__init__(
            f"{under(question)}{opening} From lowest to highest, what is the order of {named}?",
            [Choice(" < ".join(likely), options)] if likely else [],
            hint=f"{'For another order, list' if likely else 'List'} them all with {flag}, the lowest first and with "
            "commas between them.",
        )


def given_orders(project: Project, options: ImportOptions) -> dict[str, str]:
    """By key. Of two for one question, the later counts."""
    orders = {}
    if options.order:
        among = [project.about(options.question).question] if options.question else project.question_list
        among = [question for question in among if question.scale == Scale.ORDINAL] or among
        if len(among) != 1:
            raise FormatError("Say which question’s labels are in this order, with --order-of KEY=A,B,C.")
        orders[among[0].key] = options.order
    for key, _, order in (each.partition("=") for each in options.order_of):
        if not order or key not in (question.key for question in project.question_list):
            raise FormatError(f"“{key[:80]}” is no question with an order. Write KEY=A,B,C with --order-of.")
        orders[key] = order
    for question in project.question_list:
        if question.key in orders and question.scale != Scale.ORDINAL:
            whose = f"that of “{question}”" if project.has_several_questions else "the project’s"
            raise FormatError(f"Only an ordinal scale has an order to give, and {whose} is {question.scale}.")
    return orders


def settled_order(labels: FileLabels, used: Iterable[str], order: str | None) -> list[str]:
    """All the labels, lowest first, or none if no order is given or needed. `used` is read only as far as needed."""
    question, renames = labels.question, labels.renames()
    expected = {renames.get(name, name) for name in labels.added}
    has_words = any(as_number(name) is None for name in (*question.label_names, *expected))
    if question.scale != Scale.ORDINAL or not (order or (has_words and (expected or scale_order(question) is None))):
        return []
    # A label that only bad or unsampled rows have is not added.
    found: dict[str, None] = {}
    for name in used:
        found[name] = None
        if expected <= found.keys():
            break
    every = list(dict.fromkeys([*question.label_names, *found]))
    if not order:
        is_open = len(every) > len(question.label_names) or scale_order(question) is None
        if found and is_open and len(every) > 1 and any(as_number(name) is None for name in every):
            raise OrderDoubt(question, every, "The scale is ordinal, and nobody has put all its labels in order.")
        return []
    try:
        given = Counter(renames.get(label, label) for label in map(labels.label_for, _split(order, labels)))
    except Refused as refusal:
        raise OrderDoubt(question, every, f"In the order that was given: {refusal}") from None
    if twice := [name for name, times in given.items() if times > 1]:
        raise OrderDoubt(question, every, f"The order that was given has “{twice[0]}” twice.")
    if missing := [name for name in every if name not in given]:
        raise OrderDoubt(question, every, f"The order that was given leaves out “{missing[0]}”.")
    return list(given)


def _split(order: str, labels: FileLabels) -> list[str]:
    """At commas, except those within a label such as “Yes, often”."""
    pieces, names = order.split(","), []
    while pieces:
        runs = [",".join(pieces[:size]).strip() for size in range(min(len(pieces), _MOST_COMMAS + 1), 0, -1)]
        names.append(next((run for run in runs if labels.find(run) or labels.find(run.strip('"'))), runs[-1]))
        del pieces[: names[-1].count(",") + 1]
    return list(filter(None, names))
