from collections.abc import Mapping
from typing import Any

from apps.gazetteer.models import IN_FORCE, Entry
from apps.gazetteer.queries import has_gazetteer
from apps.gazetteer.services import retyping
from apps.labels.models import Relabelling
from apps.labels.registries import RELABELLING_HOOKS, AnswerColumn, RelabellingHook
from apps.projects.models import Project
from apps.questions.models import Question
from apps.taggers.models import Prediction


class MatchesColumn(AnswerColumn):
    """Holds no answer, but the list of gazetteer matches behind a prediction."""

    def labels_in(self, question: Question, value: Any) -> list[str]:
        return [match["label"] for match in value]

    def part(self, question: Question, value: Any) -> Any:
        return value

    def with_part(self, value: Any, part: Any) -> Any:
        return part

    def renamed(self, question: Question, value: Any, names: Mapping[str, str]) -> Any:
        return [{**match, "label": names.get(match["label"], match["label"])} for match in value]


class GazetteerHook(RelabellingHook):
    columns = (MatchesColumn(Prediction, "matches", version_column="version_id", has_question=True),)

    def rename(self, project: Project, old: str, new: str) -> None:
        if has_gazetteer(project):
            retyping.retype(project, old, new)
            retyping.retitle(project, old, new)

    def merge(self, project: Project, old: str, new: str) -> dict[str, Any]:
        return {"entries": retyping.retype(project, old, new)} if has_gazetteer(project) else {}

    def undo_merge(self, project: Project, merge: Relabelling, today: Mapping[str, str]) -> None:
        if has_gazetteer(project) and "entries" in merge.before:
            retyping.take_back(project, merge.old, merge.before["entries"])

    def preview_merge(self, project: Project, old: str, new: str, items: set[int]) -> dict[str, int]:
        entries = Entry.objects.filter(IN_FORCE, project=project, label=old)
        return {"Gazetteer entries": entries.count()} if has_gazetteer(project) else {}


RELABELLING_HOOKS.add(GazetteerHook())
