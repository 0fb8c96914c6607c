"""Everything that has happened to an item, oldest first."""

from dataclasses import dataclass
from datetime import datetime

from apps.adjudication.models import Comment, Ruling
from apps.annotation.models import Annotation, Flag
from apps.corpus.models import Final, Item
from apps.formats.records import Answer
from apps.projects.models import Event


@dataclass(frozen=True)
class Happening:
    at: datetime | None  # None: imported without a time
    who: str
    what: str
    answer: Answer | None = None
    note: str = ""
    prelabel: Answer | None = None
    replaced: Answer | None = None


def history(item: Item) -> list[Happening]:
    happenings = [
        *(_annotated(each) for each in Annotation.objects.filter(item=item).select_related("annotator").order_by("pk")),
        *(_ruled(each) for each in Ruling.objects.filter(item=item).select_related("by")),
        *(
            Happening(each.at, each.author.username, what, note=each.text)
            for model, what in ((Flag, "flagged it"), (Comment, "commented"))
            for each in model.objects.filter(item=item).select_related("author")
        ),
        *(
            Happening(each.at, each.actor.username, "skipped it")
            for each in Event.objects.filter(item_id=item.pk, action="item.skipped").select_related("actor")
        ),
        *(
            Happening(each.at, "", f"Became final ({each.source})", each.answer)
            for each in Final.objects.filter(item=item).exclude(source=Final.Source.ADJUDICATED)
        ),
    ]
    return sorted(happenings, key=lambda each: each.at.timestamp() if each.at else 0)


def _annotated(annotation: Annotation) -> Happening:
    what = "answered" if annotation.revision == 1 else "changed their answer to"
    note = "The item had closed by then, so this answer is not counted." if annotation.is_late else ""
    return Happening(annotation.at, annotation.annotator.username, what, annotation.answer, note, annotation.prelabel)


def _ruled(ruling: Ruling) -> Happening:
    note = ": ".join(part for part in (ruling.get_reason_display(), ruling.note) if part)
    replaced = None if ruling.outcome == Ruling.Outcome.RETURNED else ruling.replaced
    return Happening(
        ruling.at, ruling.by.username, ruling.get_outcome_display(), ruling.answer, note, replaced=replaced
    )
