"""The kinds of question. A new kind is one module with a subclass of `kind.Kind`, and one line in `KINDS`."""

from functools import cache
from typing import TYPE_CHECKING

from django.utils.module_loading import import_string

if TYPE_CHECKING:
    from apps.questions.kinds.kind import Kind

KINDS = {
    "label": "apps.questions.kinds.label.OneLabel",
    "labels": "apps.questions.kinds.labels.SeveralLabels",
    "spans": "apps.questions.kinds.spans.Spans",
    "text": "apps.questions.kinds.text.FreeText",
    "ranking": "apps.questions.kinds.ranking.Ranking",
}


@cache
def load(name: str) -> "type[Kind]":
    return import_string(KINDS[name])
