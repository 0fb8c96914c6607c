from argparse import ArgumentTypeError
from typing import Any

from apps.formats.records import FormatError
from apps.formats.registry import Formats


def format_flag(formats: Formats, default: str) -> dict[str, Any]:
    """The arguments of --format. With `choices`, every command would wait for the search for plug-ins."""

    def known(name: str) -> str:
        try:
            return formats.require(name).name
        except FormatError as error:
            raise ArgumentTypeError(str(error).removeprefix("--format ").rstrip(".")) from None

    about = f"{', '.join(formats.built_in)}, or a plug-in's (default: {default})"
    return {"type": known, "metavar": "F", "help": about}
