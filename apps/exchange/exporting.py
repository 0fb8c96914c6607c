"""Writes the chosen items in a format, and counts what the format loses."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from apps.annotation.models import Annotation, Purpose, Retest
from apps.audit import services as audit
from apps.core.errors import Refused
from apps.core.wording import joined
from apps.corpus.models import Final, Item
from apps.corpus.queries import answering, set_apart_finals
from apps.exchange import raters, shaping
from apps.exchange.access import require_items
from apps.exchange.records import stream_records
from apps.exchange.selection import EVERYTHING, Selection, annotator_names, selected
from apps.exchange.soft_labels import SoftLabels, has_soft_labels
from apps.formats import conll, huggingface, label_studio, registry
from apps.formats.conll.tags import SCHEMES
from apps.formats.label_studio.config import labelling_config
from apps.formats.records import FormatError, Layout, Record, tally
from apps.labels import progress
from apps.people.models import User
from apps.projects.models import Project
from apps.questions.answers import native_key
from apps.taggers.models import Prediction

TAGGED = (conll.FORMAT.name, huggingface.FORMAT.name)  # the formats that write spans as a tag per token
HOLD_SOFT_LABELS = _NEED_NO_TEXT = ("jsonl", "csv", "xlsx", "parquet")
HOLD_TRAITS = _HOLD_PURPOSES = ("jsonl", "parquet")
_BUFFER_BYTES = 1 << 18


def export(
    *,
    actor: User,
    project: Project,
    format: str,
    finals_only: bool,
    notes: Counter[str],
    scheme: str | None = None,
    tokens_only: bool = False,
    selection: Selection = EVERYTHING,
    soft_labels: bool = False,
    traits: Sequence[str] = (),
    is_dry_run: bool = False,
) -> Iterator[bytes]:
    """Stream a file. Once it has ended, `notes` counts what was left out.

    With a question in focus, the file is that of a project with only that question.
    A dry run is not logged, and does not count as the actor's having seen the answers.
    """
    require_items(actor, project)
    traits = tuple(dict.fromkeys(traits))
    asked = _in_the_file(project)
    _check_format(asked, format, scheme, tokens_only)
    if traits:
        _check_traits(project, traits, format, finals_only, selection)
    items = _chosen_items(project, selection, finals_only)
    soft = _soft_labels(asked, format, notes) if soft_labels else None
    records = stream_records(
        project, items, finals_only, notes, seen_by=None if is_dry_run else actor, soft_labels=soft
    )
    layout = replace(_layout(asked, items, format, finals_only, soft), traits=traits)
    layout = replace(layout, scheme=scheme or SCHEMES[0], tokens_only=tokens_only)
    if traits:
        people = _raters(project, items)
        shared = raters.shareable(project, people, traits)
        tally(notes, "raters written without traits, since theirs are too rare", len(people) - len(shared))
        records = _under_pseudonyms(records, project, people, shared, notes)
    records = _shaped(records, project, format, notes)
    if format not in _HOLD_PURPOSES:
        records = _as_plain_readings(records, notes)
    if format not in _NEED_NO_TEXT:
        records = _with_texts(records, notes)
    try:
        content = registry.write(records, format=format, layout=layout, notes=notes)
    except FormatError as error:
        raise Refused(str(error)) from error
    if not is_dry_run:
        is_filtered = selection != EVERYTHING
        audit.record(actor, project, "items.exported", format=format, finals_only=finals_only, filtered=is_filtered)
        if traits:
            raters.record_sharing(actor, project, traits, len(shared), "an export")
    return _buffered(content)


def label_studio_config(*, actor: User, project: Project) -> str:
    """The labelling config that fits the project's Label Studio export."""
    require_items(actor, project)
    asked, format = _in_the_file(project), label_studio.FORMAT
    if not format.fits(native_key(asked)):
        raise Refused(f"{format.title} has no control for a {asked.question.kind.noun}.")
    return labelling_config(_layout(asked, Item.objects.none(), format.name, finals_only=True))


