"""The first pass of an import: check a file's rows, and put the good ones in a spool."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from apps.core.errors import Refused
from apps.corpus.models import Item
from apps.exchange.importing.mentions import FindNames, MentionFinder
from apps.exchange.importing.options import ImportOptions
from apps.exchange.importing.spool import ROWS_PER_REPORT, Spool
from apps.formats.records import Annotation, BadRow, Final, Prediction, Record
from apps.jobs.running import Progress
from apps.jobs.tally import Tally
from apps.projects.models import Project
from apps.projects.presets import Task
from apps.questions import answers
from apps.questions.label_set import LabelSet

Rows = Iterable[Record | BadRow]


def answered_parts(record: Record) -> list[Annotation | Final | Prediction]:
    return [part for part in (record.final, *record.annotations, *record.predictions) if part]


def read_rows(
    spool: Spool,
    project: Project,
    rows: Callable[[Counter[str]], Rows],
    options: ImportOptions,
    find_names: FindNames | None = None,
    progress: Progress = lambda done, total, message: None,
) -> Tally:
    """Each call of `rows` reads from the start. Without `find_names`, texts that need a NER model are left whole."""
    tally = Tally()
    records = _checked(rows(tally.notes), spool, project, options, tally, progress)
    if project.task == Task.ADDRESS:
        in_file = any(isinstance(row, Record) and row.mention for row in rows(Counter()))
        records = MentionFinder(project, options, find_names, tally, in_file=in_file).expand(records)
    while chunk := list(islice(records, 500)):
        _use_fallback_ids(chunk, project, tally)
        spool.add(chunk)
    spool.merge_repeats(tally, progress)
    if options.single_mention:
        tally.notes["mentions left out, sharing a text with another"] = spool.keep_single_mentions()
    if options.sample:
        tally.notes["items left out of the sample"] = spool.keep_sample(options.sample, options.seed)
    if Item.objects.filter(project=project).exists():
        _reject_reused_ids(spool, project, tally, progress)
    return tally


def _checked(
    rows: Rows, spool: Spool, project: Project, options: ImportOptions, tally: Tally, progress: Progress
) -> Iterator[Record]:
    labels = LabelSet(project.question, may_grow=project.labels_from_imports)
    for done, row in enumerate(rows):
        if done % ROWS_PER_REPORT == 0:
            progress(done, 0, "Reading rows")
        if isinstance(row, BadRow):
            tally.reject(row.line, row.cause)
        elif options.max_words and len(row.text.split()) > options.max_words:
            tally.notes[f"texts left out, over {options.max_words:,} words"] += 1
        else:
            spool.assign_id(row)
            if row.is_bare:
                yield row
                continue
            if options.ignore_answers:
                tally.notes["rows whose answers were ignored"] += bool(row.final or row.annotations)
                row.annotations, row.other_predictions, row.comments = [], [], []
                row.final = row.prediction = row.adjudication = None
            try:
                for part in answered_parts(row):
                    part.answer = answers.clean(part.answer, text=row.text, labels=labels)
                for each in row.annotations:
                    each.blind = each.blind and answers.clean(each.blind, text=row.text, labels=labels)
            except Refused as refusal:
                tally.reject(row.line, str(refusal), row.file)
            else:
                yield row


def _use_fallback_ids(records: list[Record], project: Project, tally: Tally) -> None:
    """Each file of a corpus may number its sentences from 1, so another text may already have such an id."""
    if not (numbered := [record for record in records if record.fallback_id]):
        return
    stored = dict(Item.objects.filter(project=project, key__in=[r.id for r in numbered]).values_list("key", "text"))
    for record in numbered:
        if stored.get(record.id or "", record.text) != record.text:
            record.id = record.fallback_id
            tally.notes["sentences given a new id, since theirs is taken"] += 1


def _reject_reused_ids(spool: Spool, project: Project, tally: Tally, progress: Progress) -> None:
    done, total = 0, len(spool)
    for numbers in spool.row_numbers():
        progress(done, total, "Checking ids")
        stored = Item.objects.filter(project=project, key__in=list(numbers))
        for key, text, start, end in stored.values_list("key", "text", "mention_start", "mention_end"):
            record = spool[numbers[key]]
            if (text, (start, end)) != (record.text, record.mention or (None, None)):
                other = "text" if text != record.text else "mention"
                cause = f"The project already has an item “{key}”, with another {other}."
                tally.reject(record.line, cause, record.file)
                del spool[numbers[key]]
        done += len(numbers)
