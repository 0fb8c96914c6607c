from apps.exchange.models import FormerValues
from apps.labels.registries import RELABELLING_HOOKS, AnswerColumn, RelabellingHook


class ImportsHook(RelabellingHook):
    columns = (AnswerColumn(FormerValues, "final"),)


RELABELLING_HOOKS.add(ImportsHook())
