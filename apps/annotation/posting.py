"""Reads what the labelling page sends. The project's questions may have changed since the page was loaded."""

from zlib import crc32

from django.http import QueryDict

from apps.corpus.models import Item
from apps.formats.records import Answer
from apps.projects.models import Project
from apps.questions import answers, steps
from apps.questions.models import Question


def asked(project: Project) -> str:
    """The page carries this along, to say which questions it has."""
    return " ".join(map(_entry, project.asked_questions))


def _entry(question: Question) -> str:
    """It changes with whatever decides if and how the page asks the question."""
    manner = repr((question.kind_name, question.is_required, sorted(question.when.items())))
    return f"{question.key}:{crc32(manner.encode()):x}"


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


def brought_up_to_date(form: QueryDict, project: Project, item: Item, given: Answer) -> tuple[Answer, list[Question]]:
    """The values that still apply, and the unanswered questions that the page lacked or asked on other terms."""
    if not is_outdated(form, project):
        return given, []
    if given:
        given = answers.applicable(answers.clean_whole(given, item, answers.label_sets(project)), project)
    on_page = form.get("asked", "").split()
    new = [each for each in project.asked_questions if _entry(each) not in on_page and each.key not in given]
    return given, [each for each in new if each.kind.can_be_asked(item.parts) and answers.applies(each, given, project)]


def progress_when_sent(form: QueryDict, project: Project, given: Answer) -> steps.Progress:
    """Sending finishes every question that the page showed, including those that were passed over."""
    progress, on_page = {}, form.get("asked", "").split()
    for question in project.asked_questions:
        if (question.key in given or _entry(question) in on_page) and answers.applies(question, given, project):
            decided = form.get(f"decided-{question.key}", form.get("decided", ""))
            progress[question.key] = {"finished": True, "decided": steps.indexes(decided)}
    return progress
