"""What a person should do next in a project."""

from collections import Counter
from dataclasses import dataclass

from apps.adjudication import queries as adjudication
from apps.annotation import queries as annotation
from apps.corpus.models import Item
from apps.jobs.models import ACTIVE, Job
from apps.projects.models import Member, Project, Role, User
from apps.projects.templatetags.figures import counted
from apps.quality.calibration import queries as calibration
from apps.review.cases import queries as cases
from apps.taggers import catalogue
from apps.taggers import queries as taggers


@dataclass(frozen=True)
class Step:
    action: str
    route: str
    why: str


def own_work(user: User, project: Project, roles: set[str]) -> list[Step]:
    steps = []
    if Role.ANNOTATOR in roles:
        if count := annotation.waiting_count(user, project):
            steps.append(Step(f"Label {count:,}", "label", "Items are waiting for your reading."))
        if count := adjudication.awaiting_reply(user, project):
            steps.append(Step(f"Discuss {count:,}", "discussions", "An adjudicator has asked about your answers."))
    if Role.ADJUDICATOR in roles and (count := adjudication.waiting_count(project)):
        steps.append(Step(f"Adjudicate {count:,}", "adjudicate", "Disputes and flags are waiting for you."))
    if Role.MODERATOR in roles and (count := cases.waiting_count(user, project)):
        steps.append(Step(f"Review {count:,}", "review-queue", "Cases are waiting for you."))
    return steps


def management(project: Project, counts: Counter[str]) -> list[Step]:
    """What holds the project up, in the order in which to deal with it."""
    if not counts.total():
        return [Step("Import texts", "import", "The project has no items yet.")]
    steps = []
    members = Counter(Member.objects.filter(project=project).values_list("role", flat=True))
    unread = counts[Item.State.NEW] + counts[Item.State.PARTIAL]
    if unread and not project.label_list:
        steps.append(Step("Add labels", "labels", "Annotators have nothing to choose from yet."))
    if unread and not project.guidelines:
        steps.append(Step("Write guidelines", "edit-guidelines", "Annotators agree more with shared instructions."))
    if unread and (missing := project.readings - members[Role.ANNOTATOR]) > 0:
        why = f"Items get {counted(project.readings, 'reading')}, each by a different person."
        steps.append(Step(f"Invite {counted(missing, 'annotator')}", "people", why))
    steps += _calibration(project, counts)
    if unread and _prelabels_are_due(project):
        steps.append(Step("Pre-label", "taggers", "A tagger can suggest answers for the open items."))
    if counts[Item.State.DISPUTE] and not members[Role.ADJUDICATOR]:
        steps.append(Step("Invite an adjudicator", "people", "There are disputes, and nobody to settle them."))
    if not unread and not counts[Item.State.DISPUTE] and not counts[Item.State.SENT_BACK]:
        steps.append(Step("Export", "export", "Every item is settled."))
        steps.append(Step("Make a release", "releases", "A release freezes the dataset, with splits and a data card."))
    waiting = f"{counted(unread, 'item')} with the annotators, {counts[Item.State.DISPUTE]:,} with the adjudicators."
    return steps or [Step("Follow the agreement", "agreement", f"Everything is set up: {waiting}")]


def _calibration(project: Project, counts: Counter[str]) -> list[Step]:
    if current := annotation.open_round(project):
        if calibration.is_finished(project, current):
            return [Step("End the round", "calibration", f"Everyone has finished calibration {current}.")]
        return [Step("Follow the round", "calibration", f"Calibration {current} is open.")]
    if counts[Item.State.NEW] == counts.total() and project.readings > 1:
        return [Step("Calibrate", "calibration", "A first round on the same few items shows where people differ.")]
    return []


def _prelabels_are_due(project: Project) -> bool:
    under_way = Job.objects.filter(project=project, name__in=["train", "prelabel"], state__in=ACTIVE)
    if not catalogue.for_task(project.task) or under_way.exists() or taggers.finals_lacking(project):
        return False
    return taggers.lacks_prelabels(project)
