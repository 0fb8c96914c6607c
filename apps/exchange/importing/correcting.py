"""Changes what stored items had: their metadata, a missing text or parts, and answers. Call with the items locked."""

from collections.abc import Sequence
from typing import Any

from django.utils import timezone

from apps.annotation.models import Annotation
from apps.annotation.retests import files as retests
from apps.core.db import searching
from apps.core.db.expressions import among
from apps.core.db.inserting import insert_like
from apps.core.db.prepared import write, write_each
from apps.corpus.models import Final
from apps.exchange.importing.attaching import time_of
from apps.exchange.importing.comparing import Update
from apps.formats import records as native
from apps.projects.models import Project

_DETAILS = ("prelabel", "guidelines", "seconds", "at", "shown_order")


def correct(project: Project, updates: Sequence[Update], users: dict[str, int]) -> None:
    with_meta = [update for update in updates if update.gained or update.corrected]
    for update in with_meta:
        update.item.meta |= {key: update.record.meta[key] for key in (*update.gained, *update.corrected)}
    write_each([update.item for update in with_meta], "meta")
    if filled := [update for update in updates if update.gives_text]:
        _give_texts(filled)
    with_parts = [update for update in updates if update.gives_parts]
    for update in with_parts:
        update.item.parts = update.record.parts
    write_each([update.item for update in with_parts], "parts")
    if rewriting := [update for update in updates if update.rewrites]:
        _revise(project, rewriting, users)
        _replace_finals(rewriting)
        project.count_label_change()  # some cached figures notice only answers that are added
    retests.store(
        project,
        {(update.item.pk, user): given for update in updates for user, given in update.retests.items()},
        replacing=[
            (update.item.pk, users[new.annotator])
            for update in updates
            for old, new in update.revised
            if old.pk not in update.completed
        ],
    )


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
    # With several questions, a file may bring only a part of a reading, whose time and pre-labels then stay.
    partial = [old.pk for _, old, _ in revised] if project.has_several_questions else []
    earlier = {row[0]: row[1:] for row in Annotation.objects.filter(among("pk", partial)).values_list("pk", *_DETAILS)}
    kept = ("item", "annotator", "revision", "is_late", "purpose")
    rows = [
        (
            *(item.pk, users[new.annotator], old.revision + 1, old.is_late, old.purpose),
            new.answer,
            *_details(new, earlier.get(old.pk)),
        )
        for item, old, new in revised
    ]
    insert_like(Annotation(project=project), (*kept, "answer", *_DETAILS), rows)


def _details(new: native.Annotation, stored: Sequence[Any] | None) -> list[Any]:
    given = [new.prelabel, new.guidelines, new.seconds, time_of(new.at), new.shown_order]
    if stored is None:
        return given
    details = [value if had is None else had for had, value in zip(stored, given, strict=True)]
    if new.prelabel and (shown := stored[0]):
        details[0] = shown | new.prelabel | {"by_question": shown.get("by_question", {}) | new.prelabel["by_question"]}
    return details


def _replace_finals(updates: Sequence[Update]) -> None:
    for stored, answer in (update.final for update in updates if update.final):
        stored.answer, stored.source, stored.at = answer, Final.Source.IMPORTED, timezone.now()
        write(stored, "answer", "source", "at")