def _in_the_file(project: Project) -> Project:
    return shaping.with_only(project, [project.focus.key]) if project.focus else project


def _buffered(content: Iterator[bytes]) -> Iterator[bytes]:
    """A server spends as long on sending one line as on sending a thousand."""
    buffer = bytearray()
    for part in content:
        buffer += part
        if len(buffer) >= _BUFFER_BYTES:
            yield bytes(buffer)
            buffer.clear()
    if buffer:
        yield bytes(buffer)


def losses(**options: Any) -> Counter[str]:
    """What an `export` with these options would leave out or change."""
    notes = Counter[str]()
    for _ in export(**options, notes=notes, is_dry_run=True):
        pass
    return +notes


def _chosen_items(project: Project, selection: Selection, finals_only: bool) -> QuerySet[Item]:
    items = selected(project, selection)
    if finals_only and answering(project):
        items = items.filter(Exists(Final.objects.filter(answering(project), item=OuterRef("pk"))))
    return items.filter(state=Item.State.FINAL) if finals_only else items


def count_items(project: Project, selection: Selection, finals_only: bool) -> int:
    """How many items such an export holds."""
    progress.check_finished(project)
    items = _chosen_items(project, selection, finals_only)
    return (items.exclude(pk__in=set_apart_finals(project).values("pk")) if finals_only else items).count()


def _check_format(asked: Project, format: str, scheme: str | None, tokens_only: bool) -> None:
    if scheme and format not in TAGGED:
        raise Refused(f"--scheme belongs to --format {' or '.join(TAGGED)}, not to {format}.")
    if tokens_only and format != conll.FORMAT.name:
        raise Refused(f"--tokens-only belongs to --format conll, not to {format}.")
    if scheme not in (None, *SCHEMES):
        raise Refused(f"“{scheme}” is not a tag scheme. Choose from {', '.join(SCHEMES)}.")
    chosen = registry.WRITABLE.get(format)
    if chosen and not chosen.fits(native_key(asked)):
        fitting = [each.key for each in asked.question_list if chosen.fits(each.kind_name)]
        if fitting:
            raise Refused(
                f"{chosen.title} holds the answers to one question. Choose {joined(fitting, 'or')} with --question."
            )


def _check_traits(
    project: Project, traits: Sequence[str], format: str, finals_only: bool, selection: Selection
) -> None:
    raters.check_traits(project, traits)
    if format not in HOLD_TRAITS:
        raise Refused(f"Traits stand beside each annotation, which only {joined(HOLD_TRAITS)} allow, and not {format}.")
    if finals_only:
        raise Refused("Traits stand beside each annotation, and an export of only the finals has none.")
    if selection.annotator:
        raise Refused("An export of one person’s items would show which traits are theirs. Leave out that filter.")


def _soft_labels(asked: Project, format: str, notes: Counter[str]) -> SoftLabels:
    if format not in HOLD_SOFT_LABELS:
        raise Refused(f"Soft labels are written in {joined(HOLD_SOFT_LABELS)}, and not in {format}.")
    if not has_soft_labels(asked):
        raise Refused(
            "Soft labels need a question that is answered with one label or several, and this export has none."
        )
    soft = SoftLabels(asked, Annotation.objects.counted())
    for key, model in soft.models.items():
        of_question = f" of “{key}”" if asked.has_several_questions else ""
        if model.is_thin:
            about = "that are few for each reader, so their posteriors are overconfident (prefer the vote shares)"
            tally(notes, f"readings{of_question} {about}", model.readings)
        if model.reason:
            tally(
                notes, f"readings{of_question} that give vote shares and no posteriors ({model.reason})", model.readings
            )
    return soft


