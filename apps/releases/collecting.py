"""One pass over a project's items: what goes into a release, stripped of whatever points to a person."""

import random
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, count, groupby
from operator import itemgetter

from django.db.models import Count, Q

from apps.adjudication.models import Ruling
from apps.annotation.models import Annotation, AnnotationQuerySet, Purpose
from apps.corpus.models import Final, Item
from apps.corpus.queries import in_chunks
from apps.exchange.records import records_of
from apps.exchange.withholding import withheld_ids
from apps.formats import records as native
from apps.jobs.running import Progress
from apps.projects.models import Project
from apps.questions.answers import all_agree
from apps.releases.features import Columns
from apps.releases.merges import Merges
from apps.releases.options import ReleaseOptions
from apps.releases.splitting import Splitter
from apps.splits.assignment import text_digest
from apps.splits.models import Holdout
from apps.taggers.models import Version

SET_APART, DISCARDED, UNSETTLED, NO_TEXT = "set_apart", "discarded", "not_final", "no_text"
# Finals that became unanimous only after a merge of labels, or after rework.
MERGED, REWORKED = "merged", "reworked"


@dataclass
class Contents:
    """Counted from the collected records and not by later queries, since people go on working meanwhile."""

    columns: Columns = field(default_factory=Columns)
    sources: Counter[str] = field(default_factory=Counter)
    left_out: Counter[str] = field(default_factory=Counter)
    items_by_readings: Counter[int] = field(default_factory=Counter)
    annotators: set[str] = field(default_factory=set)
    has_mentions: bool = False
    withheld: int = 0
    ungrouped: int = 0
    disputed: int = 0
    # By label, the items that have it: by their final and, of those in dispute, by majority and by share of the votes.
    by_final: Counter[str] = field(default_factory=Counter)
    by_majority: Counter[str] = field(default_factory=Counter)
    by_votes: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    no_majority: int = 0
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


def readings_of(project: Project) -> AnnotationQuerySet:
    return Annotation.objects.blind().filter(project=project).exclude(purpose=Purpose.GOLD)


def _pseudonyms(project: Project) -> Mapping[int, str]:
    """By user. Random for each release and never stored, so that they cannot be traced to people."""
    people = list(readings_of(project).values_list("annotator", flat=True).distinct())
    random.SystemRandom().shuffle(people)
    names = (f"annotator-{number:0{len(str(len(people)))}}" for number in count(1))
    # Someone may give their first answer while the release is being made.
    return defaultdict(lambda: next(names), {person: next(names) for person in people})


def collect(
    project: Project, options: ReleaseOptions, splitter: Splitter, merges: Merges, progress: Progress
) -> Contents:
    contents, pseudonyms, history = Contents(), _pseudonyms(project), splitter.history
    everything, kind = Item.objects.filter(project=project), project.question.kind
    total, done = everything.count(), 0
    disputed = disputed_ids(project)
    needs_times = Version.objects.filter(project=project).exclude(job__in=Holdout.objects.values("job")).exists()
    for chunk in in_chunks(everything, 900):
        progress(done, total, "Collecting the items")
        done += len(chunk)
        chosen = [item for item in chunk if item.state == Item.State.FINAL or item.pk in disputed]
        ids = [item.pk for item in chosen]
        records = records_of(project, chosen, finals_only=True)
        readings, unmerged = _readings(ids, pseudonyms, merges)
        withheld = withheld_ids(Q(item__in=ids))
        if needs_times:
            _note_first_answers(chunk, contents.answered_at)
        for item in chunk:
            whole = records.get(item.pk)
            final = whole.final if whole else None
            cause = _why_left_out(item, final, has_votes=bool(readings.get(item.pk)))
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
                id=item.key,
                meta={column: meta[column] for column in options.columns if meta.get(column) is not None},
                mention=item.mention,
                round=item.round,
                annotations=readings[item.pk],
                final=native.Final(final.answer, final.source) if final else None,
            )
            entry = history.entry(project, item, options.group)
            if final:
                entry.labels = kind.labels_in(final.answer)
                contents.by_final.update(entry.labels)
                contents.sources[_source(project, final, record.annotations, unmerged[item.pk])] += 1
            else:
                entry.is_disputed = True
                entry.labels = _count_votes([kind.labels_in(each.answer) for each in record.annotations], contents)
            splitter.add(entry, record)
            contents.columns.see(record.meta)
            contents.items_by_readings[len(record.annotations)] += 1
            contents.annotators.update(each.annotator for each in record.annotations)
            contents.has_mentions |= bool(item.mention)
            contents.withheld += item.pk in withheld
            contents.ungrouped += bool(options.group and not entry.groups)
    return contents


