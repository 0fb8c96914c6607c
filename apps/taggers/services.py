import os
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from django.db import transaction
from django.db.models import F, Q, QuerySet

from apps.archiving.scrubbing import ERASED
from apps.audit import services as audit
from apps.core.db.expressions import without_index
from apps.core.db.inserting import insert_like
from apps.core.errors import Refused
from apps.corpus.models import Item
from apps.jobs import services as jobs
from apps.jobs.models import ACTIVE, REFIT_JOB, Job, Queue
from apps.people.access import is_administrator
from apps.people.models import User
from apps.projects.access import require, roles_of
from apps.projects.models import Project, Role
from apps.projects.presets import Task
from apps.questions.label_set import append_labels
from apps.taggers import catalogue, queries, showing
from apps.taggers.models import SHARED_COLUMNS, Abstention, FormerPrediction, Prediction, Version

TAG_JOB = "tag"


def resolve_base(actor: User, base: str) -> str:
    """A Hugging Face name as it is, or a folder as an absolute path, since a worker runs elsewhere."""
    is_name = re.fullmatch(r"\w[\w.-]{0,95}(/\w[\w.-]{0,95})?", base)
    if is_name and not Path(base).is_dir():
        return base
    if not is_administrator(actor):
        raise Refused(f"“{base}” is not a Hugging Face model name. Only an administrator can name a local folder.")
    # Path's own methods raise on an unknown ~user and on an overlong or forbidden path.
    folder = os.path.realpath(os.path.expanduser(base))  # noqa: PTH111
    if not os.path.isdir(folder):  # noqa: PTH112
        raise Refused(f"“{base}” is neither a Hugging Face model name nor a folder.")
    return folder


def _recipe(
    actor: User, project: Project, tagger: str | None, base: str | None, settings: Mapping[str, Any]
) -> dict[str, Any]:
    """What to train, checked and with the defaults filled in."""
    chosen = catalogue.choose(project.question, tagger)
    if base and not chosen.has_base:
        raise Refused(f"The {chosen.name} tagger builds on no base model, so name none.")
    return {
        "tagger": chosen.name,
        "base": resolve_base(actor, base) if base else queries.bases_for(project, chosen)[0],
        "settings": chosen.parse_settings(settings),
    }


def start_training(
    *,
    actor: User,
    project: Project,
    tagger: str,
    base: str | None = None,
    settings: Mapping[str, Any] | None = None,
    then_prelabel: bool = False,
    send: bool = True,
) -> Job:
    require(actor, project, Role.MANAGER)
    recipe = _recipe(actor, project, tagger, base, settings or {})
    return _start_training(actor, project, recipe, then_prelabel=then_prelabel, send=send)


def start_first_training(*, actor: User, project: Project) -> Job:
    """The default tagger with its defaults, so that an adjudicator need not wait for a manager to have one to fix."""
    require(actor, project, Role.MANAGER, Role.ADJUDICATOR)
    if queries.active_version(project):
        raise Refused("The project has a tagger already. A manager can train a new version under Taggers.")
    if not queries.may_train_first(project, roles_of(actor, project)):
        raise Refused("Annotators would see its pre-labels, so while items are open only a manager can train a tagger.")
    trainings = Job.objects.filter(project=project, name="train", question__in=["", project.question.key])
    running = trainings.filter(state=Job.State.RUNNING).first()
    return running or _start_training(actor, project, _recipe(actor, project, None, None, {}), then_prelabel=True)


def _start_training(
    actor: User, project: Project, recipe: dict[str, Any], *, then_prelabel: bool, send: bool = True
) -> Job:
    arguments = {"recipe": recipe, "then_prelabel": then_prelabel}
    title = f"Train {recipe['tagger']}{_for_question(project)}" + (" and pre-label" if then_prelabel else "")
    return jobs.start(
        actor=actor, project=project, name="train", title=title, queue=Queue.MODELS, arguments=arguments, send=send
    )


def start_prelabelling(
    *,
    actor: User,
    project: Project,
    tagger: str | None = None,
    base: str | None = None,
    settings: Mapping[str, Any] | None = None,
    send: bool = True,
) -> Job:
    """What is not given is taken from the tagger's active or latest version, and else from its defaults."""
    require(actor, project, Role.MANAGER)
    known = queries.versions(project).order_by("-is_active", "-number")
    last = (known.filter(tagger=tagger) if tagger else known).first()
    chosen = catalogue.choose(project.question, last.tagger if last else tagger)
    recipe = _recipe(actor, project, chosen.name, base, {})
    if last and not base:
        recipe["base"] = last.base
    last = known.filter(tagger=chosen.name, base=recipe["base"]).first() or (None if chosen.untrained else last)
    recipe["settings"] = chosen.parse_settings({**(last.settings if last else chosen.untrained), **(settings or {})})
    return jobs.start(
        actor=actor,
        project=project,
        name="prelabel",
        title=prelabelling_title(recipe["tagger"], project),
        queue=Queue.MODELS,
        # Another version may be active by the time that the job runs, or is tried again.
        arguments={"recipe": recipe, "with_active": not (tagger or base or settings)},
        send=send,
    )


