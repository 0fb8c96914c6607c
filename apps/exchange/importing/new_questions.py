"""The questions that a file's answers imply, for a project that has none yet."""

import copy
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from django.db import transaction

from apps.core.errors import Refused
from apps.core.numbers import as_number
from apps.core.wording import joined
from apps.exchange.importing.cleaning import answered_parts
from apps.exchange.importing.options import ImportOptions
from apps.exchange.importing.spellings import FileLabels
from apps.exchange.importing.spool import ROWS_PER_REPORT
from apps.exchange.models import ImportedChunk
from apps.formats.format import Misfit
from apps.formats.mapping.choices import Role
from apps.formats.mapping.indicators import labels_of
from apps.formats.mapping.proposal import Proposal
from apps.formats.questions import is_prose
from apps.formats.records import ANSWER_KEYS, ANSWERS, BadRow, FormatError, Prediction, Record
from apps.jobs.running import Progress, Run
from apps.people.models import User
from apps.projects.models import Project
from apps.questionnaire.services import save_questions
from apps.questions.models import RESERVED_KEYS, Question, Scale
from apps.questions.spec import MAX_KEY, MAX_PROMPT, MAX_QUESTIONS, Entry, check_questions, entry_of
from apps.questions.usual_scales import likely_order

_MOST_VALUES = 5000  # distinct ones that are kept for each question
_READINGS_COMPARED = 20_000  # for conditions
_RARE = 0.05
_LEAST_MISSED = 20  # answers that a question would have had by chance, before their absence shows a condition
_KINDS = {"label": "one label", "labels": "several labels", "spans": "spans", "text": "free text"}
Reading = dict[str, str | bool]  # by name: the one label given, or else whether there is any value


@dataclass
class _Values:
    """What a file gives under one name."""

    kind: str = ""  # where the file says it
    strings: Counter[str] = field(default_factory=Counter)
    listed: Counter[str] = field(default_factory=Counter)  # labels in lists and on spans
    shapes: Counter[str] = field(default_factory=Counter)

    def add(self, value: Any, record: Record) -> None:
        if isinstance(value, list) and any(isinstance(each, dict) for each in value):
            self.shapes["spans"] += 1
            labels = [each.get("label") for each in value if isinstance(each, dict)]
        elif isinstance(value, list):
            ids = [part["id"] for part in record.parts or ()]
            is_ranking = len(value) > 1 and all(each in ids for each in value)
            self.shapes["ranking" if is_ranking else "labels" if value else "empty"] += 1
            labels = value
        else:
            self.shapes["label"] += 1
            _count(self.strings, [value])
            return
        _count(self.listed, labels)

    @property
    def likely_kind(self) -> str:
        if self.kind:
            return self.kind
        for kind in ("spans", "labels", "ranking"):
            if self.shapes[kind]:
                return kind
        return "text" if is_prose(self.strings) else "label" if self.strings else "labels"


Survey = tuple[dict[str, _Values], list[Reading]]
Read = Callable[[Project], Iterable[Record | BadRow]]  # a file's rows, as they are read for that project


def _count(counts: Counter[str], values: Iterable[Any]) -> None:
    for value in values:
        name = value if isinstance(value, str) else str(value) if type(value) in (int, float) else ""
        if name and (name in counts or len(counts) < _MOST_VALUES):
            counts[name] += 1


def _survey(rows: Iterable[Record | BadRow], progress: Progress) -> Survey:
    found, readings = defaultdict[str, _Values](_Values), list[Reading]()
    for done, row in enumerate(rows):
        if done % ROWS_PER_REPORT == 0:
            progress(done, 0, "Looking for the questions")
        if isinstance(row, BadRow):
            continue
        for part in answered_parts(row):
            given = part.answer.get(ANSWERS, part.answer)
            for name, value in given.items():
                found[name].add(value, row)
                found[name].kind = "" if ANSWERS in part.answer else name
            if len(found) > MAX_QUESTIONS:
                raise FormatError(f"The file answers more than the {MAX_QUESTIONS} questions that a project can have.")
            if len(readings) < _READINGS_COMPARED and not isinstance(part, Prediction):
                readings.append({name: it if isinstance(it, str) else bool(it) for name, it in given.items() if it})
    return found, readings


