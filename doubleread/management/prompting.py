"""What `prelabel`, `train` and `prompt` share where the tagger is `llm`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from apps.core.errors import Refused
from apps.projects.access import system_actor
from apps.projects.models import Project
from apps.prompts import drafts, endpoint, services, viewing
from apps.prompts.models import Draft, Setup
from apps.questions.models import Question


def add_prompt_file(parser: CommandParser) -> None:
    about = "for llm: a text file of instructions, in place of the guidelines"
    parser.add_argument("--prompt", type=Path, metavar="FILE", help=about)


def read_instructions(path: Path | None, project: Project) -> str | None:
    if path is None:
        return None
    project.question  # noqa: B018 (refuses where there are several, and none is chosen)
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(drafts.MAX_INSTRUCTIONS + 1)
    except UnicodeDecodeError:
        raise Refused(f"{path} is not UTF-8 text.") from None
    if len(text) > drafts.MAX_INSTRUCTIONS:
        raise Refused(f"{path} has more than {drafts.MAX_INSTRUCTIONS:,} characters, which is the limit for a prompt.")
    if not text.strip():
        raise Refused(f"{path} is empty.")
    return text


def drafts_for(project: Project, options: dict[str, Any], max_tokens: int | None) -> list[Draft]:
    instructions = read_instructions(options["prompt"], project)
    return drafts.of_each(
        system_actor(), project, instructions=instructions, base=options["base"], max_tokens=max_tokens
    )


def opt_in(project: Project) -> None:
    """On the command line, naming `llm` is the project's opting in."""
    if place := endpoint.configured():
        services.opt_in(actor=system_actor(), project=project, host=place.host)


def notes(question: Question, setup: Setup) -> Iterator[str]:
    if drafts.is_outdated(setup, question):
        which = f" --question {question.key}" if question.project.has_several_questions else ""
        yield (
            "The guidelines, the question, its labels or the shown metadata have changed since this prompt was "
            f"written, and it stays as it was. `doubleread prompt {question.project.slug}{which} --reset` renews it."
        )
    if question.project.meta_keys and not question.project.shown_meta and not setup.parsed.shown_meta:
        sentence = viewing.metadata_sentence(setup, question.project)
        yield f"{sentence} It gets only what annotators are shown, which a manager chooses under Settings."
