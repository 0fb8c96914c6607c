"""One pass over a project's items: what goes into a release, stripped of whatever points to a person."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain, groupby
from operator import itemgetter
from typing import NamedTuple

from django.db.models import Count, Q

from apps.adjudication.models import Ruling
from apps.annotation.models import Annotation, AnnotationQuerySet, Purpose
from apps.annotation.retests import files as retests
from apps.corpus.models import Final, Item
from apps.corpus.queries import in_chunks, usable_finals
from apps.corpus.withholding import withheld_ids
from apps.exchange import raters
from apps.exchange.records import records_of
from apps.exchange.soft_labels import SoftLabels
from apps.formats import records as native
from apps.jobs.running import Progress
from apps.projects.models import Project
from apps.questions.answers import all_agree
from apps.releases.features import Columns
from apps.releases.free_text import FreeText
from apps.releases.merges import Merges
from apps.releases.options import ReleaseOptions
from apps.releases.splitting import Splitter
from apps.releases.tallies import Tally
from apps.splits.assignment import strata_of, text_digest
from apps.splits.models import Holdout
from apps.taggers.models import Version

SET_APART, DISCARDED, UNSETTLED, NO_TEXT = "set_apart", "discarded", "not_final", "no_text"
# Finals that became unanimous only after a merge of labels, or after rework.
MERGED, REWORKED = "merged", "reworked"


@dataclass
class Contents:
    """Counted from the collected records and not by later queries, since people go on working meanwhile."""

    tallies: dict[str, Tally]  # by the key of each question whose answers are released
    free_text: FreeText
    soft_labels: SoftLabels
    columns: Columns = field(default_factory=Columns)
    sources: Counter[str] = field(default_factory=Counter)
    left_out: Counter[str] = field(default_factory=Counter)
    items_by_readings: Counter[int] = field(default_factory=Counter)
    annotators: dict[str, int] = field(default_factory=dict)  # each pseudonym's user; it never reaches a file
    traits: dict[str, dict[str, str]] = field(default_factory=dict)  # by pseudonym
    keys: set[str] = field(default_factory=set)  # which of those that only some projects have are on any line
    withheld: int = 0
    ungrouped: int = 0
    disputed: int = 0
    answered_at: dict[bytes, float] = field(default_factory=dict)  # by text, where a model card needs it

    @property
    def finals(self) -> int:
        return self.sources.total()

    @property
    def items(self) -> int:
        return self.finals + self.disputed


def disputed_ids(project: Project) -> set[int]:
    """Of the items that wait for an adjudicator or for rework, and those whose readers already disagree."""
    waiting = Item.objects.filter(project=project, state__in=[Item.State.DISPUTE, Item.State.SENT_BACK])
    partial = Annotation.objects.counted().filter(
        project=project, item__state=Item.State.PARTIAL, item__in_open_round=False
    )
    differing = partial.values("item").annotate(distinct=Count("answer", distinct=True)).filter(distinct__gt=1)
    rows = partial.filter(item__in=differing.values("item")).order_by("item").values_list("item", "answer")
    disagreeing = (
        item
        for item, group in groupby(rows.iterator(), itemgetter(0))
        if not all_agree([each for _, each in group], project)
    )
    return {*waiting.exclude(text="").values_list("pk", flat=True), *disagreeing}


def has_anything(project: Project) -> bool:
    """To release."""
    return usable_finals(project).exists() or bool(disputed_ids(project))


def readings_of(project: Project) -> AnnotationQuerySet:
    return Annotation.objects.blind().filter(project=project).exclude(purpose=Purpose.GOLD)


class _Reading(NamedTuple):
    annotation: native.Annotation
    person: int
    at: datetime | None
    unmerged: native.Answer  # as it was before any merge of labels


def collect(
    project: Project, options: ReleaseOptions, splitter: Splitter, merges: Mapping[str, Merges], progress: Progress
) -> Contents:
    """`merges` are by question. The records that the splitter gets have their answers as stored."""
    progress(0, 0, "Fitting the soft labels")
    free_text, history = FreeText(project, options.free_text), splitter.history
    tallies = {each.key: Tally(each) for each in project.question_list if each.key not in free_text.left_out}
    contents = Contents(tallies, free_text, SoftLabels(project, readings_of(project)))
    pseudonyms = raters.pseudonyms(readings_of(project).values_list("annotator", flat=True).distinct())
    everything = Item.objects.filter(project=project)
    total, done = everything.count(), 0
    disputed = disputed_ids(project)
    needs_times = Version.objects.filter(project=project).exclude(job__in=Holdout.objects.values("job")).exists()
    for chunk in in_chunks(everything, 900):
        progress(done, total, "Collecting the items")
        done += len(chunk)
        chosen = [item for item in chunk if item.state == Item.State.FINAL or item.pk in disputed]
        ids = [item.pk for item in chosen]
        records = records_of(project, chosen, finals_only=True)
        readings = _readings(ids, pseudonyms, merges)
        withheld = withheld_ids(Q(item__in=ids))
        if withheld and free_text.included:  # sampled since the options were checked
            options.check(project)
        if needs_times:
            _note_first_answers(chunk, contents.answered_at)
        for item in chunk:
            whole, given = records.get(item.pk), readings[item.pk]
            final = whole.final if whole else None
            cause = _why_left_out(item, final, has_votes=bool(given))
            if cause or not whole:
                contents.left_out[cause] += 1
                if history.knows(item):
                    splitter.add(history.entry(project, item, options.group))
                continue
            # A withheld post's metadata may have to be erased later, and a release never changes.
            meta = {} if item.pk in withheld else item.meta
            # Only these fields, so that one added to exports later is not released by accident.
            record = native.Record(
                text=whole.text,
                parts=whole.parts,
                id=item.key,
                meta={column: meta[column] for column in options.columns if meta.get(column) is not None},
                mention=item.mention,
                round=item.round,
                annotations=[each.annotation for each in given],
                final=native.Final(final.answer, final.source) if final else None,
                soft_labels=contents.soft_labels.of(item.pk, [each.annotation.answer for each in given]),
            )
            entry = history.entry(project, item, options.group)
            times = [each.at for each in given]
            entry.labels = strata_of({key: tally.add(record, times) for key, tally in tallies.items()})
            entry.is_disputed = not final
            if final:
                contents.sources[_source(project, final, given)] += 1
            free_text.clear(record)
            splitter.add(entry, record)
            _count(record, given, contents)
            contents.withheld += item.pk in withheld
            contents.ungrouped += bool(options.group and not entry.groups)
    return contents


def _count(record: native.Record, given: Sequence[_Reading], contents: Contents) -> None:
    contents.disputed += not record.final
    contents.columns.see(record.meta)
    contents.items_by_readings[len(given)] += 1
    contents.annotators |= {each.annotation.annotator: each.person for each in given}
    held = {
        "mention": record.mention,
        "parts": record.parts,
        "soft_labels": record.soft_labels,
        "retests": any(each.retests for each in record.annotations),
        "shown_order": any(each.shown_order for each in record.annotations),
    }
    contents.keys.update(key for key, value in held.items() if value)


def _why_left_out(item: Item, final: native.Final | None, *, has_votes: bool) -> str:
    if not item.text:
        return NO_TEXT
    if item.state == Item.State.DISCARDED:
        return DISCARDED
    if final:
        return SET_APART if final.set_apart else ""
    return "" if has_votes else UNSETTLED


def _source(project: Project, final: native.Final, readings: Sequence[_Reading]) -> str:
    """How the final came about, judged by the released readings and not only by its stored source."""
    stored = final.source
    if stored not in (Final.Source.UNANIMOUS, Final.Source.SINGLE):
        return stored
    if len(readings) < 2:
        return Final.Source.SINGLE if readings and stored == Final.Source.SINGLE else Final.Source.IMPORTED
    if not all_agree([final.answer, *(each.annotation.answer for each in readings)], project):
        return REWORKED
    # Not `all_agree`, which would read the merged labels under their new name.
    for question in (each for each in project.asked_questions if each.kind.has_labels):
        given = [each.unmerged for each in readings if question.key in each.unmerged]
        if not all(question.kind.agree(given[0], each) for each in given):
            return MERGED
    return stored


def _readings(
    ids: Sequence[int], pseudonyms: Mapping[int, str], merges: Mapping[str, Merges]
) -> defaultdict[int, list[_Reading]]:
    """By item."""
    readings = defaultdict[int, list[_Reading]](list)
    originals = {key: found for key, each in merges.items() if (found := each.originals(items=ids))}
    again = retests.by_name(Q(item__in=ids))
    rows = Annotation.objects.blind().filter(item__in=ids).exclude(purpose=Purpose.GOLD)
    for pk, item, person, name, at, answer, prelabel, purpose, order in rows.values_list(
        "pk", "item", "annotator", "annotator__username", "at", "answer", "prelabel", "purpose", "shown_order"
    ):
        whole = native.Annotation(name, answer, prelabel=prelabel, purpose=purpose, shown_order=order)
        whole.retests = again.get((item, name), [])
        unmerged = answer | {key: found[pk][key] for key, found in originals.items() if pk in found}
        readings[item].append(_Reading(raters.under_pseudonym(whole, pseudonyms[person]), person, at, unmerged))
    # The order in which people answered would be a clue to who they are.
    for given in readings.values():
        given.sort(key=lambda each: each.annotation.annotator)
    return readings


def _note_first_answers(items: Sequence[Item], first: dict[bytes, float]) -> None:
    """Note the earliest time at which each text can have had a final, since the present one may replace another."""
    texts = {item.pk: item.text for item in items}
    rows = (model.objects.filter(item__in=texts).values_list("item", "at") for model in (Final, Annotation))
    # What a ruling replaced may have been imported at any time before.
    rulings = Ruling.objects.filter(item__in=texts).values_list("item", "at", "replaced")
    for item, at in chain(*rows, ((item, None if replaced else at) for item, at, replaced in rulings)):
        moment, text = at.timestamp() if at else 0, text_digest(texts[item])
        first[text] = min(moment, first.get(text, moment))
