from collections.abc import Mapping
from typing import Any

from apps.labels.models import Relabelling
from apps.labels.registries import RELABELLING_HOOKS, AnswerColumn, RelabellingHook
from apps.projects.models import Project
from apps.questions.models import Question
from apps.taggers import probabilities
from apps.taggers.models import FormerPrediction, Prediction, Version
from apps.taggers.services import outdate_predictions


class ProbabilitiesColumn(AnswerColumn):
    def labels_in(self, question: Question, value: Any) -> list[str]:
        return list(value or ())

    def part(self, question: Question, value: Any) -> Any:
        return value

    def with_part(self, value: Any, part: Any) -> Any:
        return part

    def renamed(self, question: Question, value: Any, names: Mapping[str, str]) -> Any:
        return probabilities.renamed(value, names, question)


class TaggersHook(RelabellingHook):
    columns = (
        AnswerColumn(Prediction, "answer", version_column="version_id", preview_title="Predictions", has_question=True),
        AnswerColumn(FormerPrediction, "answer", version_column="version_id", moved_from=Prediction, has_question=True),
        ProbabilitiesColumn(Prediction, "probabilities", "version_id", has_question=True),
        ProbabilitiesColumn(FormerPrediction, "probabilities", "version_id", moved_from=Prediction, has_question=True),
    )

    def rename(self, project: Project, old: str, new: str) -> None:
        _retype_versions(project, {old: new})
        _rename_in_scores(project, old, new)

    def merge(self, project: Project, old: str, new: str) -> dict[str, Any]:
        # Scores stay as they are: they were measured with the two labels apart.
        return {"types": _retype_versions(project, {old: new})}

    def undo_merge(self, project: Project, merge: Relabelling, today: Mapping[str, str]) -> None:
        for pk, types in merge.before["types"].items():
            Version.objects.filter(project=project, pk=pk).update(types=[today.get(each, each) for each in types])
        # Pre-labels made while the labels were one have no original to go back to.
        outdate_predictions(project)


RELABELLING_HOOKS.add(TaggersHook())


def _retype_versions(project: Project, names: Mapping[str, str]) -> dict[int, list[str]]:
    """Returns the types that were replaced. A tagger's files keep its own names, which `former_names` translates."""
    replaced = {}
    for pk, types in list(Version.objects.filter(question=project.question).values_list("pk", "types")):
        if not names.keys().isdisjoint(types):
            replaced[pk] = types
            Version.objects.filter(pk=pk).update(types=list(dict.fromkeys(names.get(each, each) for each in types)))
    return replaced


def _rename_in_scores(project: Project, old: str, new: str) -> None:
    for pk, scores in list(Version.objects.filter(question=project.question).values_list("pk", "scores")):
        if not scores:
            continue
        for row in scores.get("labels", []):
            row["label"] = new if row["label"] == old else row["label"]
        for table in scores.get("tables", []):
            table["title"] = " against ".join(
                new if side == old else side for side in table["title"].split(" against ")
            )
        Version.objects.filter(pk=pk).update(scores=scores)
