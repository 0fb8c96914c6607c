"""Keeps other questions' `when` in step with a renamed or merged label."""

from collections.abc import Iterable, Mapping
from typing import Any

from apps.labels.models import Relabelling
from apps.projects.models import Project
from apps.questions.models import Question


def _dependents(project: Project) -> list[Question]:
    return [question for question in project.question_list if project.question.key in question.when]


def _renamed(names: Iterable[str], new_names: Mapping[str, str]) -> list[str]:
    return list(dict.fromkeys(new_names.get(name, name) for name in names))


def _write(question: Question, key: str, names: list[str]) -> None:
    question.when = {**question.when, key: names}
    question.save(update_fields=["when"])


def widened_by_merge(project: Project, old: str, new: str) -> list[Question]:
    """The questions that are asked after one of the two labels, and would then be asked after both."""
    return [each for each in _dependents(project) if len({old, new} & set(each.when[project.question.key])) == 1]


def rename(project: Project, old: str, new: str) -> dict[str, Any]:
    """Returns the conditions as they were, for `Relabelling.before`."""
    key, before = project.question.key, {}
    for question in _dependents(project):
        before[str(question.pk)] = question.when[key]
        _write(question, key, _renamed(question.when[key], {old: new}))
    return {"when": before}


def undo_merge(project: Project, merge: Relabelling, today: Mapping[str, str]) -> None:
    key, old, new = project.question.key, today[merge.old], today[merge.new]
    for question in _dependents(project):
        now, had = question.when[key], _renamed(merge.before.get("when", {}).get(str(question.pk), ()), today)
        if set(now) == set(_renamed(had, {old: new})):
            _write(question, key, had)
        elif new in now:  # the condition was written while the two labels were one, so it meant both
            _write(question, key, [*now, old])
