"""The methods paragraph. Every figure is counted from rows, and a step that nobody took is not mentioned."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from django.db.models import Count, Exists, OuterRef, Q

from apps.adjudication.rules.queries import finals_by_rule, in_force
from apps.adjudication.rules.voting import DEFINITIONS, DEFINITIONS_FOR_SETS
from apps.adjudication.soft_labels import Posteriors
from apps.agreement.scoring import scoring_of
from apps.analysis import provenance
from apps.annotation import prelabels
from apps.annotation.models import Annotation, Lease, Purpose, Rework, Round
from apps.core.wording import counted, joined, percent
from apps.corpus.models import Final, Item
from apps.corpus.queries import answering
from apps.people.models import User
from apps.projects.models import GuidelinesRevision, Project
from apps.prompts.models import FrozenPrompt
from apps.questions.models import Question, Scale
from apps.releases.collecting import DISCARDED, MERGED, NO_TEXT, REWORKED, SET_APART, UNSETTLED, Contents, readings_of
from apps.releases.findings import Findings
from apps.releases.options import ReleaseOptions
from apps.releases.prose import interval, varies, were
from apps.releases.split_notes import SplitNotes
from apps.taggers import sources as taggers

_RULES: dict[str, str] = {
    Final.Source.MAJORITY: "the majority rule",
    Final.Source.MEDIAN: "the median rule",
    Final.Source.DAWID_SKENE: "the Dawid-Skene rule",
}
SOURCES: dict[str, str] = {
    Final.Source.UNANIMOUS: "agreed on by all their readers",
    MERGED: "unanimous only once labels had been merged",
    REWORKED: "unanimous only after work had been sent back",
    Final.Source.ADJUDICATED: "settled by an adjudicator",
    **{rule: f"settled by {name}" for rule, name in _RULES.items()},
    Final.Source.SINGLE: "taken from a single reading",
    Final.Source.IMPORTED: "imported with the data",
}
LEFT_OUT = {
    SET_APART: "set apart as unusable",
    DISCARDED: "discarded",
    UNSETTLED: "still to be read",
    NO_TEXT: "without a text",
}
_LABELS_NAMED = _TAGGERS_NAMED = 12
_UNCALIBRATED = "The posteriors are plain maximum-likelihood estimates, and are not calibrated probabilities."
_OVERCONFIDENT = "Annotators gave few readings each, so the posteriors{} are overconfident: prefer the vote shares."


def paragraph(
    project: Project, options: ReleaseOptions, contents: Contents, splits: SplitNotes, findings: Sequence[Findings]
) -> str:
    """Plain text. The work is counted over the whole project, and the finals over the release."""
    sentences = [*_task(project, options, contents), *_readings(project), *_models(project)]
    sentences += [*_training(project), *_checks(project)]
    for found in findings:
        if project.has_several_questions:
            question = found.question
            sentences += [f"The question “{question.key}” took {what_is_asked(question)}.", *found.who_was_asked()]
        sentences += [*_merges(found), *agreement_sentences(found, settling(contents)), *found.of_the_readers()]
    sentences += [
        *_finals(contents),
        *_rules(project, contents),
        *_soft_labels(findings),
        *_left_out(contents),
        *splits.for_the_methods(),
    ]
    return " ".join(" ".join(sentences).split())


def settling(contents: Contents) -> str:
    """What came after the readings. It is not called adjudication where a rule had a part in it."""
    return "any dispute was settled" if any(contents.sources[rule] for rule in Final.RULES) else "adjudication"


def what_is_asked(question: Question) -> str:
    labels, kind = [label.name for label in question.label_list if not label.set_apart], question.kind
    named = f" ({', '.join(labels)})" if len(labels) <= _LABELS_NAMED else ""
    if not kind.makes_disputes:
        return "free text"
    if kind.marks_text:
        task = f"its {kind.noun}s marked with types"
        task = f"{kind.noun}s marked with types" if question.project.has_several_questions else task
    else:
        task = f"one {kind.noun}" if kind.is_single else f"any number of {kind.noun}s"
    return task + (f" from a set of {len(labels):,}{named}" if kind.has_labels else "")


def _task(project: Project, options: ReleaseOptions, contents: Contents) -> Iterator[str]:
    items = counted(contents.items, "name mention" if "mention" in contents.keys else "text")
    holds, is_several = f"Release {options.name} of “{project.name}” holds {items}", project.has_several_questions
    task = "" if is_several else f", each with {what_is_asked(project.question)}"
    if not contents.disputed:
        yield f"{holds}{task}."
    elif not contents.finals:
        yield f"{holds}, all in dispute, with the readers’ answers and no final."
        if not is_several:
            yield f"A reader gave each text {what_is_asked(project.question)}."
    else:
        yield (
            f"{holds}: {contents.finals:,} settled{task}, and {contents.disputed:,} in dispute, with the readers’ "
            "answers and no final."
        )
    if is_several:
        keys = joined(f"“{question.key}”" for question in project.question_list)
        yield f"The study had {len(project.question_list):,} questions: {keys}."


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
    was_served = Q(served_at__lte=OuterRef("at")) | Q(is_retest=True)  # a retest moves the lease's time
    served = Lease.objects.filter(was_served, item=OuterRef("item"), annotator=OuterRef("annotator"))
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


def _models(project: Project) -> Iterator[str]:
    """Whose suggestions were on screen, and each language model that answered, shown or not."""
    shown = Counter[str]()
    stored = readings_of(project).filter(prelabel__isnull=False).values_list("prelabel", flat=True)
    for prelabel in filter(None, stored.iterator()):
        origins = (prelabels.origin_of(prelabel, each) for each in project.question_list if each.key in prelabel)
        shown.update({each.get("tagger") or "an unnamed tagger" for each in origins})
    if len(shown) == 1:
        yield f"The suggestions came from {next(iter(shown))}."
    elif shown:
        named = (f"{name} ({counted(count, 'reading')})" for name, count in shown.most_common(_TAGGERS_NAMED))
        others = [counted(len(shown) - _TAGGERS_NAMED, "other")] if len(shown) > _TAGGERS_NAMED else []
        yield f"The suggestions came from {joined([*named, *others])}."
    frozen = set(FrozenPrompt.objects.filter(project=project).values_list("version", flat=True))
    answered = (source for question in project.question_list if frozen for source in taggers.of_question(question))
    if prompted := [source for source in answered if source.version and source.version.pk in frozen]:
        yield from map(provenance.describe, prompted)
        yield "No language model’s answer is counted as a reading."
    if project.sample_size:
        yield (
            f"The project was set to serve first, with no suggestion, a random sample of "
            f"{counted(project.sample_size, 'item')}."
        )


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
        checked = f"Annotators were also checked {counted(gold, 'time')} on gold items"
        if project.sample_size:
            checked = f"Annotators also gave {counted(gold, 'answer')} on closed items, as gold or for the sample"
        yield f"{checked}; those answers count neither as readings nor towards agreement."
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


def _merges(found: Findings) -> Iterator[str]:
    scoring = scoring_of(found.question)
    for merge in found.merges:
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


def agreement_sentences(found: Findings, settling: str) -> Iterator[str]:
    project, summary = found.project, found.agreement
    if not found.question.kind.makes_disputes:
        yield "Agreement is not measured on free text."
        return
    per_item = readings_of(project).filter(answering(project)).values("item").annotate(n=Count("pk"))
    if not summary.items and per_item.filter(n__gt=1).exists():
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
            f"Agreement before {settling}{' and after merging' if found.merges else ''}, on "
            f"{counted(summary.items, 'item')} with two or more readings{intervals}, was: {'; '.join(figures)}."
        )
        if not has_intervals:
            yield "These figures have no intervals, since every resample of the items gives the same."
        question, alpha = project.question, summary.measures.get("alpha")
        if question.scale != Scale.NOMINAL and question.kind.is_single and alpha and alpha.ci:
            yield f"Alpha treats the {question.kind.noun}s as an {question.scale} scale."
        if distance := scoring_of(question).distance:
            yield f"Alpha uses {distance}."
        yield summary.kappa_note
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
    if sources:
        yield f"Of the finals, {joined(f'{count:,} {were(count)} {how}' for count, how in sources)}."


def _rules(project: Project, contents: Contents) -> Iterator[str]:
    """What each rule did. One that was applied elsewhere may have been defined otherwise."""
    for rule in (each for each in Final.RULES if contents.sources[each]):
        applied = in_force(project).filter(number__in=finals_by_rule(project).filter(source=rule).values("settlement"))
        if Final.objects.filter(project=project, source=rule, settlement=None).exists():
            yield f"{'Some finals' if applied else 'The finals'} of {_RULES[rule]} were imported as such."
        if applied:
            keys = {key for each in applied for key, used in each.questions.items() if used == rule}
            yield f"No person chose the finals of {_RULES[rule]}, which took {_definition(project, rule, keys)}."
        own = (each for each in applied if each.rule == rule)
        instead = {(key, used) for each in own for key, used in each.questions.items() if used != rule}
        for key, used in sorted(instead):
            taken = _definition(project, used, {key})
            yield f"It does not fit “{key}”, where {_RULES[used]} stood in and took {taken}."


def _definition(project: Project, rule: str, keys: set[str]) -> str:
    """Of the rule as it was applied to these questions."""
    sets = [each.key for each in project.question_list if each.key in keys and not each.kind.is_single]
    if not sets:
        return DEFINITIONS[rule]
    if len(sets) == len(keys):
        return DEFINITIONS_FOR_SETS[rule]
    return f"{DEFINITIONS[rule]} and, for {joined(f'“{key}”' for key in sets)}, {DEFINITIONS_FOR_SETS[rule]}"


def soft_label_sentences(model: Posteriors) -> Iterator[str]:
    if model.reason:
        yield f"Its soft labels are the vote shares, with no posteriors. {model.reason}"
        return
    yield (
        "Its soft labels are the vote shares, and the posteriors of a Dawid-Skene model"
        f"{'' if model.question.kind.is_single else ' for each label'}, fitted to the project’s "
        f"{counted(model.readings, 'blind reading')} by {counted(model.readers, 'annotator')}, in all splits."
    )
    yield _UNCALIBRATED
    if model.is_thin:
        yield _OVERCONFIDENT.format("")


def _soft_labels(findings: Sequence[Findings]) -> Iterator[str]:
    models = [each.posteriors for each in findings if each.posteriors and each.tally.readings]
    fitted = [each for each in models if not each.reason]

    def of(some: Sequence[Posteriors]) -> str:
        keys = joined(f"“{each.question.key}”" for each in some)
        return f" for {keys}" if findings[0].project.has_several_questions else ""

    if models:
        posteriors = f", and Dawid-Skene posteriors{of(fitted)}" if fitted else ""
        yield f"As soft labels, the items that were read have their vote shares{of(models)}{posteriors}."
    if fitted:
        yield _UNCALIBRATED
    if thin := [each for each in fitted if each.is_thin]:
        yield _OVERCONFIDENT.format(of(thin))


def _left_out(contents: Contents) -> Iterator[str]:
    if keys := contents.free_text.left_out:
        yield f"The free-text answers to {joined(f'“{key}”' for key in keys)} are not released."
    if left_out := left_out_in_words(contents.left_out):
        yield f"The release leaves out {left_out}."
    if contents.withheld:
        yield f"The text of {counted(contents.withheld, 'sampled post')} is withheld to protect the authors."
