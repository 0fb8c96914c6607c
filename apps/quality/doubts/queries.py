"""Which doubts still hold. Nothing tells a doubt that its final has changed, so each is checked as it is read."""

from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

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

    @property
    def item(self) -> Item:
        return self.doubt.item

    @property
    def was_settled_again(self) -> bool:
        return self.final.source == Final.Source.ADJUDICATED and self.final.at > self.doubt.raised_at

    @property
    def is_open(self) -> bool:
        return self.doubt.dismissed_by_id is None and not self.was_settled_again


def renamed(answer: Answer, text: str, labels: LabelSet) -> Answer | None:
    """Under today's names, or None if one of its labels is gone."""
    try:
        return answers.clean(answer, text=text, labels=labels)
    except Refused:
        return None


def current_doubts(project: Project, doubts: QuerySet[Doubt] | None = None) -> list[CurrentDoubt]:
    """The most confident first."""
    rows = (Doubt.objects.all() if doubts is None else doubts).filter(project=project, item__final__isnull=False)
    labels, found = LabelSet(project.question), []
    for doubt in rows.select_related("item__final", "dismissed_by").order_by("-score", "pk"):
        final, text = doubt.item.final, doubt.item.text
        doubted, settled, answer = (renamed(each, text, labels) for each in (doubt.final, final.answer, doubt.answer))
        # A merge of two labels may have ended the disagreement.
        if doubted == settled and answer and answer != settled:
            found.append(CurrentDoubt(doubt, final, answer))
    return found


def recipe(project: Project) -> dict[str, Any]:
    """The active tagger's, or with none the task's default."""
    if version := taggers.active_version(project):
        return {"tagger": version.tagger, "base": version.base, "settings": version.settings}
    tagger = catalogue.choose(project.question, None)
    return {"tagger": tagger.name, "base": taggers.bases_for(project, tagger)[0], "settings": tagger.parse_settings({})}