def _survey_by_kind(project: Project, read: Read, progress: Progress) -> Survey | None:
    """For a tool's format that holds one question, whose reader must be told the kind. None if no kind reads it."""
    tried = []
    for kind in ANSWER_KEYS:
        with suppress(FormatError):
            tried.append(_survey(read(_drafted(project, {kind: {"key": kind, "kind": kind}})), progress))

    def given(survey: Survey) -> int:
        return sum(each.shapes.total() - each.shapes["empty"] for each in survey[0].values())

    return max(tried, key=given, default=None)


def with_questions(
    project: Project,
    path: Path,
    options: ImportOptions,
    progress: Progress = lambda done, total, message: None,
    read: Read | None = None,
) -> Project:
    """A copy of the project with unsaved questions, to read the file by. Raises Doubt or FormatError.

    A project that has questions, or whose file has no answers, is returned itself. `read` may give fewer rows than all.
    """
    if project.question_list or options.ignore_answers:
        return project
    read = read or partial(options.read, path, notes=Counter())
    try:
        found, readings = _survey(read(project), progress)
    except FormatError as error:
        if not (survey := Misfit.lies_behind(error) and _survey_by_kind(project, read, progress)):
            raise
        found, readings = survey
    proposal = options.propose(path, project)
    columns = _labels_of_columns(proposal)
    places = {name: at for at, name in enumerate(_names_in_order(proposal))}
    names = sorted(found, key=lambda name: places.get(name, len(places)))
    entries: dict[str, Entry] = {}
    for name in names:
        key = _key_for(name, [each["key"] for each in entries.values()])
        entries[name] = {"key": key, "kind": found[name].likely_kind, "prompt": name[:MAX_PROMPT]}
    if not entries:
        return project
    for question, name in zip(_drafted(project, entries).question_list, names, strict=True):
        if question.kind.has_labels:
            spelt = _take_labels(entries[name], question, found[name], columns.get(name, []), options)
            for reading in (each for each in readings if isinstance(each.get(name), str)):
                reading[name] = spelt.get(str(reading[name]), True)
    for at, name in enumerate(names):
        _take_condition(name, entries, names[:at], readings, found[name])
        _take_scale(entries[name], options, is_alone=len(names) == 1)
    return _drafted(project, entries)


def _drafted(project: Project, entries: dict[str, Entry]) -> Project:
    try:
        specs = check_questions(list(entries.values()))
    except Refused as refusal:
        raise FormatError(f"The file’s questions cannot be added. {refusal}") from refusal
    draft = copy.copy(project)
    draft.question_list = [spec.unsaved() for spec in specs]
    for question in draft.question_list:
        question.project = draft
    return draft


def _names_in_order(proposal: Proposal | None) -> list[str]:
    found = proposal and proposal.assignment
    return list(dict.fromkeys(found.asks[it] for it in found.grid.columns if it in found.asks)) if found else []


def _labels_of_columns(proposal: Proposal | None) -> dict[str, list[str]]:
    """A label that has a column of its own is one even if nobody marked it."""
    groups = defaultdict(list)
    if found := proposal and proposal.assignment:
        for column in found.having(Role.INDICATOR):
            groups[found.asks.get(column, "")].append(column)
    return {name: list(labels_of(group).values()) for name, group in groups.items()}


def _key_for(name: str, taken: Sequence[str]) -> str:
    letters = unicodedata.normalize("NFKD", name.removeprefix("Answer.")).encode("ascii", "ignore").decode()
    stem = re.sub(r"[^A-Za-z0-9-]+", "_", letters).strip("_-")
    stem = (stem if stem[:1].isalpha() else f"q{stem}")[:MAX_KEY].rstrip("_")
    stem += "_given" * (stem in RESERVED_KEYS)
    keys = (stem, *(f"{stem[: MAX_KEY - 3].rstrip('_')}_{number}" for number in range(2, MAX_QUESTIONS + 2)))
    return next(key for key in keys if key.lower() not in map(str.lower, taken))


