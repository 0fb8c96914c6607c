from typing import Any

from django.core.management import CommandParser

from apps.projects.access import system_actor
from apps.projects.models import Project
from apps.taggers import catalogue
from doubleread.management.base import add_question, key_value


def _setting(text: str) -> tuple[str, str]:
    key, value = key_value(text)
    return key.strip(), value


def tagger_names() -> str:
    return ", ".join(tagger.name for tagger in (*catalogue.TAGGERS, catalogue.LLM)) + ", or a plug-in's"


def add_model_arguments(parser: CommandParser) -> None:
    add_question(parser)
    parser.add_argument("--base", metavar="MODEL", help="the model to start from: a Hugging Face name or a folder")
    about = "one of the model's settings, such as seed=1; repeatable"
    parser.add_argument("--set", action="append", default=[], type=_setting, metavar="KEY=VALUE", help=about)


def service_arguments(project: Project, options: dict[str, Any]) -> dict[str, Any]:
    return {
        "actor": system_actor(),
        "project": project,
        "tagger": options["tagger"],
        "base": options["base"],
        "settings": dict(options["set"]),
        "send": options["queue"],
    }