def _why_left_out(item: Item, final: native.Final | None, *, has_votes: bool) -> str:
    if not item.text:
        return NO_TEXT
    if item.state == Item.State.DISCARDED:
        return DISCARDED
    if final:
        return SET_APART if final.set_apart else ""
    return "" if has_votes else UNSETTLED


def _source(
    project: Project, final: native.Final, readings: Sequence[native.Annotation], unmerged: Sequence[native.Answer]
) -> str:
    """How the final came about, judged by the released readings and not only by its stored source."""
    stored = final.source
    if stored not in (Final.Source.UNANIMOUS, Final.Source.SINGLE):
        return stored
    if len(readings) < 2:
        return Final.Source.SINGLE if readings and stored == Final.Source.SINGLE else Final.Source.IMPORTED
    if not all_agree([final.answer, *(each.answer for each in readings)], project):
        return REWORKED
    # Not `all_agree`, which would read the merged labels under their new name.
    return stored if all(project.question.kind.agree(unmerged[0], each) for each in unmerged) else MERGED


def _count_votes(votes: Sequence[Sequence[str]], contents: Contents) -> list[str]:
    """Return the labels that more than half of the readers gave."""
    given = Counter(label for labels in votes for label in labels)
    majority = [label for label, times in given.items() if 2 * times > len(votes)]
    contents.disputed += 1
    contents.by_majority.update(majority)
    contents.no_majority += not majority
    for label, times in given.items():
        contents.by_votes[label] += times / len(votes)
    return majority


def _readings(
    ids: Sequence[int], pseudonyms: Mapping[int, str], merges: Merges
) -> tuple[dict[int, list[native.Annotation]], dict[int, list[native.Answer]]]:
    """By item, the readings, and their answers as they were before any merge of labels."""
    readings = defaultdict[int, list[native.Annotation]](list)
    unmerged, originals = defaultdict[int, list[native.Answer]](list), merges.originals(items=ids)
    rows = Annotation.objects.blind().filter(item__in=ids).exclude(purpose=Purpose.GOLD)
    for pk, item, person, answer, prelabel, purpose in rows.values_list(
        "pk", "item", "annotator", "answer", "prelabel", "purpose"
    ):
        readings[item].append(native.Annotation(pseudonyms[person], answer, prelabel=prelabel, purpose=purpose))
        unmerged[item].append(originals.get(pk, answer))
    # The order in which people answered would be a clue to who they are.
    for annotations in readings.values():
        annotations.sort(key=lambda each: each.annotator)
    return readings, unmerged


def _note_first_answers(items: Sequence[Item], first: dict[bytes, float]) -> None:
    """Note the earliest time at which each text can have had a final, since the present one may replace another."""
    texts = {item.pk: item.text for item in items}
    rows = (model.objects.filter(item__in=texts).values_list("item", "at") for model in (Final, Annotation))
    # What a ruling replaced may have been imported at any time before.
    rulings = Ruling.objects.filter(item__in=texts).values_list("item", "at", "replaced")
    for item, at in chain(*rows, ((item, None if replaced else at) for item, at, replaced in rulings)):
        moment, text = at.timestamp() if at else 0, text_digest(texts[item])
        first[text] = min(moment, first.get(text, moment))
