"""The answers by which a tagger may be judged: those on items whose human answers had no part in making them."""

from collections.abc import Mapping, Set
from dataclasses import dataclass

from django.db import transaction
from django.db.models import QuerySet

from apps.analysis.models import FilledAnswer
from apps.archiving.scrubbing import ERASED
from apps.audit import services as audit
from apps.core.db.inserting import insert_like
from apps.core.errors import Refused
from apps.core.folds import FOLDS
from apps.corpus.models import Item
from apps.embeddings.queries import learner_answers, readable_items
from apps.formats.records import Answer
from apps.gazetteer import lookup
from apps.gazetteer.models import IN_FORCE, Entry
from apps.jobs import services as jobs
from apps.jobs.models import ACTIVE, Job, Queue
from apps.people.models import User
from apps.projects.access import require
from apps.projects.models import Project, Role
from apps.splits.assignment import text_digest
from apps.splits.models import Holdout
from apps.splits.removed import Reference, RemovedItems
from apps.taggers import catalogue
from apps.taggers.models import Version
from apps.taggers.sources import Source, answers_of

JOB = "fill"
_PROMPTED = catalogue.LLM.name
_BY_CONSTRUCTION = (
    f"Cross-fitted in {FOLDS} folds: every item is answered by a layer that learned from no text of its fold."
)
_IMPORTED = "Its predictions were imported, and are taken to come from a model that never saw people’s answers here."


@dataclass(frozen=True)
class Independent:
    """By item id. No item is in two of these."""

    answers: dict[int, Answer]  # with the labels' current names
    abstained: set[int]
    taught: set[int]  # it learned from them or from their text, and has no out-of-fold answer for them
    unasked: set[int]  # usable, and never put to it
    how: str  # a sentence or two on what makes the answers independent


def independent_answers(source: Source, among: list[int] | None = None) -> Independent:
    """With `among`, a few thousand item ids, it is quicker, and may leave out any other item."""
    question, version = source.question, source.version
    filled = FilledAnswer.objects.filter(version=version).values_list("item", "answer")
    abstained, taught = set[int](), set[int]()
    if version and _is_learner(version):
        answers, how = learner_answers(version), _BY_CONSTRUCTION
    elif version and (answers := dict(filled.filter(is_out_of_fold=True).iterator())):
        # Never mixed with the version's own, which come from more finals: all items must be tagged alike.
        taught, how = _learned_by(version)[0] - answers.keys(), _cross_fitted(version)
    else:
        own = answers_of(source, among)
        taught, how = _learned_by(version) if version else (taught, _IMPORTED)
        given = dict(filled.iterator()) | own.answers if version else own.answers
        answers = {item: answer for item, answer in given.items() if item not in taught}
        abstained = own.abstained - taught - answers.keys()
    usable = readable_items(question.project) if version else _kept_items(question.project)
    usable = usable if among is None else usable.filter(pk__in=among)
    unasked = set(usable.values_list("pk", flat=True).iterator()) - answers.keys() - abstained - taught
    if names := question.current_names:
        kind = question.kind
        answers = {item: kind.renamed(answer, names) for item, answer in answers.items()}
    return Independent(answers, abstained, taught, unasked, how)


def _kept_items(project: Project) -> QuerySet[Item]:
    return Item.objects.filter(project=project).exclude(state=Item.State.DISCARDED)


def _is_learner(version: Version) -> bool:
    return catalogue.named(version.tagger).embeds


def _cross_fitted(version: Version) -> str:
    entries = " People’s entries in the gazetteer were not used." if _uses_gazetteer(version) else ""
    if not version.learned_from:
        return f"It was run again on every item, with no hint from that item’s final.{entries}"
    return (
        f"Cross-fitted in {FOLDS} folds: every item was answered by a model trained as {version} was, but on no text "
        f"of that item’s fold.{entries}"
    )