def _layout(
    asked: Project, items: QuerySet[Item], format: str, finals_only: bool, soft: SoftLabels | None = None
) -> Layout:
    key, everything = native_key(asked), Item.objects.filter(project=asked)
    questions = tuple(shaping.written(each, soft.fields(each.key) if soft else ()) for each in asked.question_list)
    only = None if key == "answers" else questions[0]
    has_columns = format != "jsonl"  # finding out what the items have takes a look at each
    return Layout(
        answer_key=key,
        shape=only.shape if only else None,
        questions=questions,
        has_mentions=has_columns and everything.filter(mention_start__isnull=False).exists(),
        has_parts=has_columns and everything.filter(parts__isnull=False).exists(),
        has_retests=has_columns and Retest.objects.filter(project=asked).exists(),
        has_prediction_details=has_columns and not finals_only and _has_prediction_details(asked),
        annotators=() if finals_only else tuple(annotator_names(asked)),
        meta_keys=tuple(asked.meta_keys),
        all_meta=items.values_list("meta", flat=True).iterator() if asked.meta_keys else (),
        labels=only.labels if only else (),
    )


def _has_prediction_details(project: Project) -> bool:
    is_given = Q(probabilities__isnull=False) | Q(rationale__isnull=False)
    return Prediction.objects.filter(is_given, question__in=project.question_list).exists()


def _shaped(records: Iterator[Record], project: Project, format: str, notes: Counter[str]) -> Iterator[Record]:
    asked = _in_the_file(project)
    others = {each.key for each in project.question_list} - {each.key for each in asked.question_list}
    may_lack = others or (native_key(asked) != "answers" and format != "jsonl" and not asked.question.is_required)
    if not may_lack and shaping.is_stored_as_native(asked):
        return records

    def shaped() -> Iterator[Record]:
        for record in records:
            if others:
                tally(notes, "answers to other questions left out", shaping.leave_out(record, others))
            if may_lack:
                shaping.drop_unanswered(record, notes)
            yield shaping.to_native(record, asked)

    return shaped()


def _raters(project: Project, items: QuerySet[Item]) -> dict[int, str]:
    """The usernames of those who have an answer in the file, by their ids."""
    rows = Annotation.objects.filter(answering(project), project=project, is_current=True, item__in=items.values("pk"))
    return dict(rows.values_list("annotator", "annotator__username").distinct())


def _under_pseudonyms(
    records: Iterator[Record], project: Project, people: dict[int, str], shared: dict[int, Any], notes: Counter[str]
) -> Iterator[Record]:
    """Traits never stand beside a name, nor beside the times and words by which a rater could be recognised."""
    names, free_text = raters.pseudonyms(people.values()), shaping.free_text_keys(project)
    traits = {names[people[person]]: own for person, own in shared.items()}
    tally(notes, "raters written under pseudonyms and without times, because of the traits", len(people))
    for record in records:
        remarks = (
            len(record.comments) + bool(record.adjudication) + sum(len(each.sent_back) for each in record.annotations)
        )
        remarks += shaping.leave_out(record, free_text) if free_text else 0
        tally(notes, "comments, rulings and free-text answers left out, because of the traits", remarks)
        renamed = (raters.under_pseudonym(each, names[each.annotator]) for each in record.annotations)
        record.annotations = sorted(renamed, key=lambda each: each.annotator)
        record.comments, record.adjudication, record.traits = [], None, traits
        yield record


def _with_texts(records: Iterator[Record], notes: Counter[str]) -> Iterator[Record]:
    for record in records:
        if record.text:
            yield record
        else:
            notes["items left out, having no text"] += 1


def _as_plain_readings(records: Iterator[Record], notes: Counter[str]) -> Iterator[Record]:
    """For formats that cannot hold an annotation's purpose. There a gold check would look like a reading."""
    for record in records:
        if record.annotations:
            readings = [each for each in record.annotations if each.purpose != Purpose.GOLD]
            notes["gold checks left out"] += len(record.annotations) - len(readings)
            notes["calibration, third and reworked answers written as plain readings"] += sum(
                each.purpose != Purpose.READING or each.blind is not None for each in readings
            )
            record.annotations = readings
        yield record
