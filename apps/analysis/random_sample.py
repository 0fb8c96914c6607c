"""The items whose labels from people can be taken as a random sample of the project.

Items are served in file order or by uncertainty, so those that happen to have been read are no such sample. It is the
read beginning of one fixed random order, which nothing about an item or a tagger has a part in.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from django.db.models import Exists, OuterRef

from apps.adjudication.models import Ruling
from apps.annotation import unassisted
from apps.annotation.models import Annotation
from apps.annotation.sampling.order import random_order
from apps.annotation.sampling.services import FEWEST
from apps.annotation.unassisted import PeoplesLabel
from apps.core.wording import counted
from apps.corpus.models import Final
from apps.formats.records import Answer
from apps.projects.models import Project
from apps.quality.models import OutOfFold
from apps.questions.models import Question
from apps.taggers.models import Prediction

UNREAD = "that nobody has yet read without a pre-label"
_ALWAYS_PASSED = 3


@dataclass(frozen=True)
class RandomSample:
    answers: dict[int, list[Answer]] = field(default_factory=dict)  # an item's final, or its readings, weighed equally
    how: str = ""  # in sentences
    left_out: Counter[str] = field(default_factory=Counter)  # by reason, as in "3 items that were discarded"
    cause: str = ""  # of there being no sample. `answers` is then empty
    advice: str = ""  # the ways on from that
    # Drawn and read, but discarded, set apart or not asked the question. The other items hold such ones too, unknown,
    # so a tagger's mean on those is to be compared with its mean on `answers` and `unusable` together.
    unusable: set[int] = field(default_factory=set)
    is_whole: bool = False  # every item is in `answers` or `unusable`
    may_assume: bool = False  # there are imported labels that only `assume_random` would let count

    @property
    def obstacle(self) -> str:
        return f"{self.cause} {self.advice}".strip()


def people_sample(project: Project, *, assume_random: bool = False) -> RandomSample:
    """For the question in focus. `assume_random` says that the items with imported labels were drawn at random."""
    labels, order = _Labels(project.question), random_order(project)
    ids = [pk for _, pk in order]
    if ids and all(label for _, label in labels.of(ids)):
        return _sample(dict(labels.known(ids)), labels, "People labelled every item.", whole=True)
    asked = sum(position < project.sample_end for position, _ in order)
    drawn, passed = _read_beginning(labels, ids, asked)
    reached = len(drawn) + passed
    in_order = f"the first {counted(reached, 'item')} of a fixed random order of all {len(ids):,}"
    is_enough = _answered(drawn) >= FEWEST
    if assume_random and (imported := dict(_imported(project, labels))):
        how = f"The sample is the {counted(len(imported), 'item')} with imported labels, which are assumed to be random"
        if not (is_enough or asked) or drawn.keys() <= imported.keys():
            return _sample(imported, labels, f"{how}.")
        return _sample(imported | drawn, labels, f"{how}, and {in_order}.", passed=passed)
    if read := _nearly_all(labels, ids):
        return _sample(read, labels, "People labelled nearly every item.", passed=len(ids) - len(read))
    if is_enough:
        return _sample(drawn, labels, f"The sample is {in_order}, labelled without a pre-label.", passed=passed)
    return _no_sample(project, _answered(drawn), has_imported=any(_imported(project, labels)))


class _Labels:
    """Loads people's labels as they are needed, since a sample is mostly a small part of a project."""

    def __init__(self, question: Question) -> None:
        self._question = question
        self._loaded: dict[int, PeoplesLabel | None] = {}
        self.first_finals = _first_finals(question)

    def of(self, ids: Sequence[int]) -> Iterator[tuple[int, PeoplesLabel | None]]:
        for some in unassisted.in_batches(ids):
            if new := [pk for pk in some if pk not in self._loaded]:
                self._loaded |= dict.fromkeys(new)
                self._loaded |= unassisted.labels_of(self._question, new, first_finals=self.first_finals)
            yield from ((pk, self._loaded[pk]) for pk in some)

    def known(self, ids: Sequence[int]) -> Iterator[tuple[int, PeoplesLabel]]:
        return ((pk, label) for pk, label in self.of(ids) if label)


def _first_finals(question: Question) -> dict[int, Answer]:
    """Finals as they were before an adjudicator changed them, which is done on pages that show the tagger's answer."""
    predicted, doubted = (
        Exists(model.objects.filter(item=OuterRef("item"), question=question)) for model in (Prediction, OutOfFold)
    )
    changes = Ruling.objects.filter(predicted | doubted, item__project=question.project_id, replaced__isnull=False)
    rows = changes.exclude(outcome=Ruling.Outcome.RETURNED).order_by("-pk").values_list("item", "replaced")
    return {item: replaced for item, replaced in rows if replaced is not None}


