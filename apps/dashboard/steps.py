"""What a person should do next: the work that waits for them, and the overview's checklist.

The checklist has a row for each phase of a project, from importing texts to a release. A row has a status, a sentence
and some buttons (steps). The first button of the first row that is due is shown as the next step.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial
from itertools import chain
from typing import NamedTuple

from django.urls import reverse

from apps.adjudication import queries as adjudication
from apps.annotation import queries as annotation
from apps.annotation.models import Round
from apps.annotation.sampling.progress import progress
from apps.core.errors import Refused
from apps.core.registry import Registry
from apps.core.wording import counted, joined
from apps.corpus.models import Item, Person
from apps.corpus.queries import finals_without_text, without_text
from apps.jobs.models import ACTIVE, Job
from apps.people.models import User
from apps.projects.access import question_url
from apps.projects.models import Member, Project, Role
from apps.projects.presets import Task
from apps.projects.services.people import annotators_of, open_invitations
from apps.quality.calibration import queries as calibration
from apps.releases import earlier
from apps.releases.models import Release
from apps.taggers import catalogue, showing
from apps.taggers import queries as taggers
from apps.taggers.models import Prediction

_KEYS_NAMED = 4  # metadata keys, in the Analysis row
_MANY_DISPUTES = 20  # fewer are soon settled by hand
_PRELABELS = "A tagger can suggest answers. People still decide."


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


class Phase(NamedTuple):
    title: str
    status: Status
    summary: str
    steps: list[Step]


_State = tuple[Status, str, list[Step]]  # a phase without its title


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


def next_step(checklist: list[Phase]) -> Step | None:
    return next((phase.steps[0] for phase in checklist if phase.status == Status.DUE), None)


class Checklist:
    def __init__(self, user: User, project: Project, roles: set[str], counts: Counter[str], usable: int) -> None:
        """`counts` are of items, by state. `usable` counts the finals whose label is not set apart."""
        self.project, self.roles, self.counts, self.usable = project, roles, counts, usable
        self.total, self.textless = counts.total(), without_text(project).count()
        self.releasable = usable - (finals_without_text(project).count() if self.textless else 0)
        self.unread = counts[Item.State.NEW] + counts[Item.State.PARTIAL]  # items that lack a reading
        self.is_all_read = self.total > 0 and not self.unread
        self.step = partial(_step, project)
        self.own_work = own_work(user, project, roles)
        asked = project.asked_questions
        self.taggable = [project.about(question.key) for question in asked if catalogue.for_question(question)]
        self.round = annotation.open_round(project)  # of calibration
        invitations = open_invitations().filter(project=project).values_list("roles", flat=True)
        self.invited = Counter(chain.from_iterable(invitations))  # by role
        self.adjudicators = Member.objects.filter(project=project, role=Role.ADJUDICATOR).count()

    def phases(self) -> list[Phase]:
        """All of them for a manager, and two for an adjudicator."""
        shown = {"Labelling": self.labelling, "Adjudication": self.disputes}
        if Role.MANAGER in self.roles:
            shown = {
                "Texts": self.texts,
                f"{'Labels' if len(self.project.question_list) == 1 else 'Questions'} and guidelines": self.guidelines,
                "People": self.people,
                "Calibration": self.calibration,
                **({"Pre-labels": self.prelabels} if self.taggable else {}),
                **shown,
                **({"Random sample": self.sample} if self.project.sample_key else {}),
                "Analysis": self.analysis,
                "Release": self.release,
            }
        return [Phase(title, *state()) for title, state in shown.items()]

    def own_steps(self, *routes: str) -> list[Step]:
        return [self.own_work[route] for route in routes if route in self.own_work]

    def is_running(self, *names: str) -> bool:
        return Job.objects.filter(project=self.project, name__in=names, state__in=ACTIVE).exists()

    def texts(self) -> _State:
        project, items = self.project, counted(self.total, "item")
        if self.is_running("import"):
            return Status.UNDER_WAY, "An import is waiting or running.", []
        if self.textless:
            summary = f"{items}, {self.textless:,} without a text. A file with the same ids can bring the texts."
            return Status.OPTIONAL, summary, [self.step("Import texts", "import")]
        if self.unread and project.meta_keys and not project.shown_meta:
            return Status.DONE, f"{items}. Annotators see none of their metadata.", [self.step("Show some", "settings")]
        if self.total:
            return Status.DONE, f"{items}.", []
        importing = self.step("Import texts", "import")
        if project.task != Task.ADDRESS:
            return Status.DUE, "A spreadsheet, a text file or another tool’s export.", [importing]
        if size := Person.objects.filter(project=project).count():
            summary = f"Each mention of the roster’s {counted(size, 'person,people')} will become an item."
            return Status.DUE, summary, [importing]
        summary = "A roster says whose names to look for. Without one, a model finds them."
        return Status.DUE, summary, [self.step("Upload a roster", "roster"), importing]

    def guidelines(self) -> _State:
        project, asked = self.project, self.project.asked_questions
        written, steps = f"revision {project.guidelines_revision} of the guidelines.", []
        if not asked:
            steps.append(self.step("Add questions", "questions"))
        if bare := next((each for each in asked if each.kind.has_labels and not each.label_list), None):
            action = f"Add labels to “{bare.key}”" if project.has_several_questions else "Add labels"
            steps.append(Step(action, question_url("labels", project.about(bare.key))))
        if not project.guidelines:
            written = "no guidelines yet."
            steps.append(self.step("Write guidelines", "edit-guidelines"))
        if len(project.question_list) != 1:
            summary = f"{counted(len(asked), 'question') if asked else 'No questions'}, and {written}"
        elif (question := project.question).kind.has_labels:
            labels = counted(len(question.offered_labels), "label") if question.label_list else "No labels"
            summary = f"{labels}, and {written}"
        else:
            summary = written.capitalize()
        if not steps:
            return Status.DONE, summary, []
        return Status.OPTIONAL if self.is_all_read else Status.DUE, summary, steps

    def people(self) -> _State:
        annotators, invited = annotators_of(self.project).count(), self.invited[Role.ANNOTATOR]
        missing = self.project.readings - annotators
        if missing <= 0 or self.is_all_read:
            summary = f"{counted(annotators, 'annotator')} and {counted(self.adjudicators, 'adjudicator')}."
            return Status.DONE, summary, []
        if missing <= invited:
            summary = f"Waiting for {counted(missing, 'annotator')} to join."
            return Status.UNDER_WAY, summary, [self.step("See the invitations", "people")]
        readings, overlap = self.project.readings, self.project.overlap_percent
        summary = f"Each item gets {'up to ' if readings > 1 and overlap < 100 else ''}{counted(readings, 'reading')}."
        if annotators + invited:
            summary += f" {counted(annotators + invited, 'annotator has,annotators have')} joined or been invited."
        return Status.DUE, summary, [self.step(f"Invite {counted(missing - invited, 'annotator')}", "people")]

    def calibration(self) -> _State:
        if self.round and calibration.is_finished(self.project, self.round):
            end = replace(self.step("End the round", "calibration-end", self.round.number), is_posted=True)
            return Status.DUE, f"Everyone has finished {self.round}.", [end]
        if self.round:
            own, follow = self.own_steps("label"), self.step("Follow the round", "calibration")
            return Status.DUE if own else Status.UNDER_WAY, f"Round {self.round.number} is open.", [*own, follow]
        if last := Round.objects.filter(project=self.project).order_by("number").last():
            answers = self.step("Compare the answers", "calibration-round", last.number)
            return Status.DONE, f"Round {last.number} has ended.", [answers]
        summary, new = "A round on the same few items shows where people differ.", self.counts[Item.State.NEW]
        if not self.total:
            return Status.LATER, summary, []
        if not new:
            return Status.OPTIONAL, "No round was held.", []
        is_due = new == self.total and self.project.readings > 1
        return Status.DUE if is_due else Status.OPTIONAL, summary, [self.step("Start a round", "calibration")]

    def prelabels(self) -> _State:
        if self.is_running("train", "prelabel"):
            return Status.UNDER_WAY, "A tagger’s job is waiting or running.", []
        states = {about.question.key: self._prelabels_of(about) for about in self.taggable}
        if not self.project.has_several_questions:
            return next(iter(states.values()))
        steps = [step for *_, own in states.values() for step in own][:1]
        if done := [key for key, (status, *_) in states.items() if status == Status.DONE]:
            return Status.OPTIONAL if steps else Status.DONE, f"For {joined(done)}.", steps
        if steps:
            return Status.OPTIONAL, _PRELABELS, steps
        return next(iter(states.values()))

    def _prelabels_of(self, project: Project) -> _State:
        """For the question in focus."""
        summary = _PRELABELS
        if self.unread and _prelabels_are_due(project):
            return Status.OPTIONAL, summary, [Step("Pre-label", question_url("taggers", project))]
        if not (choice := showing.choice_of(project.question)).is_automatic:
            return Status.DONE, f"Only {choice.tagger} is shown." if choice.tagger else "None are shown, by choice.", []
        if version := taggers.active_version(project):
            if Prediction.objects.filter(version=version).exists():
                return Status.DONE, f"From {version}.", []
            return Status.OPTIONAL, f"The active tagger, {version}, has pre-labelled nothing.", []
        if self.unread and (lacking := taggers.finals_lacking(project)) and taggers.lacks_prelabels(project):
            return Status.LATER, f"A tagger can suggest answers after {counted(lacking, 'more final')}.", []
        # With no tagger here, any pre-labels were imported. Unread items that lack one were dealt with above.
        if self.unread or Prediction.objects.filter(question=project.question).exists():
            return Status.DONE, "They came with the texts.", []
        return (Status.OPTIONAL, "No tagger was used.", []) if self.total else (Status.LATER, summary, [])

    def labelling(self) -> _State:
        if not self.total:
            return Status.LATER, "Annotators answer without seeing each other’s answers.", []
        # For a manager, an open round's items are offered under Calibration.
        in_round = self.round and Role.MANAGER in self.roles
        steps = self.own_steps("discussions") if in_round else self.own_steps("label", "discussions")
        if self.round and self.round.pauses_other_work:
            status, summary = Status.LATER, "The main run begins when the round ends."
        elif self.unread:
            status = Status.LATER if self.counts[Item.State.NEW] == self.total else Status.UNDER_WAY
            summary = f"{counted(self.unread, 'item is,items are')} waiting for annotators."
        elif waiting := self.counts[Item.State.NO_TEXT]:
            status, summary = Status.LATER, f"{counted(waiting, 'item needs,items need')} a text to be read again."
        else:
            status, summary = Status.DONE, "No item is waiting for annotators."
        return Status.DUE if steps else status, summary, steps

    def disputes(self) -> _State:
        disputed = self.counts[Item.State.DISPUTE]
        if waiting := disputed or adjudication.waiting_count(self.project):
            summary = f"{counted(waiting, 'item is,items are')} {'in dispute' if disputed else 'flagged'}."
            is_many = disputed >= _MANY_DISPUTES and Role.MANAGER in self.roles
            has_votes = any(each.kind.has_labels and not each.kind.marks_text for each in self.project.asked_questions)
            by_rule = [self.step("Settle by a rule", "settle")] if is_many and has_votes else []
            if steps := self.own_steps("adjudicate"):
                return Status.DUE, summary, [*steps, *by_rule]
            if self.adjudicators:
                return Status.UNDER_WAY, summary, by_rule
            status = Status.UNDER_WAY if self.invited[Role.ADJUDICATOR] else Status.DUE
            choose = self.step("Choose an adjudicator", "people", role=Role.ADJUDICATOR)
            return status, f"{summary} Invite an adjudicator, or take that role.", [choose, *by_rule]
        if sent_back := self.counts[Item.State.SENT_BACK]:
            return Status.UNDER_WAY, f"{counted(sent_back, 'item has,items have')} been sent back to annotators.", []
        if self.is_all_read and not self.counts[Item.State.NO_TEXT]:
            return Status.DONE, "Every item is settled.", []
        return Status.LATER, "An adjudicator settles disputes. None is waiting.", []

    def sample(self) -> _State:
        if not (served := progress(self.project)):
            return Status.LATER, "", []
        query = {"question": served.question} if self.project.has_several_questions else {}
        status = Status.DONE if served.is_done else Status.DUE if served.why_stuck else Status.UNDER_WAY
        summary = " ".join([served.sentence, *served.why_stuck])
        return status, summary, [self.step("See the estimate", "estimate", **query)]

    def analysis(self) -> _State:
        if not (keys := self.project.meta_keys):
            status = Status.OPTIONAL if self.total else Status.LATER
            return status, "With metadata, the finals can be compared between groups.", []
        summary = f"Compare the finals by {', '.join(keys[:_KEYS_NAMED])}{' and more' if keys[_KEYS_NAMED:] else ''}."
        if not self.usable:
            return Status.LATER, summary, []
        return Status.OPTIONAL, summary, [self.step("Compare groups", "analyses")]

    def release(self) -> _State:
        summary = "The finals and disputes, frozen with splits and a data card."
        export = [self.step("Export", "export")] if self.is_all_read or self.usable else []
        if self.is_running("release"):
            return Status.UNDER_WAY, "A release is being made.", export
        if last := Release.objects.filter(project=self.project).order_by("pk").last():
            is_current, summary = self._describe_release(last)
            if is_current:
                return Status.DONE, summary, [self.step("Open the release", "releases-show", last.pk), *export]
        if self.total and self.textless == self.total:
            return Status.LATER, "A release needs the texts. An export does not.", export
        if not self.releasable:
            return Status.LATER, "No item has a usable final." if self.is_all_read and not last else summary, export
        is_settled = self.is_all_read and not self.counts[Item.State.DISPUTE] and not self.counts[Item.State.SENT_BACK]
        steps = [self.step("Make a release", "releases-new"), *export]
        return Status.DUE if is_settled else Status.LATER, summary, steps

    def _describe_release(self, release: Release) -> tuple[bool, str]:
        """Whether it holds the present finals, and a sentence about it."""
        finals, disputed = earlier.final_count(release), release.manifest.get("disputed")
        holds = f"“{release}” holds {counted(finals, 'final')}"
        holds += f" and {counted(disputed, 'disputed item')}." if disputed else "."
        if finals != self.releasable:
            return False, f"{holds} The finals have changed since, and number {self.releasable:,}."
        try:
            is_current = earlier.holds_todays_finals(self.project, release, self.releasable)
        except Refused:
            return False, f"The file of “{release}” is missing or damaged."
        return is_current, holds if is_current else f"{holds} The finals have changed since."


def _prelabels_are_due(project: Project) -> bool:
    return not taggers.finals_lacking(project) and taggers.lacks_prelabels(project)
