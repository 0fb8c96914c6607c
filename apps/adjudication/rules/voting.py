"""What a rule makes of one item's readings: a whole answer, or the reason why the item stays in dispute.

Questions are taken in order. One is voted on only if the answers settled so far ask it, and only by those who answered
it. An item is settled only if every such question is, and a tie is never broken.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from apps.adjudication import soft_labels
from apps.core.errors import Refused
from apps.core.numbers import as_number
from apps.core.wording import joined
from apps.corpus.models import Final
from apps.formats.records import Answer
from apps.projects.models import Project
from apps.questions import answers
from apps.questions.label_set import scale_order
from apps.questions.models import Question, Scale

MAJORITY, MEDIAN, DAWID_SKENE = (rule.value for rule in Final.RULES)
LEAST_POSTERIOR = 0.6
NAMES = {MAJORITY: "majority", MEDIAN: "median", DAWID_SKENE: "Dawid-Skene"}  # within a sentence
DEFINITIONS = {
    MAJORITY: "the answer given most often (ties were left in dispute)",
    MEDIAN: "the median of the readings on the scale (left in dispute where the two middle readings differed)",
    DAWID_SKENE: "the likeliest label under the Dawid-Skene model, which need not be one that a reader gave "
    f"(left in dispute below a posterior of {LEAST_POSTERIOR})",
}
# For a question that takes any number of labels.
DEFINITIONS_FOR_SETS = {
    MAJORITY: "each label that more than half of those who answered gave (ties were left in dispute)",
    DAWID_SKENE: "each label that a Dawid-Skene model of its own found likely (left in dispute where a posterior lay "
    f"between {1 - LEAST_POSTERIOR:.1f} and {LEAST_POSTERIOR})",
}


class Why(StrEnum):
    """An item stays in dispute."""

    FLAGGED = "an annotator has flagged it for an adjudicator"
    REOPENED = "someone reopened it for an adjudicator"
    CHANGED = "its readings changed while the rule was at work"
    TIE = "the vote is tied"
    MIDDLE = "the two middle readings differ"
    OFF_SCALE = "a reader set it apart, which has no place on the scale"
    CLOSE = f"the posterior is below {LEAST_POSTERIOR}"
    UNWEIGHED = "its two readers have too few items that a third has checked"
    UNFITTED = "the model cannot be fitted"
    UNSUITED = "no rule suits this kind of question"
    UNASKED = "the settled answers ask it, and no reader was asked it"
    RETIRED = "the rule’s label has been retired"


class Remark(StrEnum):
    """An item is settled, but on weak ground."""

    PLURALITY = "with an answer that no more than half of those who answered gave"
    NOBODYS = "with a label that none of the item’s readers gave"
    LONE = "with a question that only one reader answered"


class _Stays(Exception):
    def __init__(self, why: Why) -> None:
        self.why = why


@dataclass(frozen=True)
class Verdict:
    answer: Answer | None = None  # None: the item stays in dispute
    source: str = ""  # majority, if the rule suited none of the item's disputed questions
    remarks: set[Remark] = field(default_factory=set)
    why: Why | None = None
    question: str = ""  # the key of the first one that it stays for, if it is for a question


def is_ordered(question: Question) -> bool:
    return question.kind.has_labels and question.kind.is_single and question.scale != Scale.NOMINAL


def _suits(rule: str, question: Question) -> bool:
    suits = {MAJORITY: soft_labels.has_shares, MEDIAN: is_ordered, DAWID_SKENE: soft_labels.has_posteriors}
    return suits[rule](question)


def rules_by_question(project: Project, rule: str) -> dict[str, str]:
    """By key. Majority stands in where the rule does not suit, and a question that suits no rule is left out."""
    voted = [question for question in project.asked_questions if _suits(MAJORITY, question)]
    return {question.key: rule if _suits(rule, question) else MAJORITY for question in voted}


def why_unusable(project: Project, rule: str) -> str:
    if rule not in NAMES:
        return f"There is no rule “{rule[:40]}”. Choose {joined(NAMES, 'or')}."
    suited = [question for question in project.asked_questions if _suits(rule, question)]
    if not suited:
        needs = {MAJORITY: "labels or a ranking", MEDIAN: "an ordinal or interval scale", DAWID_SKENE: "labels"}
        return f"It needs a question that is answered with {needs[rule]}, and the project has none."
    if rule == MEDIAN and (unordered := [each.key for each in suited if scale_order(each) is None]):
        of = f" of {joined(unordered)}" if project.has_several_questions else ""
        return f"It needs the order of the labels{of}. Confirm that first, under Settings › Labels."
    return ""


def check_usable(project: Project, rule: str) -> None:
    project.require_question()
    if why := why_unusable(project, rule):
        raise Refused(f"The {NAMES[rule]} rule cannot be used here. {why}" if rule in NAMES else why)


class Voter:
    """Made once for a preview or a settlement, since Dawid-Skene is first fitted to all of the project's readings."""

    def __init__(self, project: Project, rule: str) -> None:
        check_usable(project, rule)
        self.project, self.rule, self.rules = project, rule, rules_by_question(project, rule)
        by_rule = {name: [q for q in project.question_list if self.rules.get(q.key) == name] for name in NAMES}
        self.posteriors = {question.key: soft_labels.Posteriors(question) for question in by_rule[DAWID_SKENE]}
        self._places = {question.key: _places(question) for question in by_rule[MEDIAN]}
        self._retired = {
            question.key: {label.name for label in question.label_list if label.is_retired}
            for question in project.question_list
        }

    def decide(self, item_id: int, readings: Sequence[Answer]) -> Verdict:
        """`readings` have the current label names."""
        project, settled, used, remarks = self.project, dict[str, Any](), set[str](), set[Remark]()
        disputed = {question.key for question in answers.disputed(readings, project)}
        for question in project.question_list:
            key = question.key
            if not answers.applies(question, settled, project):
                continue
            given = [each for each in readings if key in each]
            if question.is_retired or not question.kind.makes_disputes:
                if len(given) == len(readings) and all(each[key] == given[0][key] for each in given):
                    settled[key] = given[0][key]
            elif key in disputed:
                try:
                    settled[key] = self._vote(question, item_id, given, remarks)
                except _Stays as stays:
                    return Verdict(why=stays.why, question=key)
                used.add(self.rules[key])
            elif given:
                settled[key] = given[0][key]
                remarks.update([Remark.LONE] if len(given) == 1 else [])
            elif question.is_required and not any(answers.applies(question, each, project) for each in readings):
                return Verdict(why=Why.UNASKED, question=key)
        return Verdict(settled, self.rule if self.rule in used else MAJORITY, remarks)

    def _vote(self, question: Question, item_id: int, given: list[Answer], remarks: set[Remark]) -> Any:
        key, rule = question.key, self.rules.get(question.key)
        if rule is None:
            raise _Stays(Why.UNSUITED)
        if rule == DAWID_SKENE:
            value = _likeliest(self.posteriors[key], item_id)
        elif rule == MEDIAN:
            value = _median([each[key] for each in given], self._places[key])
        else:
            value = _majority(question, given, remarks)
        labels = set(question.kind.labels_in({key: value}))
        if labels & self._retired[key]:
            raise _Stays(Why.RETIRED)
        if rule == DAWID_SKENE and labels.difference(*map(question.kind.labels_in, given)):
            remarks.add(Remark.NOBODYS)
        return value


