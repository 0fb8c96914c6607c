"""Items whose text must never be exported, such as posts that could be traced to their authors."""

from collections.abc import Collection, Iterable
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from apps.core.db.searching import holding
from apps.core.registry import Registry
from apps.corpus.models import Item
from apps.exchange.shaping import rewrite
from apps.formats.records import Record
from apps.projects.models import Project

WITHHELD = "[withheld]"
# Models with an `item` field. An item that has a row in any of them is withheld.
WITHHOLDING = Registry[Any]("withholding")


def withheld_ids(of_items: Q) -> set[int]:
    """`of_items` is a condition on the field `item`."""
    return {pk for model in WITHHOLDING for pk in model.objects.filter(of_items).values_list("item", flat=True)}


def withheld_texts(project: Project) -> Iterable[str]:
    for model in WITHHOLDING:
        yield from model.objects.filter(item__project=project).values_list("item__text", flat=True).iterator()


def withheld_count(project: Project) -> int:
    return len(withheld_ids(Q(item__project=project)))


def search(items: QuerySet[Item], words: str) -> QuerySet[Item]:
    """A withheld item never matches, since matches would give its text away."""
    not_withheld = (~Exists(model.objects.filter(item=OuterRef("pk"))) for model in WITHHOLDING)
    return items.filter(holding(items, words), *not_withheld)


def withhold(record: Record, free_text: Collection[str]) -> None:
    """Comments, notes and the answers under the keys in `free_text` are withheld too, since they may quote the text."""
    record.text, record.parts = WITHHELD, None
    if free_text:
        rewrite(record, lambda answer: answer | {key: WITHHELD for key in free_text if key in answer})
    for comment in (*record.comments, *(sent for each in record.annotations for sent in each.sent_back)):
        comment.text = WITHHELD
    if record.adjudication and record.adjudication.note:
        record.adjudication.note = WITHHELD
