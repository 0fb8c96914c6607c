"""One pass over a project's items: what goes into a release, stripped of whatever points to a person."""

import json
import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from apps.adjudication.models import Ruling
from apps.annotation.models import Annotation, AnnotationQuerySet, Purpose
from apps.corpus import answers
from apps.corpus.models import Final, Item
from apps.corpus.queries import in_chunks
from apps.exchange.gathering import records_of
from apps.exchange.releases.features import Columns
from apps.exchange.releases.options import ReleaseOptions
from apps.exchange.releases.splitting import Splitter
from apps.formats import records as native
from apps.jobs.running import Progress
from apps.projects.models import Project
from apps.review.models import SampledPost

SET_APART, DISCARDED, UNSETTLED = "set_apart", "discarded", "not_final"


@dataclass
class Contents:
    """Counted from the records as they were taken, since people go on working meanwhile."""

    columns: Columns = field(default_factory=Columns)
    sources: Counter[str] = field(default_factory=Counter)
    left_out: Counter[str] = field(default_factory=Counter)
    items_by_readings: Counter[int] = field(default_factory=Counter)
    annotators: set[str] = field(default_factory=set)
    has_mentions: bool = False
    withheld: int = 0
    ungrouped: int = 0

    @property
    def items(self) -> int:
        return self.sources.total()


def readings_of(project: Project) -> AnnotationQuerySet:
    return Annotation.objects.blind().filter(project=project).exclude(purpose=Purpose.GOLD)


class _Pseudonyms:
    """Drawn anew for each release and kept nowhere, so that no list of names or ids leads back."""

    def __init__(self, project: Project) -> None:
        people = list(readings_of(project).values_list("annotator", flat=True).distinct())
        random.SystemRandom().shuffle(people)
        self._numbers = {person: number for number, person in enumerate(people, 1)}
        self._digits = len(str(len(people)))

    def of(self, person: int) -> str:
        return f"annotator-{self._numbers.setdefault(person, len(self._numbers) + 1):0{self._digits}}"


def collect(project: Project, options: ReleaseOptions, splitter: Splitter, progress: Progress) -> Contents:
    contents, pseudonyms = Contents(), _Pseudonyms(project)
    everything = Item.objects.filter(project=project)
    total, done = everything.count(), 0
    for chunk in in_chunks(everything, 900):
        progress(done, total, "Collecting the finals")
        done += len(chunk)
        settled = [item for item in chunk if item.state == Item.State.FINAL]
        ids = [item.pk for item in settled]
        records = records_of(project, settled, finals_only=True)
        readings, answered_at = _readings(ids, pseudonyms), _first_answers(ids)
        sampled = set(SampledPost.objects.filter(item__in=ids).values_list("item", flat=True))
        for item in chunk:
            whole = records.get(item.pk)
            if not (whole and whole.final):
                contents.left_out[DISCARDED if item.state == Item.State.DISCARDED else UNSETTLED] += 1
                continue
            if answers.is_set_apart(project, whole.final.answer):
                contents.left_out[SET_APART] += 1
                continue
            # Erasure clears a sampled post's metadata with its text, and could not clear it here.
            meta = {} if item.pk in sampled else item.meta
            # Built up from named parts, so that a field added to exports later stays out.
            record = native.Record(
                text=whole.text,
                id=item.key,
                meta={column: meta[column] for column in options.columns if meta.get(column) is not None},
                mention=item.mention,
                round=item.round,
                annotations=readings[item.pk],
                final=native.Final(whole.final.answer, whole.final.source),
            )
            groups = _groups(item.meta.get(options.group)) if options.group else []
            is_random = project.serves_uncertain and project.is_in_random_share(item.key)
            splitter.add(record, text=item.text, groups=groups, is_random=is_random, answered_at=answered_at[item.pk])
            contents.columns.see(record.meta)
            contents.sources[whole.final.source] += 1
            contents.items_by_readings[len(record.annotations)] += 1
            contents.annotators.update(each.annotator for each in record.annotations)
            contents.has_mentions |= bool(item.mention)
            contents.withheld += item.pk in sampled
            contents.ungrouped += bool(options.group and not groups)
    return contents


def _groups(value: Any) -> list[str]:
    """A list, such as of joint authors, puts the item in each of its groups. 7 and "7" are one group."""
    if isinstance(value, list):
        return [group for each in value for group in _groups(each)]
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    name = value.strip() if isinstance(value, str) else json.dumps(value, sort_keys=True)
    return [name] if name and value is not None else []


def _readings(ids: Sequence[int], pseudonyms: _Pseudonyms) -> dict[int, list[native.Annotation]]:
    readings = defaultdict[int, list[native.Annotation]](list)
    rows = Annotation.objects.blind().filter(item__in=ids).exclude(purpose=Purpose.GOLD)
    for item, person, answer, prelabel, purpose in rows.values_list(
        "item", "annotator", "answer", "prelabel", "purpose"
    ):
        readings[item].append(native.Annotation(pseudonyms.of(person), answer, prelabel=prelabel, purpose=purpose))
    # The order in which people answered would be a clue to who they are.
    for annotations in readings.values():
        annotations.sort(key=lambda each: each.annotator)
    return readings


def _first_answers(ids: Sequence[int]) -> dict[int, float]:
    """The earliest that each item can have had a final. The present one may have replaced another."""
    first = defaultdict[int, float](float)

    def note(item: int, at: datetime | None) -> None:
        moment = at.timestamp() if at else 0
        first[item] = min(moment, first.get(item, moment))

    for rows in (Final.objects.filter(item__in=ids), Annotation.objects.filter(item__in=ids)):
        for item, at in rows.values_list("item", "at"):
            note(item, at)
    for item, at, replaced in Ruling.objects.filter(item__in=ids).values_list("item", "at", "replaced"):
        # What a ruling replaced may have been imported at any time before.
        note(item, None if replaced else at)
    return first
