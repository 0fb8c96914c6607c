from apps.adjudication import examples
from apps.adjudication.models import Ruling, RulingDraft
from apps.labels.registries import RELABELLING_HOOKS, AnswerColumn, RelabellingHook
from apps.people.models import User
from apps.projects.models import Project

RULINGS = AnswerColumn(Ruling, "answer", preview_title="Rulings")


class RulingsHook(RelabellingHook):
    columns = (RULINGS, AnswerColumn(Ruling, "replaced"), AnswerColumn(RulingDraft, "answer"))

    def finish(self, actor: User, project: Project) -> None:
        examples.update_label_names(actor=actor, project=project)


RELABELLING_HOOKS.add(RulingsHook())