def _uses_gazetteer(version: Version) -> bool:
    if lookup.question_served(version.project) != version.question:
        return False
    entries = Entry.objects.filter(IN_FORCE, project=version.project)
    return (entries if lookup.weighs_hints(version) else entries.filter(state__in=["always", "never"])).exists()


def _learned_by(version: Version) -> tuple[set[int], str]:
    """The items that may have shaped its answers, and a sentence that says so."""
    items = Item.objects.filter(project=version.project)
    holdout = Holdout.objects.filter(job=version.job_id).first()
    if _uses_gazetteer(version):
        why = "It reads the gazetteer, whose entries come from finals and from people’s corrections"
    elif version.learned_from and not holdout:
        why = "There is no record of which finals it learned from"
    elif holdout and holdout.finals and (version.learned_from or version.tagger == _PROMPTED):
        references = set(RemovedItems.of(version.project).references_in(holdout, holdout.finals))
        verb = "Its prompt shows" if version.tagger == _PROMPTED else "It learned from"
        return _with_their_texts(items, references), f"{verb} none of the texts that count here."
    else:
        return set(), "It learned from none of people’s answers."
    read = set(items.exclude(state=Item.State.NEW).values_list("key", flat=True).iterator())
    return _with_their_texts(items, read), f"{why}, so every item that people have read is left out."


def _with_their_texts(items: QuerySet[Item], references: Set[Reference]) -> set[int]:
    """`references` are ids in files and, for items that were removed since, the digests of their texts."""
    rows = items.exclude(text="").values_list("pk", "key", "text").iterator()
    digests = [(pk, key in references, text_digest(text)) for pk, key, text in rows]
    texts = {*references, *(digest for _, is_named, digest in digests if is_named)}
    return {pk for pk, _, digest in digests if digest in texts}


def needs_folds(version: Version) -> bool:
    """Whether filling cross-fits it, which takes a training for each fold if it learns from finals."""
    return not _is_learner(version) and (bool(version.learned_from) or _uses_gazetteer(version))


def why_not_fillable(source: Source) -> str:
    """A sentence that says what to do in place of `start_filling`, or "" if that can be called."""
    if not source.version:
        return f"“{source.name}” ran elsewhere. Run it on the missing items there, and import its predictions."
    if source.tagger == _PROMPTED:
        return (
            f"Asking {source.name} costs tokens, so it is not started from here. Run it on the items that people have "
            "read, under Taggers › Prompt, which shows the cost first."
        )
    return catalogue.named(source.tagger).fault


def start_filling(*, actor: User, source: Source, send: bool = True) -> Job:
    """Start the job after which the version has no `taught` and no `unasked` items."""
    project = source.question.project.about(source.question.key)
    require(actor, project, Role.MANAGER)
    if (reason := why_not_fillable(source)) or not (version := source.version):
        raise Refused(reason)
    recipe = {"tagger": version.tagger, "base": version.base, "settings": version.settings}
    arguments = {"version": version.number, "recipe": recipe}
    under_way = Job.objects.filter(project=project, name=JOB, state__in=ACTIVE, arguments__version=version.number)
    if send and (job := under_way.first()):
        return job
    title = f"Cross-fit {version}" if needs_folds(version) else f"Tag the remaining items with {version}"
    return jobs.start(
        actor=actor, project=project, name=JOB, title=title, queue=Queue.MODELS, arguments=arguments, send=send
    )


@transaction.atomic
def save_filled(*, job: Job, version: Version, answers: Mapping[int, Answer], is_out_of_fold: bool) -> None:
    FilledAnswer.objects.filter(version=version, item__in=answers).delete()
    # An item may have been removed or erased while the model ran.
    present = (
        Item.objects.filter(pk__in=answers).exclude(text__in=["", ERASED]).order_by("pk").values_list("pk", flat=True)
    )
    template = FilledAnswer(version=version, is_out_of_fold=is_out_of_fold, job_number=job.pk)
    insert_like(template, ("item", "answer"), [(item, answers[item]) for item in present], skip_existing=True)
    audit.record(job.actor, version.project, "items.filled", version=version.number, items=len(answers))
