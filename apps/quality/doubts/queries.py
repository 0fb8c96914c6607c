"""Which doubts still hold. Nothing tells a doubt that its final has changed, so each is checked as it is read."""

from dataclasses import dataclass
from typing import Any

from apps.core.errors import Refused
from apps.corpus.models import Final, Item
from apps.formats.records import Answer
from apps.projects.models import Project
from apps.quality.models import Doubt
from apps.questions import answers
from apps.questions.label_set import LabelSet
from apps.taggers import catalogue
from apps.taggers import queries as taggers


@dataclass(frozen=True)
class CurrentDoubt:
    """A doubt whose item still has the doubted final."""

    doubt: Doubt
    final: Final
    answer: Answer  # the tagger's, under today's label names
    is_rest_changed: bool  # the final has since been given another value for some other question

    @property
    def item(self) -> Item:
        return self.doubt.item

    @property
    def was_settled_again(self) -> bool:
        is_later = self.final.source == Final.Source.ADJUDICATED and self.final.at > self.doubt.raised_at
        # A ruling that changed another question was about that one.
        return is_later and not self.is_rest_changed

    @property
    def is_open(self) -> bool:
        return self.doubt.dismissed_by_id is None and not self.was_settled_again


def renamed(answer: Answer, text: str, labels: LabelSet) -> Answer | None:
    """The value of the labels' question, under today's names. None if it has none, or one of its labels is gone."""
    try:
        return answers.clean(answer, text=text, labels=labels)
    except Refused:
        return None


def current_doubts(project: Project, item_id: int | None = None) -> list[CurrentDoubt]:
    """On the question in focus, the most confident first."""
    rows = Doubt.objects.filter(question=project.question, item__final__isnull=False)
    rows = rows if item_id is None else rows.filter(item=item_id)
    labels, found = LabelSet(project.question), []
    for doubt in rows.select_related("item__final", "dismissed_by").order_by("-score", "item"):
        final, text = doubt.item.final, doubt.item.text
        doubted, settled, answer = (renamed(each, text, labels) for each in (doubt.final, final.answer, doubt.answer))
        # A merge of two labels may have ended the disagreement.
        if settled and doubted == settled and answer and answer != settled:
            then, now = ({**answers.current(each, project), **settled} for each in (doubt.final, final.answer))
            found.append(CurrentDoubt(doubt, final, answer, is_rest_changed=then != now))
    return found


def if_accepted(project: Project, doubt: CurrentDoubt) -> Answer | None:
    """The final with the tagger's value, and without what that rules out. None if it takes the adjudication page.

    It does where a required question would lack its answer, and where a rule chose the other values, unchecked.
    """
    final = answers.current(doubt.final.answer, project)
    changed = answers.applicable(final | doubt.answer, project)
    if doubt.final.is_by_rule or project.question.key not in changed:
        return None
    try:
        return answers.clean_submitted(changed, doubt.item, project, replaces=final)
    except Refused:
        return None


def has_tagger(project: Project) -> bool:
    return bool(catalogue.for_question(project.question))


def recipe(project: Project) -> dict[str, Any]:
    """The active tagger's, or the task's default where there is none or it is a language model."""
    if version := taggers.active_trained(project):
        return {"tagger": version.tagger, "base": version.base, "settings": version.settings}
    tagger = catalogue.choose(project.question, None)
    return {"tagger": tagger.name, "base": taggers.bases_for(project, tagger)[0], "settings": tagger.parse_settings({})}