def prelabelling_title(tagger: str, project: Project) -> str:
    return f"Pre-label with {tagger}{_for_question(project)}"


def _for_question(project: Project) -> str:
    return f" for “{project.question.key}”" if project.has_several_questions else ""


def start_tagging(*, actor: User, project: Project, texts: Sequence[Mapping[str, Any]]) -> Job:
    """Each of `texts` has a "text" and, in an address project, a "mention". The job's result is their predictions."""
    require(actor, project, Role.MANAGER, Role.ADJUDICATOR)
    queries.require_active(project)
    for number, each in enumerate(texts, 1):
        mention = each.get("mention")
        if project.task == Task.ADDRESS and project.question.is_the_tasks_own and not mention:
            raise Refused(f"Text {number} needs a mention: the start and end of the name to judge.")
        if mention and not 0 <= mention["start"] < mention["end"] <= len(each["text"]):
            raise Refused(f"The mention of text {number} does not lie within its {len(each['text']):,} characters.")
    arguments = {"texts": list(texts)}
    return jobs.start(
        actor=actor, project=project, name=TAG_JOB, title="Tag texts", queue=Queue.PREVIEWS, arguments=arguments
    )


@transaction.atomic
def add_version(*, actor: User, version: Version, activate: bool) -> None:
    """Number and save a version. A question's first is always the active one."""
    project = Project.objects.select_for_update(no_key=True).get(pk=version.project_id)
    latest = queries.versions(project).first()
    version.number = latest.number + 1 if latest else 1
    is_first = not Version.objects.filter(question=version.question).exists()
    version.is_interim = version.job.name == REFIT_JOB
    version.save()
    # With nothing labelled yet, a stock model's types are the natural labels.
    answered = Item.objects.filter(project=project, state__in=set(Item.State) - {Item.State.NEW})
    if version.question.takes_new_labels and not answered.exists():
        append_labels(version.question, version.types)
    audit.record(actor, project, "tagger.trained", version=version.number, tagger=version.tagger)
    if activate or is_first:
        # Pre-labelling refits it once, and does not start again what a manager has stopped.
        was_stopped = Version.objects.filter(question=version.question, is_active=True, is_refitted=False).exists()
        is_refitted = catalogue.named(version.tagger).embeds and not (was_stopped and version.job.name == "prelabel")
        _activate(actor, version, is_refitted=is_refitted)


@transaction.atomic
def activate_version(*, actor: User, version: Version) -> None:
    require(actor, version.project, Role.MANAGER)
    Project.objects.select_for_update(no_key=True).get(pk=version.project_id)
    version.refresh_from_db(fields=["is_active"])
    if not version.is_active:
        version.is_interim = False
        _activate(actor, version, is_refitted=False)


def cancel_refits(version: Version) -> None:
    """Call under the project's lock. A refit that is under way then saves no version."""
    refits = Job.objects.filter(project=version.project_id, name=REFIT_JOB, question=version.question.key)
    refits.filter(state__in=ACTIVE).update(state=Job.State.CANCELLED, message="Refitting was stopped.")


def _activate(actor: User, version: Version, *, is_refitted: bool) -> None:
    outgoing = Version.objects.filter(question=version.question, is_active=True)
    if not version.is_interim:
        outgoing.update(is_interim=False)  # so that a manager can come back to it
        cancel_refits(version)
    outgoing.update(is_active=False, is_refitted=False)
    version.is_active, version.is_refitted = True, is_refitted
    version.save(update_fields=["is_active", "is_refitted", "is_interim"])
    audit.record(actor, version.project, "tagger.activated", version=version.number)


def outdate_predictions(project: Project) -> None:
    """After a change that the stored predictions cannot follow. Call inside a service's transaction."""
    queries.versions(project).update(edition=F("edition") + 1)


