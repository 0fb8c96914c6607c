"""The first pass of an import: check a file's rows, and put the good ones in a spool."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

from apps.annotation.traits import Traits, is_trait
from apps.corpus.models import Item
from apps.exchange.importing import model_names, name_twins, ordering
from apps.exchange.importing.clashes import Propose
from apps.exchange.importing.cleaning import Cleaner, answered_parts, answers_of, labels_in_probabilities
from apps.exchange.importing.conditions import Conditions
from apps.exchange.importing.joining import Joiner
from apps.exchange.importing.losses import Losses
from apps.exchange.importing.matching import Overlap, StoredItems
from apps.exchange.importing.mentions import FindNames, MentionFinder
from apps.exchange.importing.options import ImportOptions
from apps.exchange.importing.spellings import FileLabels
from apps.exchange.importing.spool import ROWS_PER_REPORT, Spool
from apps.formats.columns import ANNOTATOR
from apps.formats.mapping.choices import Role, split_role
from apps.formats.records import Answer, BadRow, Record
from apps.jobs.running import Progress
from apps.jobs.tally import Tally
from apps.projects.models import Project
from apps.projects.presets import Task
from apps.questions.kinds.kind import Kind
from apps.taggers import probabilities

Rows = Iterable[Record | BadRow]
FURTHER_ITEMS = "rows taken as a further item, having no id and a text that their rater had answered already"
_HIDDEN_ANNOTATORS = "They look like other people’s answers to the same items. Give each answer its annotator."


@dataclass
class Reading(Tally):
    """With what the file says about the project, to be saved after its items."""

    orders: dict[str, list[str]] = field(default_factory=dict)  # of the ordinal scales that were given one, by key
    traits: dict[str, Traits] = field(default_factory=dict)  # by the rater's name in the file
    labels_before: set[int] = field(default_factory=set)
    overlap: Overlap = Overlap.NO_ANSWERS
    names: set[str] = field(default_factory=set)  # in the file, the models' too
    new_models: list[str] = field(default_factory=list)


def read_rows(
    spool: Spool,
    project: Project,
    rows: Callable[[Counter[str]], Rows],
    options: ImportOptions,
    find_names: FindNames | None = None,
    progress: Progress = lambda done, total, message: None,
    propose: Propose = lambda: None,
) -> Reading:
    """Each call of `rows` reads from the start. Without `find_names`, texts that need a NER model are left whole.

    Raises a Doubt where the rows need a person's word. `propose` is called only then, to name the file's columns.
    """
    orders = ordering.given_orders(project, options)
    tally = Reading(labels_before={label.pk for question in project.question_list for label in question.label_list})
    losses, stored = Losses(), StoredItems(project, options, tally)
    cleaner = Cleaner(project, options, tally.notes, losses)
    names = name_twins.given_names(options)
    read = name_twins.renamed(rows(tally.notes), names) if names else rows(tally.notes)
    clean = _row_check(project, cleaner, options)
    records = _checked(stored.with_texts(read), spool, clean, options, tally, losses, progress)
    if project.task == Task.ADDRESS:
        in_file = any(isinstance(row, Record) and row.mention for row in rows(Counter()))
        records = MentionFinder(project, options, find_names, tally, in_file=in_file).expand(records)
    while chunk := list(islice(records, 500)):
        _use_fallback_ids(chunk, project, tally)
        spool.add(chunk)
    tally.notes[FURTHER_ITEMS] = spool.further_items
    twins = name_twins.find_twins(project, spool.names, losses.answers, names)
    if twins and (spool.has_raters or _has_a_column_per_coder(propose)):
        raise name_twins.doubt_about(twins)
    _join(spool, options, tally, losses, progress, propose)
    for labels in cleaner.labels.values():
        _settle_labels(spool, labels, options, tally)
    tally.names = set(spool.names)
    tally.new_models = model_names.take_models(spool, project, options, tally)
    if options.question and project.has_several_questions and cleaner.answered:
        tally.remarks.append(f"Its answers are to the question “{options.question}”.")
    _settle_columns(spool, project, options, tally)
    if options.single_mention:
        tally.notes["mentions left out, sharing a text with another"] = spool.keep_single_mentions()
    if options.sample:
        tally.notes["items left out of the sample"] = spool.keep_sample(options.sample, options.seed)
    conditions = Conditions(project, options.ruled_out, cleaner.answered)
    conditions.settle(spool, tally.notes)
    tally.remarks += conditions.remarks()
    tally.overlap = stored.match(spool, progress)
    for key, labels in cleaner.labels.items():
        if order := ordering.settled_order(labels, _labels_used(spool, labels.question.kind), orders.get(key)):
            tally.orders[key] = order
    tally.why_not_skip = tally.why_not_skip or losses.of_skipping(tally)
    return tally


def _row_check(project: Project, cleaner: Cleaner, options: ImportOptions) -> Callable[[Record], str]:
    """Someone who skips bad rows is not asked about a row that answers a question which did not apply."""
    conditions = Conditions(project, None)
    if options.skip_bad and not options.ruled_out and conditions.concern(cleaner.labels):
        return lambda record: cleaner.clean(record) or conditions.fault_in(record)
    return cleaner.clean


def _checked(
    rows: Rows,
    spool: Spool,
    clean: Callable[[Record], str],
    options: ImportOptions,
    tally: Tally,
    losses: Losses,
    progress: Progress,
) -> Iterator[Record]:
    joins_repeats = bool(options.repeats)
    for done, row in enumerate(rows):
        if done % ROWS_PER_REPORT == 0:
            progress(done, 0, "Reading rows")
        if isinstance(row, BadRow):
            losses.count(row)
            tally.add_bad(row)
            continue
        if row.file or row.annotations:
            losses.count(row)
        if options.max_words and len(row.text.split()) > options.max_words:
            tally.notes[f"texts left out, over {options.max_words:,} words"] += 1
            continue
        spool.assign_id(row, joins_repeats=joins_repeats)
        if row.is_bare:
            yield row
            continue
        if options.ignore_answers:
            tally.notes["rows whose answers were ignored"] += bool(row.final or row.annotations)
            row.annotations, row.other_predictions, row.comments = [], [], []
            row.final = row.prediction = row.adjudication = None
        if cause := clean(row):
            tally.reject(row.line, cause, row.file, row.annotators)
        else:
            yield row


def _has_a_column_per_coder(propose: Propose) -> bool:
    """Names head such columns as someone typed them. In a tool's export, ours too, they are distinct logins."""
    proposal = propose()
    roles = proposal.roles if proposal else {}
    return any(
        split_role(role)[0] == Role.OWN_ANSWER and not column.startswith(ANNOTATOR) for column, role in roles.items()
    )


