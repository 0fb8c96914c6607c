"""The methods paragraph. Every figure is counted from rows, and a step that nobody took is not mentioned."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from django.db.models import Count, Exists, OuterRef

from apps.agreement.measures.summary import Summary
from apps.agreement.scoring import scoring_of
from apps.annotation.models import Annotation, Lease, Purpose, Rework, Round
from apps.core.wording import counted, joined, percent
from apps.corpus.models import Final, Item
from apps.people.models import User
from apps.projects.models import GuidelinesRevision, Project
from apps.questions.models import Scale
from apps.releases.collecting import DISCARDED, MERGED, NO_TEXT, REWORKED, SET_APART, UNSETTLED, Contents, readings_of
from apps.releases.merges import Merge
from apps.releases.options import ReleaseOptions
from apps.releases.prose import interval, varies, were
from apps.releases.split_notes import SplitNotes

SOURCES: dict[str, str] = {
    Final.Source.UNANIMOUS: "agreed on by all their readers",
    MERGED: "unanimous only once labels had been merged",
    REWORKED: "unanimous only after work had been sent back",
    Final.Source.ADJUDICATED: "settled by an adjudicator",
    Final.Source.SINGLE: "taken from a single reading",
    Final.Source.IMPORTED: "imported with the data",
}
LEFT_OUT = {
    SET_APART: "set apart as unusable",
    DISCARDED: "discarded",
    UNSETTLED: "still to be read",
    NO_TEXT: "without a text",
}
_LABELS_NAMED = 12


def paragraph(
    project: Project,
    options: ReleaseOptions,
    contents: Contents,
    splits: SplitNotes,
    agreement: Summary,
    merges: Sequence[Merge],
) -> str:
    """Plain text. The work is counted over the whole project, and the finals over the release."""
    sentences = [
        *_task(project, options, contents),
        *_readings(project),
        *_training(project),
        *_checks(project),
        *_merges(project, merges),
        *agreement_sentences(project, agreement, is_merged=bool(merges)),
        *_finals(contents),
        *splits.for_the_methods(),
    ]
    return " ".join(" ".join(sentences).split())


def _task(project: Project, options: ReleaseOptions, contents: Contents) -> Iterator[str]:
    labels = [label.name for label in project.question.label_list if not label.set_apart]
    named = f" ({', '.join(labels)})" if len(labels) <= _LABELS_NAMED else ""
    items = counted(contents.items, "name mention" if contents.has_mentions else "text")
    kind = project.question.kind
    if kind.marks_text:
        task = f"its {kind.noun}s marked with types"
    else:
        task = f"one {kind.noun}" if kind.is_single else f"any number of {kind.noun}s"
    if kind.has_labels:
        task += f" from a set of {len(labels):,}{named}"
    holds = f"Release {options.name} of “{project.name}” holds {items}"
    if not contents.disputed:
        yield f"{holds}, each with {task}."
        return
    yield (
        f"{holds}: {contents.finals:,} settled, each with {task}, and {contents.disputed:,} in dispute, with the "
        "readers’ answers and no final."
    )


def _readings(project: Project) -> Iterator[str]:
    readings = readings_of(project)
    if not (total := readings.count()):
        yield "No annotator’s readings are on record."
        return
    people = readings.values("annotator").distinct()
    per_item = readings.values("item").annotate(readers=Count("pk"))
    items, several = per_item.count(), per_item.filter(readers__gt=1).count()
    yield (
        f"In the project as a whole, {counted(people.count(), 'annotator')} gave {counted(total, 'reading')} of "
        f"{counted(items, 'item')}, of which {several:,} {were(several)} read by two or more."
    )
    # An imported answer has no lease, or a later one from being sent back.
    served = Lease.objects.filter(item=OuterRef("item"), annotator=OuterRef("annotator"), served_at__lte=OuterRef("at"))
    imported = readings.exclude(Exists(served)).count()
    if not imported and people.count() == 1:
        yield "The work was done in Doubleread."
    elif not imported:
        yield "They worked in Doubleread, without seeing one another’s answers."
    else:
        strangers = people.filter(annotator__kind=User.Kind.PLACEHOLDER).count()
        how_many = "All readings were" if imported == total else f"Of the readings, {imported:,} {were(imported)}"
        known = f", and {counted(strangers, 'annotator is,annotators are')} known only from them" if strangers else ""
        yield f"{how_many} imported from files{known}; whether imported readings were independent is not recorded."
        if others := total - imported:
            yield f"The other {others:,} {were(others)} given in Doubleread, without seeing others’ answers."
    if assisted := readings.filter(prelabel__isnull=False).count():
        yield f"A model’s suggestion was on screen for {counted(assisted, 'reading')} ({percent(assisted / total)})."
    else:
        yield "No reading is recorded as made with a model’s suggestion on screen."
    if project.serves_uncertain:
        yield (
            "At the time of release, the items that a model was least sure of were served first, apart from a random "
            f"share of {project.random_percent}%."
        )
    elif project.has_served_uncertain:
        yield "For a time, the project was set to serve first the items that a model was least sure of."


def _training(project: Project) -> Iterator[str]:
    rounds = Item.objects.filter(project=project, round__isnull=False)
    sizes = Counter(dict(rounds.values_list("round").annotate(Count("pk"))))
    # A round that nobody answered in has trained nobody.
    answered = readings_of(project).filter(purpose=Purpose.CALIBRATION).values("item__round")
    held = list(Round.objects.filter(project=project, number__in=answered).order_by("number"))
    if ended := [each for each in held if not each.is_open]:
        noun = "item" if [sizes[each.number] for each in ended] == [1] else "items"
        yield (
            f"Annotators were trained in {counted(len(ended), 'calibration round')} of "
            f"{joined(f'{sizes[each.number]:,}' for each in ended)} {noun}, whose answers "
            "the agreement figures leave out."
        )
        if imported := sum(each.started_at is None for each in ended):
            yield f"The record of {counted(imported, 'round')} comes from an imported file."
    if len(ended) < len(held):
        size = counted(sizes[held[-1].number], "item")
        yield f"A calibration round of {size} was still open; the agreement figures leave out its answers."
    if (revisions := GuidelinesRevision.objects.filter(project=project).count()) > 1:
        yield f"The guidelines went through {revisions:,} revisions."


def _checks(project: Project) -> Iterator[str]:
    blind = Annotation.objects.blind().filter(project=project)
    if gold := blind.filter(purpose=Purpose.GOLD).count():
        yield (
            f"Annotators were also checked {counted(gold, 'time')} on gold items; those answers count neither as "
            "readings nor towards agreement."
        )
    if third := blind.filter(purpose=Purpose.THIRD).values("item").distinct().count():
        yield (
            f"Where the first readers disagreed, {counted(third, 'item')} had one more reading, which the agreement "
            "figures leave out."
        )
    if sent_back := Rework.objects.filter(project=project).count():
        yield (
            f"Work was sent back to its annotator {counted(sent_back, 'time')}; the released readings and the "
            "agreement figures keep the answer given before."
        )


def _merges(project: Project, merges: Sequence[Merge]) -> Iterator[str]:
    scoring = scoring_of(project.question)
    for merge in merges:
        merged = f"The label “{merge.label}” was merged into “{merge.into}”"
        title, estimate = scoring.titles[scoring.headline], merge.before.measures[scoring.headline]
        if estimate.value is not None and estimate.ci:
            figure = f"{estimate.value:.2f} ({interval(estimate.ci)})"
            yield f"{merged}; before that, {title} was {figure} on {counted(merge.before.items, 'item')}."
        elif merge.before.items:
            yield f"{merged}; before that, {title} was undefined: {_uncapitalised(str(estimate.reason))}"
        else:
            yield f"{merged} before there were readings to compare."


def _uncapitalised(sentence: str) -> str:
    return sentence[0].lower() + sentence[1:]


def agreement_sentences(project: Project, summary: Summary, *, is_merged: bool) -> Iterator[str]:
    if not summary.items and readings_of(project).values("item").annotate(n=Count("pk")).filter(n__gt=1).exists():
        yield "Agreement is undefined: no item has two readings that count towards it."
        return
    figures, undefined, titled = [], dict[str, list[str]](), scoring_of(project.question).titles
    has_intervals = any((ci := summary.measures[name].ci) and varies(ci) for name in titled)
    for name, title in titled.items():
        estimate = summary.measures[name]
        if estimate.value is not None and estimate.ci:
            figures.append(f"{title} {estimate.value:.2f}" + (f" ({interval(estimate.ci)})" if has_intervals else ""))
        else:
            undefined.setdefault(str(estimate.reason), []).append(title)
    if figures:
        intervals = " and with 95% bootstrap intervals" if has_intervals else ""
        yield (
            f"Agreement before adjudication{' and after merging' if is_merged else ''}, on "
            f"{counted(summary.items, 'item')} with two or more readings{intervals}, was: {'; '.join(figures)}."
        )
        if not has_intervals:
            yield "These figures have no intervals, since every resample of the items gives the same."
        question, alpha = project.question, summary.measures.get("alpha")
        if question.scale != Scale.NOMINAL and question.kind.is_single and alpha and alpha.ci:
            yield f"Alpha treats the {question.kind.noun}s as an {question.scale} scale."
    for reason, titles in undefined.items():
        what = joined(titles) if figures or len(undefined) > 1 else "Agreement"
        verb = "are" if len(titles) > 1 and what != "Agreement" else "is"
        yield f"{what} {verb} undefined: {_uncapitalised(reason)}"


def causes(contents: Contents) -> dict[str, str]:
    """Of leaving items out. A missing text is listed only where there is one, since few projects can have any."""
    return {cause: why for cause, why in LEFT_OUT.items() if cause != NO_TEXT or contents.left_out[cause]}


def left_out_in_words(counts: Mapping[str, int], *, has_disputes: bool = True) -> str:
    """Releases of Doubleread 0.1 hold no disputes, and count them among the unsettled items."""
    listed = LEFT_OUT if has_disputes else LEFT_OUT | {UNSETTLED: "not yet settled"}
    return joined(f"{counted(counts[cause], 'item')} {why}" for cause, why in listed.items() if counts.get(cause))


def _finals(contents: Contents) -> Iterator[str]:
    sources = [(contents.sources[source], how) for source, how in SOURCES.items() if contents.sources[source]]
    yield f"Of the finals, {joined(f'{count:,} {were(count)} {how}' for count, how in sources)}."
    if left_out := left_out_in_words(contents.left_out):
        yield f"The release leaves out {left_out}."
    if contents.withheld:
        yield f"The text of {counted(contents.withheld, 'sampled post')} is withheld to protect the authors."
