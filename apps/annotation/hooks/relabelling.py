from collections import defaultdict
from collections.abc import Sequence

from django.db.models import Q

from apps.annotation import standing
from apps.annotation.models import Annotation, Lease, Retest
from apps.corpus.models import Item
from apps.formats.records import Answer
from apps.labels.registries import RELABELLING_HOOKS, AnswerColumn, RelabellingHook
from apps.projects.models import Project
from apps.questions.answers import all_agree

ANNOTATIONS = AnswerColumn(
    Annotation, "answer", preview_title="Annotations", count_filter=Q(is_current=True), decides_state=True
)


class AnnotationsHook(RelabellingHook):
    columns = (
        ANNOTATIONS,
        AnswerColumn(Annotation, "prelabel"),
        AnswerColumn(Retest, "answer"),
        AnswerColumn(Retest, "prelabel"),
        AnswerColumn(Lease, "prelabel"),
        AnswerColumn(Lease, "draft"),
    )

    def preview_merge(self, project: Project, old: str, new: str, items: set[int]) -> dict[str, int]:
        disputed = Annotation.objects.counted().filter(
            project=project, item__state=Item.State.DISPUTE, item__reopened=False
        )
        question = project.question
        merged: dict[int, list[Answer]] = defaultdict(list)
        for item, answer in disputed.values_list("item", "answer").iterator():
            if item in items:
                merged[item].append(question.kind.renamed(answer, {old: new}) if question.key in answer else answer)
        return {"Disputes that become unanimous finals": sum(all_agree(each, project) for each in merged.values())}

    def items_rewritten(self, project: Project, items: Sequence[Item], *, is_rename: bool) -> None:
        # A rename changes no answer's meaning, so a ruling that someone is about to send still holds.
        standing.refresh(project, items, answers_changed=not is_rename)


RELABELLING_HOOKS.add(AnnotationsHook())
