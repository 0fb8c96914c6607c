"""What the labelling form shows of one item to one person."""

from dataclasses import dataclass
from functools import cached_property

from apps.annotation import prelabels
from apps.annotation.models import Lease
from apps.corpus import arrangement
from apps.corpus.arrangement import Arrangement
from apps.corpus.models import Item
from apps.formats.records import Answer
from apps.people.models import User
from apps.projects.models import Project
from apps.questions import answers
from apps.questions.models import Question
from apps.questions.steps import Step, is_stepped, steps_for


def shown_to(user: User, project: Project, item: Item) -> Arrangement:
    """How the person is shown the item's candidates, if it has any."""
    lease = Lease.objects.filter(item=item, annotator=user).first() if item.parts else None
    return arrangement.for_reader(project, item, user.pk, lease.shown_order if lease else None)


@dataclass(frozen=True)
class Sheet:
    """Its project and its answers have the current label names, and titles in place of the candidates' names."""

    item: Item
    shown: Arrangement
    saved: Answer | None
    draft: Answer | None
    suggested: dict[str, Answer]  # each question's pre-label, by its key

    @classmethod
    def of(cls, project: Project, lease: Lease, *, saved: Answer | None = None, draft: Answer | None = None) -> "Sheet":
        shown = arrangement.for_reader(project, lease.item, lease.annotator_id, lease.shown_order)
        saved, draft = (each and shown.mask(answers.current(each, project)) for each in (saved, draft))
        suggested = {}
        for question in project.question_list if lease.prelabel else ():
            if offered := shown.mask(answers.as_offered(prelabels.of_question(lease.prelabel, question), question)):
                suggested[question.key] = offered
        return cls(lease.item, shown, saved, draft, suggested)

    @property
    def project(self) -> Project:
        return self.shown.masked_project

    @cached_property
    def is_stepped(self) -> bool:
        return is_stepped(self.project.question_list)

    @cached_property
    def steps(self) -> list[Step]:
        work = {"saved": self.saved, "draft": self.draft, "suggested": self.suggested}
        return steps_for(self.project.question_list, self.item.parts, **work)

    @property
    def answered(self) -> list[Project]:
        """The project about each question that the saved answer has a value for."""
        return [self.project.about(each.key) for each in answers.answered(self.saved or {}, self.project)]

    # For a project with one question.

    @property
    def question(self) -> Question:
        return self.project.question

    @property
    def prelabel(self) -> Answer | None:
        return self.suggested.get(self.question.key)
