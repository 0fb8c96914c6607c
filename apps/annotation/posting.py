"""Reads what the labelling page sends. The project's questions may have changed since the page was loaded."""

from django.http import QueryDict

from apps.corpus.models import Item
from apps.formats.records import Answer
from apps.projects.models import Project
from apps.questions import answers, steps
from apps.questions.models import Question


def asked(project: Project) -> str:
    """The page carries this along, to say which questions it has."""
    return " ".join(f"{question.key}:{question.kind_name}" for question in project.asked_questions)


def is_outdated(form: QueryDict, project: Project) -> bool:
    return "asked" in form and form["asked"] != asked(project)


def _keys_on_page(form: QueryDict) -> list[str]:
    return [entry.partition(":")[0] for entry in form.get("asked", "").split()]


def answer(form: QueryDict, project: Project) -> Answer:
    """Not yet cleaned."""
    if not steps.is_stepped(project.question_list):
        return project.question.kind.from_form(form)
    # A page from when the project had one question is finished by being sent.
    return steps.posted(form, project.asked_questions, finished=() if "stepped" in form else _keys_on_page(form))


def unfinished_alone(form: QueryDict, project: Project) -> Answer:
    """The draft of a page with one question."""
    if project.has_several_questions:
        return steps.posted(form, project.asked_questions)
    kind = project.question.kind
    return {} if kind.is_single and not kind.is_answered(form) else kind.from_form(form)


def not_asked_yet(form: QueryDict, project: Project, item: Item, given: Answer) -> list[Question]:
    """The questions that apply after this answer, and that the page did not have."""
    if not is_outdated(form, project):
        return []
    on_page = _keys_on_page(form)
    added = [each for each in project.asked_questions if each.key not in on_page and each.kind.can_be_asked(item.parts)]
    cleaned = answers.clean_whole(given, item, answers.label_sets(project)) if added else {}
    return [question for question in added if answers.applies(question, cleaned, project)]


def progress_when_sent(form: QueryDict, project: Project, given: Answer) -> steps.Progress:
    """Sending finishes every question that the page showed, including those that were passed over."""
    progress, on_page = steps.posted_progress(form, project.question_list), _keys_on_page(form)
    for question in project.asked_questions:
        if question.key in on_page and answers.applies(question, given, project):
            decided = form.get(f"decided-{question.key}", form.get("decided", ""))
            progress[question.key] = {"finished": True, "decided": steps.indexes(decided)}
    return progress