def _take_labels(
    entry: Entry, question: Question, given: _Values, of_columns: list[str], options: ImportOptions
) -> dict[str, str]:
    """Returns the label of each spelling. Asks about near twins, since a label that the project has is never asked."""
    labels, spelt = FileLabels(question, options), {}
    for spelling, times in (Counter(of_columns) + given.strings + given.listed).items():
        with suppress(Refused):  # reading the file names the rows
            spelt[spelling] = labels.resolve(spelling, times)
    if not of_columns:
        labels.refuse_near_twins(skip_bad=options.skip_bad)
    renames = labels.renames()
    spelt = {spelling: renames.get(label, label) for spelling, label in spelt.items()}
    entry |= {"labels": list(dict.fromkeys(spelt.values())), "labels_from_imports": True}
    return spelt


def _take_scale(entry: Entry, options: ImportOptions, *, is_alone: bool) -> None:
    if entry["kind"] != "label":
        return
    labels, numbers = entry["labels"], set(map(as_number, entry["labels"]))
    if None not in numbers and len(numbers) == len(labels) > 2:
        entry |= {"scale": Scale.ORDINAL, "labels": sorted(labels, key=lambda name: as_number(name) or 0)}
    elif len(labels) > 2 and (order := likely_order(labels)):
        entry |= {"scale": Scale.ORDINAL, "labels": order}
    elif (options.order and is_alone) or any(each.startswith(f"{entry['key']}=") for each in options.order_of):
        entry["scale"] = Scale.ORDINAL


def _take_condition(
    name: str, entries: dict[str, Entry], earlier: list[str], readings: list[Reading], given: _Values
) -> None:
    """The first earlier question after some of whose labels this one is, with rare slips, never answered."""
    entry = entries[name]
    for other in (each for each in earlier if entries[each]["kind"] == "label" and not entries[each].get("when")):
        totals = Counter(each[other] for each in readings if other in each)
        answered = Counter(each[other] for each in readings if other in each and name in each)
        asked = {label for label in totals if answered[label] > _RARE * totals[label]}
        inside, hits = sum(totals[label] for label in asked), sum(answered[label] for label in asked)
        outside, slips = totals.total() - inside, answered.total() - hits
        if 4 * hits >= inside > 0 and outside * hits / inside >= _LEAST_MISSED and slips <= _RARE * hits:
            entry["when"] = {entries[other]["key"]: [label for label in entries[other]["labels"] if label in asked]}
            readings = [each for each in readings if each.get(other) in asked]
            break
    is_often_blank = sum(name not in each for each in readings) > _RARE * len(readings)
    if is_often_blank and entry["kind"] == "label" and given.shapes["empty"]:
        entry["kind"] = "labels"  # rows of zeros, where it applies, say that no label does
    elif is_often_blank and entry["kind"] not in ("labels", "spans"):
        entry["required"] = False


@transaction.atomic
def create(*, actor: User, project: Project, draft: Project, run: Run | None) -> list[str]:
    """Returns sentences for the report."""
    if run:
        run.confirm()
    Project.objects.select_for_update(no_key=True).values_list("pk").get(pk=project.pk)
    project.forget_questions()
    if project.question_list:
        raise Refused("Nothing was imported: someone has added a question meanwhile. Import the file again.")
    save_questions(actor=actor, project=project, entries=list(map(entry_of, draft.question_list)), within_job=True)
    if run:
        ImportedChunk.objects.create(project=project, job=run.job, questions=[it.pk for it in project.question_list])
    return [f"Added the question “{each.key}”: {describe(each)}." for each in project.question_list]


def describe(question: Question, *, with_labels: bool = True) -> str:
    labels, is_scale = question.label_names, question.scale != Scale.NOMINAL
    words = f"an {question.scale} scale" if is_scale else _KINDS.get(question.kind_name, question.kind.noun)
    if labels and with_labels:
        words += f" ({(' < ' if is_scale else ', ').join(labels[:30])}{', …' * (len(labels) > 30)})"
    conditions = joined(f"“{key}” is {joined(names, 'or')}" for key, names in question.when.items())
    return words + ", optional" * (not question.is_required) + f", asked only where {conditions}" * bool(conditions)
