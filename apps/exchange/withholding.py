"""Keeping withheld items' texts out of exports and searches."""

from collections.abc import Collection

from django.db.models import Exists, OuterRef, Q, QuerySet

from apps.core.db.searching import holding
from apps.corpus.models import Item
from apps.corpus.withholding import WITHHELD, WITHHOLDING, withheld_ids
from apps.exchange.shaping import rewrite
from apps.formats.records import Record
from apps.projects.models import Project


def withheld_count(project: Project) -> int:
    return len(withheld_ids(Q(item__project=project)))


def search(items: QuerySet[Item], words: str) -> QuerySet[Item]:
    """A withheld item never matches, since matches would give its text away."""
    not_withheld = (~Exists(model.objects.filter(item=OuterRef("pk"))) for model in WITHHOLDING)
    return items.filter(holding(items, words), *not_withheld)


def withhold(record: Record, free_text: Collection[str]) -> None:
    """Comments, notes, rationales and the answers under the keys in `free_text` may quote the text, so they go too."""
    record.text, record.parts = WITHHELD, None
    if free_text:
        rewrite(record, lambda answer: answer | {key: WITHHELD for key in free_text if key in answer})
    for comment in (*record.comments, *(sent for each in record.annotations for sent in each.sent_back)):
        comment.text = WITHHELD
    for prediction in record.predictions:
        prediction.rationale = prediction.rationale and WITHHELD
    if record.adjudication and record.adjudication.note:
        record.adjudication.note = WITHHELD
