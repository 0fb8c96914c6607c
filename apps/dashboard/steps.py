"""What a person should do next: their own work, and the way of a project from its texts to a release."""

from collections import Counter
from dataclasses import dataclass, replace
from enum import StrEnum

from django.urls import reverse

from apps.adjudication import queries as adjudication
from apps.annotation import queries as annotation
from apps.annotation.models import Round
from apps.core.errors import Refused
from apps.core.wording import counted
from apps.corpus.models import Item, Person
from apps.jobs.models import ACTIVE, Job
from apps.people.models import User
from apps.projects.models import Member, Project, Role
from apps.projects.presets import Task
from apps.projects.services.people import annotators_of, open_invitations
from apps.quality.calibration import queries as calibration
from apps.releases import earlier
from apps.releases.models import Release
from apps.review.cases import queries as cases
from apps.taggers import catalogue
from apps.taggers import queries as taggers
from apps.taggers.models import Prediction

_KEYS_NAMED = 4


@dataclass(frozen=True)
class Step:
    action: str
    url: str
    is_posted: bool = False  # it does the thing, and is not a way to its page


class Status(StrEnum):
    DONE = "done"
    DUE = "to do"
    UNDER_WAY = "under way"  # with other people, or with a job
    OPTIONAL = "optional"
    LATER = "later"


@dataclass(frozen=True)
class Phase:
    title: str
    status: Status
    says: str
    steps: tuple[Step, ...] = ()


def _step(project: Project, action: str, route: str, *arguments: int, **query: str) -> Step:
    return Step(action, reverse(route, args=[project.slug, *arguments], query=query))


def own_work(user: User, project: Project, roles: set[str]) -> dict[str, Step]:
    """By route."""
    waiting = []
    if Role.ANNOTATOR in roles:
        waiting.append(("Label", "label", annotation.waiting_count(user, project)))
        waiting.append(("Discuss", "discussions", adjudication.awaiting_reply(user, project)))
    if Role.ADJUDICATOR in roles:
        waiting.append(("Adjudicate", "adjudicate", adjudication.waiting_count(project)))
    if Role.MODERATOR in roles:
        waiting.append(("Review", "review-queue", cases.waiting_count(user, project)))
    return {route: _step(project, f"{verb} {count:,}", route) for verb, route, count in waiting if count}


def phases(user: User, project: Project, roles: set[str], counts: Counter[str], usable: int) -> list[Phase]:
    """All of them for a manager, and for an adjudicator those in which they have a part."""
    way = _Way(user, project, roles, counts, usable)
    if Role.MANAGER not in roles:
        return [way.labelling(), way.disputes()]
    prelabels = [way.prelabels()] if catalogue.for_task(project.task) else []
    setting_up = [way.texts(), way.guidelines(), way.people(), way.calibration(), *prelabels]
    return [*setting_up, way.labelling(), way.disputes(), way.analysis(), way.release()]


def next_step(of: list[Phase]) -> Step | None:
    return next((phase.steps[0] for phase in of if phase.status == Status.DUE), None)