def may_pass(answered: int) -> int:
    """How many unread items a sample may pass over, so that a few in flight or skipped do not hold it up.

    Even if they all had the same label, a rate near a half would move by no more than half its standard error.
    """
    return max(_ALWAYS_PASSED, math.isqrt(answered) // 2)


def _read_beginning(labels: _Labels, ids: Sequence[int], asked: int) -> tuple[dict[int, PeoplesLabel], int]:
    """The longest beginning of `ids` that is read but for `may_pass` items, and the number of those.

    An imported label counts among the first `asked`: there the order chose the item, and not whoever made the file.
    """
    read: list[tuple[int, PeoplesLabel]] = []
    answered, unread, length, passed, most = 0, 0, 0, 0, may_pass(len(ids))
    for place, (pk, label) in enumerate(labels.of(ids)):
        if label and (label.is_from_here or place < asked):
            read.append((pk, label))
            answered += bool(label.answers)
            if unread <= may_pass(answered):
                length, passed = len(read), unread
        elif (unread := unread + 1) > most:
            break
    return dict(read[:length]), passed


def _nearly_all(labels: _Labels, ids: Sequence[int]) -> dict[int, PeoplesLabel]:
    """Empty unless hardly any item lacks a label. A few blank cells in a file do not make its labels a selection."""
    most = min(may_pass(len(ids)), len(ids) // 100)
    unread = (pk for pk, label in labels.of(ids) if not label)
    return dict(labels.known(ids)) if next(islice(unread, most, None), None) is None else {}


def _imported(project: Project, labels: _Labels) -> Iterator[tuple[int, PeoplesLabel]]:
    ids = set(labels.first_finals)
    for model in (Annotation, Final):
        ids.update(model.objects.filter(project=project).values_list("item", flat=True).iterator())
    return ((pk, label) for pk, label in labels.known(sorted(ids)) if label.is_imported)


def _answered(drawn: dict[int, PeoplesLabel]) -> int:
    return sum(bool(label.answers) for label in drawn.values())


def _sample(
    drawn: dict[int, PeoplesLabel], labels: _Labels, how: str, *, passed: int = 0, whole: bool = False
) -> RandomSample:
    answers = {pk: label.answers for pk, label in sorted(drawn.items()) if label.answers}
    left_out = Counter(label.why_none for label in drawn.values() if label.why_none) + Counter({UNREAD: passed})
    if not answers:
        return RandomSample(left_out=left_out, cause="No item that people labelled has an answer to this question.")
    if any(drawn[pk].is_imported for pk in answers):
        how += " Imported labels with no record of a pre-label are taken to have had none."
    if unsettled := sum(not drawn[pk].is_final for pk in answers):
        how += (
            f" On {counted(unsettled, 'item')} with no final, or with one that a tagger may have swayed, the readings "
            "without a pre-label count equally."
        )
    if changed := sum(drawn[pk].is_final for pk in answers.keys() & labels.first_finals.keys()):
        how += (
            f" On {counted(changed, 'item')}, the final counts as first settled, since whoever reopened it or ruled"
            " again could see a tagger’s answer."
        )
    return RandomSample(answers, how, left_out, unusable=drawn.keys() - answers.keys(), is_whole=whole)


def _no_sample(project: Project, answered: int, has_imported: bool) -> RandomSample:
    so_far = f"{answered:,} of the {FEWEST} items that it takes at least"
    question = f" --question {project.question.key}" if project.has_several_questions else ""
    ask = f"on the Estimate page, or with `doubleread sample {project.slug}{question} --size N`"
    if project.sample_key == project.question.key:
        cause = f"A random sample is being served. At its start, people have so far given answers to {so_far}."
        assume = " If the imported labels were drawn at random, say so with --assume-random." if has_imported else ""
        return RandomSample(cause=cause, advice=f"Wait for more, or enlarge it {ask}.{assume}", may_assume=has_imported)
    if has_imported:
        cause = "Only some items have imported labels that count, and nothing says that those were drawn at random."
        advice = f"If they were, say so with --assume-random. If not, have a random sample labelled: ask for one {ask}."
        return RandomSample(cause=cause, advice=advice, may_assume=True)
    cause = (
        f"There is no random sample yet. People have labelled {so_far}, counting from the start of the project’s "
        "random order and without a pre-label. Other labels do not count, since items are not served at random."
    )
    return RandomSample(cause=cause, advice=f"Ask for a sample {ask}.")