@transaction.atomic
def save_predictions(
    *, actor: User, version: Version, predictions: Sequence[Prediction], take_over: bool = True
) -> None:
    """They replace those of the same tagger and base model, and are shown if the manager's choice allows.

    Under the automatic choice they take the place of other taggers' pre-labels, unless `take_over` is off.
    """
    choice = showing.lock(version.question)
    given = {each.item_id: each for each in predictions}
    if any(each.rationale for each in predictions):  # it may quote a text that was erased while the model ran
        for item in Item.objects.filter(pk__in=given, text=ERASED).values_list("pk", flat=True):
            del given[item]
    stored = list(_of_line(version, given).values_list("pk", "item", "version", "is_prelabel"))
    # A version's prediction keeps its id when it is made anew, so that undoing a merge still finds it.
    ids = {item: pk for pk, item, by, _ in stored if by == version.pk}
    _make_way(version, given)
    if choice.is_automatic and not take_over:
        shown = {item for _, item, _, is_prelabel in stored if is_prelabel}
    else:
        shown = set(given) if choice.allows(version.tagger, version.line) else set()
        showing.hide(version.question, shown)
    template = Prediction(question=version.question, version=version, tagger=version.tagger, number=version.number)
    template.position, template.line, template.cache_key = 0, version.line, version.cache_key
    columns = ("item", "answer", "score", "probabilities", "rationale", "matches", "is_prelabel")
    rows = {
        item: (item, each.answer, each.score, each.probabilities, each.rationale or None, each.matches, item in shown)
        for item, each in sorted(given.items())
    }
    insert_like(template, ("id", *columns), [(pk, *rows.pop(item)) for item, pk in ids.items()])
    insert_like(template, columns, list(rows.values()))
    action = "items.prelabelled" if shown else "items.tagged"
    audit.record(actor, version.project, action, version=version.number, items=len(given))


@transaction.atomic
def save_abstentions(*, actor: User, version: Version, reasons: Mapping[int, str]) -> None:
    """By item id, why the version gave no valid answer. What its tagger and base model answered earlier goes."""
    choice = showing.lock(version.question)
    uncovered = list(_of_line(version, reasons).filter(is_prelabel=True).values_list("item", flat=True))
    _make_way(version, reasons)
    rows = [(item, reason[:200]) for item, reason in sorted(reasons.items())]
    insert_like(Abstention(version=version), ("item", "reason"), rows)
    showing.apply(choice, uncovered)
    audit.record(actor, version.project, "items.abstained", version=version.number, items=len(rows))


@transaction.atomic
def show_stored(*, actor: User, version: Version, item_ids: Collection[int]) -> int:
    """Pre-label with what the version has answered already, where `queries.hidden` has it. Returns how many."""
    showing.lock(version.question)
    found = dict(queries.hidden(version).filter(item__in=item_ids).values_list("pk", "item"))
    if found:
        showing.hide(version.question, list(found.values()))
        Prediction.objects.filter(pk__in=found).update(is_prelabel=True)
        audit.record(actor, version.project, "items.prelabelled", version=version.number, items=len(found))
    return len(found)


def _of_line(version: Version, item_ids: Collection[int]) -> QuerySet[Prediction]:
    return Prediction.objects.filter(item__in=item_ids, question=version.question_id, line=version.line)


def _make_way(version: Version, item_ids: Collection[int]) -> None:
    """Remove what the version's line has said of the items, keeping what can be set beside people's answers."""
    stored = _of_line(version, item_ids)
    earlier = stored.exclude(version=version)
    if earlier.exists():
        # A tagger that refits makes versions by the hundred, so it keeps only what a later final can score.
        is_scored, is_read = Q(item__final__at__gt=F("version__created_at")), ~Q(item__state=Item.State.NEW)
        move_to_former(earlier.filter(is_scored if catalogue.named(version.tagger).refits else is_read))
    stored.delete()
    of_line = Q(version__question=version.question_id, version__tagger=version.tagger, version__base=version.base)
    gone = without_index("version", version.pk) | Q(of_line, item__state=Item.State.NEW)
    if ids := list(Abstention.objects.filter(gone, item__in=item_ids).values_list("pk", flat=True)):
        Abstention.objects.filter(pk__in=ids).delete()


def move_to_former(predictions: QuerySet[Prediction], *, replaced_by: int | None = None) -> None:
    """Call inside the transaction that replaces them. Of a version's predictions on one item, the first is kept."""
    former = [FormerPrediction(**row, replaced_by=replaced_by) for row in predictions.values(*SHARED_COLUMNS)]
    FormerPrediction.objects.bulk_create(former, ignore_conflicts=True)
    Prediction.objects.filter(pk__in=[each.pk for each in former]).delete()
