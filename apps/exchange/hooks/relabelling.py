from apps.annotation.models import Annotation, Retest
from apps.exchange.models import FormerValues, MarkedItem, SetAsideAnnotation, SetAsideRetest
from apps.labels.registries import RELABELLING_HOOKS, AnswerColumn, RelabellingHook


class ImportsHook(RelabellingHook):
    columns = (
        AnswerColumn(FormerValues, "final"),
        AnswerColumn(MarkedItem, "final"),
        *(AnswerColumn(SetAsideAnnotation, name, moved_from=Annotation) for name in ("answer", "prelabel")),
        *(AnswerColumn(SetAsideRetest, name, moved_from=Retest) for name in ("answer", "prelabel")),
    )


RELABELLING_HOOKS.add(ImportsHook())
