from argparse import ArgumentTypeError
from typing import Any

from django.core.management import CommandParser

from apps.projects.access import system_actor
from apps.projects.models import Project


def _setting(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"“{text}” is not of the form KEY=VALUE")
    return key.strip(), value


def add_model_arguments(parser: CommandParser) -> None:
    parser.add_argument("--base", metavar="MODEL", help="a Hugging Face name or a local folder")
    parser.add_argument("--set", action="append", default=[], type=_setting, metavar="KEY=VALUE", help="a setting")


def service_arguments(project: Project, options: dict[str, Any]) -> dict[str, Any]:
    return {
        "actor": system_actor(),
        "project": project,
        "tagger": options["tagger"],
        "base": options["base"],
        "settings": dict(options["set"]),
        "send": options["queue"],
    }
