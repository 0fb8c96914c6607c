"""The kinds of question. A new kind is one module with a `KIND`, and one line in `KINDS`."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from apps.questions.kinds.kind import Kind

KINDS = {
    "label": "apps.questions.kinds.label",
    "labels": "apps.questions.kinds.labels",
    "spans": "apps.questions.kinds.spans",
}


def load(name: str) -> "Kind":
    return import_module(KINDS[name]).KIND
