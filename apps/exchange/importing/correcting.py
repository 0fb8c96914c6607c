"""Changes what stored items had: their metadata, a missing text, and imported answers. Call with the items locked."""

from collections.abc import Sequence

from django.utils import timezone

from apps.annotation.models import Annotation
from apps.core.db import searching
from apps.core.db.expressions import among
from apps.core.db.inserting import insert_like
from apps.core.db.prepared import write, write_each
from apps.corpus.models import Final
from apps.exchange.importing.attaching import time_of
from apps.exchange.importing.comparing import Update
from apps.projects.models import Project


def correct(project: Project, updates: Sequence[Update], users: dict[str, int]) -> None:
    with_meta = [update for update in updates if update.gained or update.corrected]
    for update in with_meta:
        update.item.meta |= {key: update.record.meta[key] for key in (*update.gained, *update.corrected)}
    write_each([update.item for update in with_meta], "meta")
    if filled := [update for update in updates if update.gives_text]:
        _give_texts(filled)
    if replacing := [update for update in updates if update.replaced]:
        _revise(project, replacing, users)
        _replace_finals(replacing)
        project.count_label_change()  # some cached figures notice only answers that are added


def _give_texts(updates: Sequence[Update]) -> None:
    with searching.ITEMS.rewriting([update.item.pk for update in updates]):
        for update in updates:
            item, record = update.item, update.record
            item.text, (item.mention_start, item.mention_end) = record.text, record.mention or (None, None)
            write(item, "text", "mention_start", "mention_end")


def _revise(project: Project, updates: Sequence[Update], users: dict[str, int]) -> None:
    """A correction is the answer as it should have been imported, so it counts as the blind one."""
    revised = [(update.item, *pair) for update in updates for pair in update.revised]
    Annotation.objects.filter(among("pk", [old.pk for _, old, _ in revised])).update(is_current=False, is_blind=False)
    kept = ("item", "annotator", "revision", "is_late", "purpose")
    rows = [
        (
            *(item.pk, users[new.annotator], old.revision + 1, old.is_late, old.purpose),
            *(new.answer, new.prelabel, new.guidelines, new.seconds, time_of(new.at)),
        )
        for item, old, new in revised
    ]
    insert_like(Annotation(project=project), (*kept, "answer", "prelabel", "guidelines", "seconds", "at"), rows)


def _replace_finals(updates: Sequence[Update]) -> None:
    for stored, answer in (update.final for update in updates if update.final):
        stored.answer, stored.source, stored.at = answer, Final.Source.IMPORTED, timezone.now()
        write(stored, "answer", "source", "at")