def _join(
    spool: Spool, options: ImportOptions, tally: Tally, losses: Losses, progress: Progress, propose: Propose
) -> None:
    joiner, rows = Joiner(spool.varying, options, tally), len(spool)
    spool.merge_repeats(joiner.join, progress)
    if not options.skip_bad:
        joiner.clashes.refuse(options, propose, rows=rows, loses_work=bool(losses.of_skipping(tally)))
    if joiner.clashes.hides_annotators(rows):
        tally.why_not_skip = _HIDDEN_ANNOTATORS


def _settle_labels(spool: Spool, labels: FileLabels, options: ImportOptions, tally: Tally) -> None:
    labels.refuse_near_twins(skip_bad=options.skip_bad)
    tally.remarks += labels.remarks()
    if renames := labels.renames():
        spool.amend_with(partial(_respell, labels.question.kind, renames))


def _respell(kind: Kind, renames: dict[str, str], record: Record) -> None:
    def renamed(answer: Answer) -> Answer:
        return kind.renamed(answer, renames) if kind.key in answer else answer

    for part in answered_parts(record):
        part.answer = renamed(part.answer)
    for each in record.annotations:
        each.blind = each.blind and renamed(each.blind)
    for made in record.predictions:
        if made.probabilities and kind.key in made.answer:
            made.probabilities = probabilities.renamed(made.probabilities, renames, kind.question)


def _settle_columns(spool: Spool, project: Project, options: ImportOptions, tally: Reading) -> None:
    varying = spool.varying
    of_items = [*project.meta_keys, *(name for name, role in options.columns.items() if role == Role.METADATA)]
    varying.settle(partial(is_trait, project), of_items, keeps_raters=not options.ignore_answers)
    tally.remarks += varying.remarks(project.meta_keys)
    # A name with no work in the file has not been checked against the logins.
    tally.traits = {name: own for name, own in varying.traits().items() if name in spool.names}
    if varying.dropped:
        spool.amend_with(varying.drop_from)


def _labels_used(spool: Spool, kind: Kind) -> Iterator[str]:
    for chunk in spool.chunks():
        for record in chunk:
            yield from (name for answer in answers_of(record) if kind.key in answer for name in kind.labels_in(answer))
            yield from labels_in_probabilities(record, kind.key)


def _use_fallback_ids(records: list[Record], project: Project, tally: Tally) -> None:
    """Each file of a corpus may number its sentences from 1, so another text may already have such an id."""
    if not (numbered := [record for record in records if record.fallback_id]):
        return
    stored = dict(Item.objects.filter(project=project, key__in=[r.id for r in numbered]).values_list("key", "text"))
    for record in numbered:
        if (stored.get(record.id or "") or record.text) != record.text:
            record.id = record.fallback_id
            tally.notes["sentences given a new id, since theirs is taken"] += 1
