"""A project's label set, and how a spelling in a file or a form is matched to it."""

import math
from collections.abc import Sequence

from apps.projects.errors import Refused
from apps.projects.models import Label, Project, Scale

MAX_LABELS = 1000
MAX_NAME_LENGTH = 200


def as_number(name: str) -> float | None:
    try:
        number = float(name)
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _folded(name: str) -> str:
    return " ".join(name.casefold().split())


class LabelSet:
    """Matches regardless of case and stray spaces. With `may_grow`, an unknown name is collected in `added`."""

    def __init__(self, project: Project, *, may_grow: bool = False, for_new_work: bool = False) -> None:
        self.project = project
        self.may_grow = may_grow
        self.added: list[str] = []
        self._retired = {label.name for label in project.label_list if label.is_retired and for_new_work}
        self._known = {self._identity(name): name for name in project.label_names}

    def _identity(self, name: str) -> str | float:
        # On an ordered scale "3" and "3.0" are one label: spreadsheets write both.
        number = as_number(name) if self.project.scale != Scale.NOMINAL else None
        return _folded(name) if number is None else number

    def resolve(self, name: str) -> str:
        identity = self._identity(name)
        if identity not in self._known:
            self._known[identity] = self._admit(name.strip())
            self.added.append(name.strip())
        if self._known[identity] in self._retired:
            raise Refused(f"The label “{self._known[identity]}” has been retired. Reload the page and choose another.")
        return self._known[identity]

    def _admit(self, name: str) -> str:
        if not name:
            raise Refused("A label is empty.")
        if not self.may_grow:
            names = list(self._known.values())
            listed = ", ".join(names[:12]) + (", …" if len(names) > 12 else "")
            raise Refused(f"“{name[:80]}” is not one of the project's labels ({listed}).")
        if len(name) > MAX_NAME_LENGTH:
            raise Refused(f"The label “{name[:40]}…” is longer than {MAX_NAME_LENGTH} characters.")
        if self.project.scale == Scale.INTERVAL and as_number(name) is None:
            raise Refused(f"The label “{name}” is not a number, and the project's scale is interval.")
        if len(self._known) >= MAX_LABELS:
            raise Refused(f"“{name}” would be one more than the {MAX_LABELS:,} labels that a project can have.")
        return name


def append_labels(project: Project, names: Sequence[str]) -> None:
    """Add the names that are new. Call inside a service's transaction."""
    vars(project).pop("label_list", None)
    labels = LabelSet(project, may_grow=True)
    for name in names:
        labels.resolve(name)
    rows = [*project.label_list, *(Label(project=project, name=name) for name in labels.added)]
    # Imports meet labels in no useful order, and ordinal alpha depends on it.
    if project.labels_from_imports and all(as_number(row.name) is not None for row in rows):
        rows.sort(key=lambda row: float(row.name))
    for position, row in enumerate(rows):
        if row.pk is None or row.position != position:
            row.position = position
            row.save()
    vars(project).pop("label_list", None)
