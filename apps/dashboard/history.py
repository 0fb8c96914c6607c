"""Everything that has happened to an item, oldest first."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Q

from apps.adjudication.hooks.relabelling import RULINGS
from apps.adjudication.models import Comment, Ruling
from apps.annotation.hooks.relabelling import ANNOTATIONS
from apps.annotation.models import Annotation, Flag, Purpose, Retest, Rework
from apps.audit.models import Event
from apps.corpus.models import Final, Item
from apps.formats.records import Answer
from apps.labels.models import Original, Relabelling
from apps.labels.registries import FINALS
from apps.questions import answers

_PURPOSES: dict[str, str] = {
    Purpose.CALIBRATION: "Given in a calibration round, so left out of the headline agreement.",
    Purpose.THIRD: "A further reading, asked because the first ones differed.",
    Purpose.GOLD: "A check against gold or a fresh reading for the random sample, which does not bear on the item.",
}


@dataclass(frozen=True)
class HistoryEntry:
    at: datetime | None  # None: imported without a time
    who: str
    what: str
    answer: Answer | None = None
    note: str = ""
    remark: str = ""  # our own explanation, whereas `note` is what someone wrote
    prelabel: Answer | None = None
    replaced: Answer | None = None


def history(item: Item) -> list[HistoryEntry]:
    annotations = list(Annotation.objects.filter(item=item).select_related("annotator").order_by("pk"))
    rulings = list(Ruling.objects.filter(item=item).select_related("by"))
    entries = [
        *map(_annotated, annotations),
        *map(_retested, Retest.objects.filter(item=item).select_related("annotator").order_by("pk")),
        *map(_ruled, rulings),
        *_merges(item, annotations, rulings),
        *(
            HistoryEntry(each.at, each.by.username, f"sent {each.annotator.username}’s answer back", note=each.comment)
            for each in Rework.objects.filter(item=item).select_related("by", "annotator")
        ),
        *(
            HistoryEntry(each.at, each.author.username, what, note=each.text)
            for model, what in ((Flag, "flagged it"), (Comment, "commented"))
            for each in model.objects.filter(item=item).select_related("author")
        ),
        *(
            HistoryEntry(each.at, each.actor.username, "skipped it")
            for each in Event.objects.filter(item_id=item.pk, action="item.skipped").select_related("actor")
        ),
        *(
            HistoryEntry(
                each.at, "", f"Became final {'by a rule ' if each.is_by_rule else ''}({each.source})", each.answer
            )
            for each in Final.objects.filter(item=item).exclude(source=Final.Source.ADJUDICATED)
        ),
    ]
    return sorted(entries, key=lambda each: each.at.timestamp() if each.at else 0)


def _annotated(annotation: Annotation) -> HistoryEntry:
    what = "answered" if annotation.revision == 1 else "changed their answer to"
    notes = (
        _PURPOSES.get(annotation.purpose),
        annotation.is_late and "The item had closed by then, so this answer is not counted.",
        annotation.shown_order and f"Shown in the order {', '.join(annotation.shown_order)}.",
        annotation.guidelines and f"Under revision {annotation.guidelines} of the guidelines.",
    )
    remark = " ".join(each for each in notes if isinstance(each, str))
    who = annotation.annotator.username
    return HistoryEntry(annotation.at, who, what, annotation.answer, remark=remark, prelabel=annotation.prelabel)


def _retested(retest: Retest) -> HistoryEntry:
    what = "read it again, and answered" if retest.revision == 1 else "changed their second answer to"
    remark = "A retest, for agreement with oneself, which does not bear on the item."
    return HistoryEntry(retest.at, retest.annotator.username, what, retest.answer, remark=remark)


def _merges(item: Item, annotations: list[Annotation], rulings: list[Ruling]) -> list[HistoryEntry]:
    """Each merge of labels that touched the item, with the answers as they had been given."""
    owners = {
        **{(ANNOTATIONS.name, each.pk): f"{each.annotator.username}’s answer" for each in annotations},
        **{(RULINGS.name, each.pk): f"{each.by.username}’s ruling" for each in rulings},
        (FINALS.name, item.pk): "The final",
    }
    lines: dict[int, list[str]] = {}
    for original in Original.objects.filter(item=item).order_by("pk"):
        if owner := owners.get((original.place, original.row)):
            lines.setdefault(original.merge_id, []).append(f"{owner} had been: {_in_words(item, original.value)}")
    changes = Relabelling.objects.filter(Q(pk__in=lines) | Q(undoes__in=lines)).select_related("by").defer("before")
    return [
        HistoryEntry(each.at, each.by.username, str(each), note="\n".join(lines.get(each.pk, []))) for each in changes
    ]


def _in_words(item: Item, answer: Answer) -> str:
    """Not `answers.describe`, which would give the labels their present names."""
    project, words = item.project, []
    for question in answers.answered(answer, project):
        # A note is never covered, so it must not quote a harmful text.
        kind = question.kind
        said = ", ".join(kind.labels_in(answer)) if project.is_harmful else kind.describe(answer, item.text)
        if kind.has_labels:
            words.append(f"{question.key}: {said}" if project.has_several_questions else said)
    return "; ".join(words)


def _ruled(ruling: Ruling) -> HistoryEntry:
    note = ": ".join(part for part in (ruling.get_reason_display(), ruling.note) if part)
    replaced = None if ruling.outcome == Ruling.Outcome.RETURNED else ruling.replaced
    return HistoryEntry(
        ruling.at, ruling.by.username, ruling.get_outcome_display(), ruling.answer, note, replaced=replaced
    )
