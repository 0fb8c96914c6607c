from collections.abc import Sequence

from apps.adjudication import examples
from apps.adjudication.models import Ruling, RulingDraft
from apps.adjudication.rules.queries import finals_by_rule
from apps.adjudication.rules.services import withdraw
from apps.corpus.models import Item
from apps.labels.registries import RELABELLING_HOOKS, AnswerColumn, RelabellingHook
from apps.people.models import User
from apps.projects.models import Project

RULINGS = AnswerColumn(Ruling, "answer", preview_title="Rulings")


class RulingsHook(RelabellingHook):
    columns = (RULINGS, AnswerColumn(Ruling, "replaced"), AnswerColumn(RulingDraft, "answer"))

    def preview_merge(self, project: Project, old: str, new: str, items: set[int]) -> dict[str, int]:
        count = len(items.intersection(finals_by_rule(project).values_list("pk", flat=True)))
        return {"Finals by a rule that are withdrawn, since their votes change": count} if count else {}

    def items_rewritten(self, project: Project, items: Sequence[Item], *, is_rename: bool) -> None:
        # A merge, or its undoing, changes the votes that a rule counted.
        if not is_rename:
            withdraw(project, items)

    def finish(self, actor: User, project: Project) -> None:
        examples.update_label_names(actor=actor, project=project)


RELABELLING_HOOKS.add(RulingsHook())