class _Way:
    def __init__(self, user: User, project: Project, roles: set[str], counts: Counter[str], usable: int) -> None:
        self.project, self.roles, self.counts, self.usable = project, roles, counts, usable
        self.total = counts.total()
        self.unread = counts[Item.State.NEW] + counts[Item.State.PARTIAL]
        self.is_read = self.total > 0 and not self.unread
        self.own = own_work(user, project, roles)
        self.round = annotation.open_round(project)
        self.invited = Counter(
            role
            for roles in open_invitations().filter(project=project).values_list("roles", flat=True)
            for role in roles
        )
        self.adjudicators = Member.objects.filter(project=project, role=Role.ADJUDICATOR).count()

    def step(self, action: str, route: str, *arguments: int, **query: str) -> Step:
        return _step(self.project, action, route, *arguments, **query)

    def mine(self, *routes: str) -> tuple[Step, ...]:
        return tuple(self.own[route] for route in routes if route in self.own)

    def is_running(self, *names: str) -> bool:
        return Job.objects.filter(project=self.project, name__in=names, state__in=ACTIVE).exists()

    def texts(self) -> Phase:
        project, title = self.project, "Texts"
        if self.is_running("import"):
            return Phase(title, Status.UNDER_WAY, "An import is waiting or running.")
        if self.total and project.meta_keys and not project.shown_meta and not self.is_read:
            says = f"{counted(self.total, 'item')}. Annotators see none of their metadata."
            return Phase(title, Status.DONE, says, (self.step("Show some", "settings"),))
        if self.total:
            return Phase(title, Status.DONE, f"{counted(self.total, 'item')}.")
        importing = self.step("Import texts", "import")
        if project.task != Task.ADDRESS:
            return Phase(title, Status.DUE, "A spreadsheet, a text file or another tool’s export.", (importing,))
        if size := Person.objects.filter(project=project).count():
            says = f"Each mention of the roster’s {counted(size, 'person,people')} will become an item."
            return Phase(title, Status.DUE, says, (importing,))
        says = "A roster says whose names to look for. Without one, a model finds them."
        return Phase(title, Status.DUE, says, (self.step("Upload a roster", "roster"), importing))

    def guidelines(self) -> Phase:
        project, title = self.project, "Labels and guidelines"
        labels = counted(len(project.question.offered_labels), "label") if project.question.label_list else "No labels"
        says = f"{labels}, and " + (
            f"revision {project.guidelines_revision} of the guidelines." if project.guidelines else "no guidelines yet."
        )
        steps: tuple[Step, ...] = () if project.question.label_list else (self.step("Add labels", "labels"),)
        steps += () if project.guidelines else (self.step("Write guidelines", "edit-guidelines"),)
        return Phase(title, Status.DONE if not steps else Status.OPTIONAL if self.is_read else Status.DUE, says, steps)

    def people(self) -> Phase:
        annotators, invited = annotators_of(self.project).count(), self.invited[Role.ANNOTATOR]
        says = f"{counted(annotators, 'annotator')} and {counted(self.adjudicators, 'adjudicator')}."
        missing = self.project.readings - annotators
        if missing <= 0 or self.is_read:
            return Phase("People", Status.DONE, says)
        if missing <= invited:
            says = f"Waiting for {counted(missing, 'annotator')} to join."
            return Phase("People", Status.UNDER_WAY, says, (self.step("See the invitations", "people"),))
        readings, overlap = self.project.readings, self.project.overlap_percent
        says = f"Each item gets {'up to ' if readings > 1 and overlap < 100 else ''}{counted(readings, 'reading')}."
        if annotators + invited:
            says += f" {counted(annotators + invited, 'annotator has,annotators have')} joined or been invited."
        return Phase(
            "People", Status.DUE, says, (self.step(f"Invite {counted(missing - invited, 'annotator')}", "people"),)
        )

    def calibration(self) -> Phase:
        title, start = "Calibration", self.step("Start a round", "calibration")
        if self.round and calibration.is_finished(self.project, self.round):
            end = replace(self.step("End the round", "calibration-end", self.round.number), is_posted=True)
            return Phase(title, Status.DUE, f"Everyone has finished {self.round}.", (end,))
        if self.round:
            steps = (*self.mine("label"), self.step("Follow the round", "calibration"))
            return Phase(
                title,
                Status.DUE if "label" in self.own else Status.UNDER_WAY,
                f"Round {self.round.number} is open.",
                steps,
            )
        if last := Round.objects.filter(project=self.project).order_by("number").last():
            answers = self.step("Compare the answers", "calibration-round", last.number)
            return Phase(title, Status.DONE, f"Round {last.number} has ended.", (answers,))
        says, new = "A round on the same few items shows where people differ.", self.counts[Item.State.NEW]
        if not self.total:
            return Phase(title, Status.LATER, says)
        is_due = new == self.total and self.project.readings > 1
        return Phase(
            title,
            Status.DUE if is_due else Status.OPTIONAL,
            says if new else "No round was held.",
            (start,) if new else (),
        )

    def prelabels(self) -> Phase:
        title, says = "Pre-labels", "A tagger can suggest answers. People still decide."
        if self.is_running("train", "prelabel"):
            return Phase(title, Status.UNDER_WAY, "A tagger’s job is waiting or running.")
        if self.unread and _prelabels_are_due(self.project):
            return Phase(title, Status.OPTIONAL, says, (self.step("Pre-label", "taggers"),))
        made = Prediction.objects.filter(item__project=self.project)
        if version := taggers.active_version(self.project):
            if Prediction.objects.filter(version=version).exists():
                return Phase(title, Status.DONE, f"From {version}.")
            return Phase(title, Status.OPTIONAL, f"The active tagger, {version}, has pre-labelled nothing.")
        if self.unread and (lacking := taggers.finals_lacking(self.project)):
            if not taggers.lacks_prelabels(self.project):
                return Phase(title, Status.DONE, "They came with the texts.")
            return Phase(title, Status.LATER, f"A tagger can suggest answers after {counted(lacking, 'more final')}.")
        if self.unread or made.exists():
            return Phase(title, Status.DONE, "They came with the texts.")
        return Phase(title, Status.OPTIONAL, "No tagger was used.") if self.total else Phase(title, Status.LATER, says)

    def labelling(self) -> Phase:
        # A manager finds the items of an open round in its own row.
        in_round = self.round and Role.MANAGER in self.roles
        title, steps = "Labelling", self.mine("discussions") if in_round else self.mine("label", "discussions")
        if not self.total:
            return Phase(title, Status.LATER, "Annotators answer without seeing each other’s answers.")
        if self.round and self.round.pauses_other_work:
            status, says = Status.LATER, "The main run begins when the round ends."
        elif self.unread:
            status = Status.LATER if self.counts[Item.State.NEW] == self.total else Status.UNDER_WAY
            says = f"{counted(self.unread, 'item is,items are')} waiting for annotators."
        else:
            status, says = Status.DONE, "No item is waiting for annotators."
        return Phase(title, Status.DUE if steps else status, says, steps)

    def disputes(self) -> Phase:
        title = "Adjudication"
        disputed = self.counts[Item.State.DISPUTE]
        if waiting := disputed or adjudication.waiting_count(self.project):
            says = f"{counted(waiting, 'item is,items are')} {'in dispute' if disputed else 'flagged'}."
            if steps := self.mine("adjudicate"):
                return Phase(title, Status.DUE, says, steps)
            if self.adjudicators:
                return Phase(title, Status.UNDER_WAY, says)
            status = Status.UNDER_WAY if self.invited[Role.ADJUDICATOR] else Status.DUE
            choose = self.step("Choose an adjudicator", "people", role=Role.ADJUDICATOR)
            return Phase(title, status, f"{says} Invite an adjudicator, or take that role.", (choose,))
        if sent_back := self.counts[Item.State.SENT_BACK]:
            return Phase(
                title, Status.UNDER_WAY, f"{counted(sent_back, 'item has,items have')} been sent back to annotators."
            )
        if self.is_read:
            return Phase(title, Status.DONE, "Every item is settled.")
        return Phase(title, Status.LATER, "An adjudicator settles disputes. None is waiting.")

    def analysis(self) -> Phase:
        if not (keys := self.project.meta_keys):
            status = Status.OPTIONAL if self.total else Status.LATER
            return Phase("Analysis", status, "With metadata, the finals can be compared between groups.")
        says = f"Compare the finals by {', '.join(keys[:_KEYS_NAMED])}{' and more' if keys[_KEYS_NAMED:] else ''}."
        if not self.usable:
            return Phase("Analysis", Status.LATER, says)
        return Phase("Analysis", Status.OPTIONAL, says, (self.step("Compare groups", "analyses"),))

    def release(self) -> Phase:
        title, says = "Release", "The finals and disputes, frozen with splits and a data card."
        export = (self.step("Export", "export"),) if self.is_read or self.usable else ()
        if self.is_running("release"):
            return Phase(title, Status.UNDER_WAY, "A release is being made.", export)
        last = Release.objects.filter(project=self.project).order_by("pk").last()
        if last:
            is_current, says = self._standing_of(last)
            if is_current:
                return Phase(
                    title, Status.DONE, says, (self.step("Open the release", "releases-show", last.pk), *export)
                )
        if not self.usable:
            return Phase(
                title, Status.LATER, "No item has a usable final." if self.is_read and not last else says, export
            )
        is_settled = self.is_read and not self.counts[Item.State.DISPUTE] and not self.counts[Item.State.SENT_BACK]
        steps = (self.step("Make a release", "releases-new"), *export)
        return Phase(title, Status.DUE if is_settled else Status.LATER, says, steps)

    def _standing_of(self, release: Release) -> tuple[bool, str]:
        """Whether it has today's finals, and what to say of it."""
        finals, disputed = earlier.final_count(release), release.manifest.get("disputed")
        holds = f"“{release}” holds {counted(finals, 'final')}"
        holds += f" and {counted(disputed, 'disputed item')}." if disputed else "."
        if finals != self.usable:
            return False, f"{holds} The finals have changed since, and number {self.usable:,}."
        try:
            is_current = earlier.holds_todays_finals(self.project, release, self.usable)
        except Refused:
            return False, f"The file of “{release}” is missing or damaged."
        return is_current, holds if is_current else f"{holds} The finals have changed since."


def _prelabels_are_due(project: Project) -> bool:
    return not taggers.finals_lacking(project) and taggers.lacks_prelabels(project)