def _majority(question: Question, given: list[Answer], remarks: set[Remark]) -> Any:
    """The commonest value. With several labels, each is a yes-or-no vote of its own."""
    choices = [soft_labels.choices_in(answer, question) for answer in given]
    votes = Counter(choice for each in choices for choice in each)
    if not question.kind.is_single:
        if any(2 * count == len(given) for count in votes.values()):
            raise _Stays(Why.TIE)
        return sorted(label for label, count in votes.items() if 2 * count > len(given))
    (winner, most), *others = votes.most_common(2)
    if others and others[0][1] == most:
        raise _Stays(Why.TIE)
    if 2 * most <= len(given):
        remarks.add(Remark.PLURALITY)
    return given[choices.index([winner])][question.key]


def _places(question: Question) -> dict[str, int]:
    names = [name for name in scale_order(question) or () if name not in question.set_apart_labels]
    if question.scale == Scale.INTERVAL:
        names.sort(key=lambda name: as_number(name) or 0)
    return {name: place for place, name in enumerate(names)}


def _median(labels: list[str], places: dict[str, int]) -> str:
    if not places.keys() >= set(labels):
        raise _Stays(Why.OFF_SCALE)
    labels.sort(key=places.__getitem__)
    if labels[(len(labels) - 1) // 2] != labels[len(labels) // 2]:
        raise _Stays(Why.MIDDLE)
    return labels[len(labels) // 2]


def _likeliest(posteriors: soft_labels.Posteriors, item_id: int) -> str | list[str]:
    if (chances := posteriors.of(item_id)) is None:
        raise _Stays(Why.UNFITTED)
    if not posteriors.can_weigh(item_id):
        raise _Stays(Why.UNWEIGHED)
    if posteriors.question.kind.is_single:
        label = max(chances, key=chances.__getitem__)
        if chances[label] < LEAST_POSTERIOR:
            raise _Stays(Why.CLOSE)
        return label
    if any(max(chance, 1 - chance) < LEAST_POSTERIOR for chance in chances.values()):
        raise _Stays(Why.CLOSE)
    return sorted(label for label, chance in chances.items() if chance > 0.5)
