"""What a person should do next: the work that waits for them, and the overview's checklist of phases."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

from django.urls import reverse

from apps.adjudication import queries as adjudication
from apps.annotation import queries as annotation
from apps.annotation.models import Round
from apps.core.errors import Refused
from apps.core.registry import Registry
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
from apps.taggers import catalogue
from apps.taggers import queries as taggers
from apps.taggers.models import Prediction

_KEYS_NAMED = 4


@dataclass(frozen=True)
class Step:
    action: str
    url: str
    is_posted: bool = False  # a button that acts at once, not a link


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
    summary: str
    steps: tuple[Step, ...] = ()


def _step(project: Project, action: str, route: str, *arguments: int, **query: str) -> Step:
    return Step(action, reverse(route, args=[project.slug, *arguments], query=query))


class NextAction(NamedTuple):
    """Something that can be waiting for a person with this role, shown as a button such as “Label 42”."""

    role: Role
    verb: str
    route: str
    waiting: Callable[[User, Project], int]


NEXT_ACTIONS = Registry[NextAction]("dashboard")
NEXT_ACTIONS.add(NextAction(Role.ANNOTATOR, "Label", "label", annotation.waiting_count))
NEXT_ACTIONS.add(NextAction(Role.ANNOTATOR, "Discuss", "discussions", adjudication.awaiting_reply))
NEXT_ACTIONS.add(
    NextAction(Role.ADJUDICATOR, "Adjudicate", "adjudicate", lambda _, project: adjudication.waiting_count(project))
)


def own_work(user: User, project: Project, roles: set[str]) -> dict[str, Step]:
    """What is waiting for this person, by route."""
    counts = {work: work.waiting(user, project) for work in NEXT_ACTIONS if work.role in roles}
    return {work.route: _step(project, f"{work.verb} {n:,}", work.route) for work, n in counts.items() if n}


def phases(user: User, project: Project, roles: set[str], counts: Counter[str], usable: int) -> list[Phase]:
    """The whole checklist for a manager, and two phases for an adjudicator. `usable` counts the usable finals."""
    checklist = _Checklist(user, project, roles, counts, usable)
    if Role.MANAGER not in roles:
        return [checklist.labelling(), checklist.disputes()]
    prelabels = [checklist.prelabels()] if catalogue.for_question(project.question) else []
    setting_up = [checklist.texts(), checklist.guidelines(), checklist.people(), checklist.calibration(), *prelabels]
    return [*setting_up, checklist.labelling(), checklist.disputes(), checklist.analysis(), checklist.release()]


def next_step(checklist: list[Phase]) -> Step | None:
    return next((phase.steps[0] for phase in checklist if phase.status == Status.DUE), None)


class _Checklist:
    """Has one method for each phase."""

    def __init__(self, user: User, project: Project, roles: set[str], counts: Counter[str], usable: int) -> None:
        self.project, self.roles, self.counts, self.usable = project, roles, counts, usable
        self.total = counts.total()
        self.unread = counts[Item.State.NEW] + counts[Item.State.PARTIAL]
        self.is_all_read = self.total > 0 and not self.unread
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

    def own_steps(self, *routes: str) -> tuple[Step, ...]:
        return tuple(self.own[route] for route in routes if route in self.own)

    def is_running(self, *names: str) -> bool:
        return Job.objects.filter(project=self.project, name__in=names, state__in=ACTIVE).exists()

    def texts(self) -> Phase:
        project, title = self.project, "Texts"
        if self.is_running("import"):
            return Phase(title, Status.UNDER_WAY, "An import is waiting or running.")
        if self.total and project.meta_keys and not project.shown_meta and not self.is_all_read:
            summary = f"{counted(self.total, 'item')}. Annotators see none of their metadata."
            return Phase(title, Status.DONE, summary, (self.step("Show some", "settings"),))
        if self.total:
            return Phase(title, Status.DONE, f"{counted(self.total, 'item')}.")
        importing = self.step("Import texts", "import")
        if project.task != Task.ADDRESS:
            return Phase(title, Status.DUE, "A spreadsheet, a text file or another tool’s export.", (importing,))
        if size := Person.objects.filter(project=project).count():
            summary = f"Each mention of the roster’s {counted(size, 'person,people')} will become an item."
            return Phase(title, Status.DUE, summary, (importing,))
        summary = "A roster says whose names to look for. Without one, a model finds them."
        return Phase(title, Status.DUE, summary, (self.step("Upload a roster", "roster"), importing))

    def guidelines(self) -> Phase:
        project, question, title = self.project, self.project.question, "Labels and guidelines"
        written = (
            f"revision {project.guidelines_revision} of the guidelines." if project.guidelines else "no guidelines yet."
        )
        labels = counted(len(question.offered_labels), "label") if question.label_list else "No labels"
        summary = f"{labels}, and {written}" if question.kind.has_labels else written.capitalize()
        lacks_labels = question.kind.has_labels and not question.label_list
        steps: tuple[Step, ...] = (self.step("Add labels", "labels"),) if lacks_labels else ()
        steps += () if project.guidelines else (self.step("Write guidelines", "edit-guidelines"),)
        return Phase(
            title, Status.DONE if not steps else Status.OPTIONAL if self.is_all_read else Status.DUE, summary, steps
        )

    def people(self) -> Phase:
        annotators, invited = annotators_of(self.project).count(), self.invited[Role.ANNOTATOR]
        summary = f"{counted(annotators, 'annotator')} and {counted(self.adjudicators, 'adjudicator')}."
        missing = self.project.readings - annotators
        if missing <= 0 or self.is_all_read:
            return Phase("People", Status.DONE, summary)
        if missing <= invited:
            summary = f"Waiting for {counted(missing, 'annotator')} to join."
            return Phase("People", Status.UNDER_WAY, summary, (self.step("See the invitations", "people"),))
        readings, overlap = self.project.readings, self.project.overlap_percent
        summary = f"Each item gets {'up to ' if readings > 1 and overlap < 100 else ''}{counted(readings, 'reading')}."
        if annotators + invited:
            summary += f" {counted(annotators + invited, 'annotator has,annotators have')} joined or been invited."
        return Phase(
            "People", Status.DUE, summary, (self.step(f"Invite {counted(missing - invited, 'annotator')}", "people"),)
        )

    def calibration(self) -> Phase:
        title, start = "Calibration", self.step("Start a round", "calibration")
        if self.round and calibration.is_finished(self.project, self.round):
            end = replace(self.step("End the round", "calibration-end", self.round.number), is_posted=True)
            return Phase(title, Status.DUE, f"Everyone has finished {self.round}.", (end,))
        if self.round:
            steps = (*self.own_steps("label"), self.step("Follow the round", "calibration"))
            return Phase(
                title,
                Status.DUE if "label" in self.own else Status.UNDER_WAY,
                f"Round {self.round.number} is open.",
                steps,
            )
        if last := Round.objects.filter(project=self.project).order_by("number").last():
            answers = self.step("Compare the answers", "calibration-round", last.number)
            return Phase(title, Status.DONE, f"Round {last.number} has ended.", (answers,))
        summary, new = "A round on the same few items shows where people differ.", self.counts[Item.State.NEW]
        if not self.total:
            return Phase(title, Status.LATER, summary)
        is_due = new == self.total and self.project.readings > 1
        return Phase(
            title,
            Status.DUE if is_due else Status.OPTIONAL,
            summary if new else "No round was held.",
            (start,) if new else (),
        )

    def prelabels(self) -> Phase:
        title, summary = "Pre-labels", "A tagger can suggest answers. People still decide."
        if self.is_running("train", "prelabel"):
            return Phase(title, Status.UNDER_WAY, "A tagger’s job is waiting or running.")
        if self.unread and _prelabels_are_due(self.project):
            return Phase(title, Status.OPTIONAL, summary, (self.step("Pre-label", "taggers"),))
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
        return (
            Phase(title, Status.OPTIONAL, "No tagger was used.") if self.total else Phase(title, Status.LATER, summary)
        )

    def labelling(self) -> Phase:
        # For a manager, an open round's items are offered under Calibration.
        in_round = self.round and Role.MANAGER in self.roles
        title = "Labelling"
        steps = self.own_steps("discussions") if in_round else self.own_steps("label", "discussions")
        if not self.total:
            return Phase(title, Status.LATER, "Annotators answer without seeing each other’s answers.")
        if self.round and self.round.pauses_other_work:
            status, summary = Status.LATER, "The main run begins when the round ends."
        elif self.unread:
            status = Status.LATER if self.counts[Item.State.NEW] == self.total else Status.UNDER_WAY
            summary = f"{counted(self.unread, 'item is,items are')} waiting for annotators."
        else:
            status, summary = Status.DONE, "No item is waiting for annotators."
        return Phase(title, Status.DUE if steps else status, summary, steps)

    def disputes(self) -> Phase:
        title = "Adjudication"
        disputed = self.counts[Item.State.DISPUTE]
        if waiting := disputed or adjudication.waiting_count(self.project):
            summary = f"{counted(waiting, 'item is,items are')} {'in dispute' if disputed else 'flagged'}."
            if steps := self.own_steps("adjudicate"):
                return Phase(title, Status.DUE, summary, steps)
            if self.adjudicators:
                return Phase(title, Status.UNDER_WAY, summary)
            status = Status.UNDER_WAY if self.invited[Role.ADJUDICATOR] else Status.DUE
            choose = self.step("Choose an adjudicator", "people", role=Role.ADJUDICATOR)
            return Phase(title, status, f"{summary} Invite an adjudicator, or take that role.", (choose,))
        if sent_back := self.counts[Item.State.SENT_BACK]:
            return Phase(
                title, Status.UNDER_WAY, f"{counted(sent_back, 'item has,items have')} been sent back to annotators."
            )
        if self.is_all_read:
            return Phase(title, Status.DONE, "Every item is settled.")
        return Phase(title, Status.LATER, "An adjudicator settles disputes. None is waiting.")

    def analysis(self) -> Phase:
        if not (keys := self.project.meta_keys):
            status = Status.OPTIONAL if self.total else Status.LATER
            return Phase("Analysis", status, "With metadata, the finals can be compared between groups.")
        summary = f"Compare the finals by {', '.join(keys[:_KEYS_NAMED])}{' and more' if keys[_KEYS_NAMED:] else ''}."
        if not self.usable:
            return Phase("Analysis", Status.LATER, summary)
        return Phase("Analysis", Status.OPTIONAL, summary, (self.step("Compare groups", "analyses"),))

    def release(self) -> Phase:
        title, summary = "Release", "The finals and disputes, frozen with splits and a data card."
        export = (self.step("Export", "export"),) if self.is_all_read or self.usable else ()
        if self.is_running("release"):
            return Phase(title, Status.UNDER_WAY, "A release is being made.", export)
        last = Release.objects.filter(project=self.project).order_by("pk").last()
        if last:
            is_current, summary = self._describe_release(last)
            if is_current:
                return Phase(
                    title, Status.DONE, summary, (self.step("Open the release", "releases-show", last.pk), *export)
                )
        if not self.usable:
            return Phase(
                title, Status.LATER, "No item has a usable final." if self.is_all_read and not last else summary, export
            )
        is_settled = self.is_all_read and not self.counts[Item.State.DISPUTE] and not self.counts[Item.State.SENT_BACK]
        steps = (self.step("Make a release", "releases-new"), *export)
        return Phase(title, Status.DUE if is_settled else Status.LATER, summary, steps)

    def _describe_release(self, release: Release) -> tuple[bool, str]:
        """Whether it holds the present finals, and a sentence about it."""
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
