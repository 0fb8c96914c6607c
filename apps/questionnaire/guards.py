"""Refuses the changes to a question that would falsify what is stored."""

from django.db.models import Q

from apps.core.errors import Refused
from apps.gazetteer.models import Entry
from apps.gazetteer.queries import has_gazetteer
from apps.labels.registries import answer_columns
from apps.projects.models import Project
from apps.projects.presets import Task
from apps.questions.answers import applies, is_always_answered
from apps.questions.models import Question
from apps.questions.spec import QuestionSpec
from apps.taggers.models import Version


def _is_fixed(question: Question) -> bool:
    return question.is_the_tasks_own and question.project.task in (Task.ADDRESS, Task.RHETORIC)


def has_answers(project: Project) -> bool:
    return any(column.counted_rows(project).exists() for column in answer_columns() if column.decides_state)


def why_kept(project: Project, question: Question) -> str:
    """Why the question cannot be deleted, lose a label or get another key or kind, or "" if it can."""
    if _is_fixed(question):
        return f"the {project.task} task’s taggers and figures rest on it"
    for column in answer_columns():
        rows = column.rows(Q((f"{column.field_name}__has_key", question.key)), item__project=project)
        if rows.exists():
            return "it has answers" if column.decides_state else "a draft, a ruling or a prediction answers it"
    if Version.objects.filter(question=question).exists():
        return "a tagger has been made for it"
    if has_gazetteer(project.about(question.key)) and Entry.objects.filter(project=project).exists():
        return "the gazetteer has entries for it"
    return ""


def check_what_is_left(project: Project) -> None:
    """After a deletion. Among several questions one may be passed over, but an only question may not."""
    if not is_always_answered(project):
        return
    key = project.question_list[0].key
    for column in (each for each in answer_columns() if each.decides_state):
        if column.rows(project=project).exclude(Q((f"{column.field_name}__has_key", key))).exists():
            raise Refused(f"That would leave only “{key}”, which some answers pass over. Retire the other instead.")


def check_change(project: Project, question: Question, spec: QuestionSpec) -> None:
    if _is_fixed(question) and ((spec.retired and not question.is_retired) or spec.scale != question.scale):
        change = "be retired" if spec.retired else "get another scale"
        raise Refused(f"“{question}” cannot {change}, because {why_kept(project, question)}.")
    if (falsifying := _falsifying(question, spec)) and (reason := why_kept(project, question)):
        raise Refused(f"“{question}” cannot {falsifying[0]}, because {reason}. {falsifying[1]}".strip())
    if spec.when != question.when:
        _check_condition(project, question, spec)


def _falsifying(question: Question, spec: QuestionSpec) -> tuple[str, str] | None:
    """The first such change, and what to do in its place."""
    if spec.key != question.key:
        return "get another key", ""
    if spec.kind != question.kind_name:
        return "become another kind of question", "Add a new question instead."
    given = {label.name: label for label in spec.labels}
    for label in question.label_list:
        if label.name not in given:
            return f"lose the label “{label}”", "Rename, merge or retire that under Settings › Labels."
        if given[label.name].set_apart not in (None, label.set_apart):
            return f"change whether “{label}” is set apart", ""
        if given[label.name].retired and not label.is_retired and _is_fixed(question):
            return f"retire “{label}” here", "See Settings › Labels."
    return None


def _check_condition(project: Project, question: Question, spec: QuestionSpec) -> None:
    """A condition may change, as long as no stored answer would then have a value that was not asked for."""
    changed = spec.unsaved()
    for column in answer_columns():
        if column.decides_state and spec.when:
            rows = column.counted_rows(project).filter(Q((f"{column.field_name}__has_key", question.key)))
            for key, answer in rows.values_list("item__key", column.field_name).iterator():
                # Keys that are not stored yet have no answers, so a condition on one rules out every answer.
                is_known = spec.when.keys() <= answer.keys()
                if applies(question, answer, project) and not (is_known and applies(changed, answer, project)):
                    raise Refused(
                        f"“{question}” has answers that the new condition would rule out, as on the item “{key[:80]}”. "
                        "Retire it, and add a new question with that condition."
                    )
