"""The flags that say what a file's columns and rows are, for every command that reads a table."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Collection, Iterable
from dataclasses import fields
from functools import partial
from typing import Any

from apps.exchange.importing.options import REPEATS, ImportOptions
from apps.formats import registry
from apps.formats.mapping.choices import ANNOTATOR_SOURCES, Mapping, Role, split_role
from doubleread.management.base import comma_separated, positive
from doubleread.management.formats import format_flag

_ALL = tuple(each.name for each in fields(Mapping))


def add_reading_flags(parser: Any) -> None:
    """How to read a file of items, apart from its mapping. `parser` may be a group of arguments."""
    parser.add_argument("--format", **format_flag(registry.READABLE, "told from the content"))
    parser.add_argument("--encoding", metavar="E", help="default: detected from the content")
    parser.add_argument("--sheet", metavar="NAME", help="of a workbook with several")
    parser.add_argument("--date-order", choices=["dmy", "mdy"], help="whether 01/02/2024 is day or month first")
    parser.add_argument("--tag-names", type=comma_separated, metavar="A,B,C", help="for tags that are numbers")
    parser.add_argument("--empty-is-answer", action="store_true", help="doccano's [] means that nothing applies")
    parser.add_argument("--repeats", choices=REPEATS, help="which stands, where a person answered an item twice")
    parser.add_argument(
        "--read-as", action="append", metavar="SPELLING=LABEL", help="repeatable; take a spelling for that label"
    )
    parser.add_argument(
        "--name-as", action="append", metavar="SPELLING=NAME", help="repeatable; take a spelling for that annotator"
    )
    about = "repeatable; an annotator that is a model, whose answers are predictions"
    parser.add_argument("--model", dest="models", action="append", metavar="NAME", help=about)
    about = "repeatable; an annotator who only has a model's name"
    parser.add_argument("--person", dest="people", action="append", metavar="NAME", help=about)
    parser.add_argument("--order", metavar="A,B,C", help="an ordinal scale's labels, the lowest first")
    parser.add_argument("--skip-bad", action="store_true", help="take the good rows, and list the others")


def add_mapping_flags(parser: ArgumentParser, *, roles: Iterable[str] = Role, only: Collection[str] = _ALL) -> None:
    """A flag for each field of `Mapping`, or for `only` some. Lists grow, so a choice's flags can be appended."""
    group = parser.add_argument_group("columns and rows", "Whatever is not said is told from the file.")
    known = [str(role) for role in roles]

    def add(field: str, metavar: str, help: str, flag: str = "", to: Any = group, **more: Any) -> None:
        if field in only:
            to.add_argument(flag or f"--{field.replace('_', '-')}", dest=field, metavar=metavar, help=help, **more)

    names: dict[str, Any] = {"type": comma_separated, "action": "extend"}
    for column in ("text", "id", "label"):
        add(f"{column}_column", "C", f"where it is not called “{column}”")
    either = group.add_mutually_exclusive_group() if "annotator_column" in only else group
    add("annotator_column", "C", "names whose answer each row is", to=either)
    add("annotator_columns", "A,B,C", "each holds one person's answers", to=either, **names)
    about = f"repeatable; NAME may be a number, or hold * for any letters. Roles: {', '.join(known)}"
    about += ". With several questions, as in answer:KEY" if Role.INDICATOR in known else ""
    add("columns", "NAME=ROLE", about, "--column", type=partial(_column_role, known), action="append")
    add("layer", "NAME", "the question or layer to take, where a file has several")
    add("header_line", "N", "the line on which the header begins", type=positive)
    add("header_rows", "N", "how many rows the header has; 0: there is none", type=_count)
    add("missing", "A,B", "what marks a missing answer; '': only an empty cell", **names)
    add("label_separator", "S", "what separates the labels in a cell; '': nothing")
    about = "repeatable; a label to take as written, although it looks like a gap, a list or a typo"
    add("keep_labels", "L", about, "--keep-label", action="append")
    about = "repeatable; rows whose work does not count; '': all rows count"
    add("void", "COLUMN=VALUE", about, type=_void, action="extend")
    add("annotator", "NAME", "whose work the whole file is")
    add("tagger", "NAME", "the model whose predictions the file holds, in place of people's answers")
    about = "name: each file or sheet is the work of whom it is named after"
    add("annotator_from", "|".join(ANNOTATOR_SOURCES), about, choices=ANNOTATOR_SOURCES)


def mapping_given(options: dict[str, Any]) -> dict[str, Any]:
    """The fields of `Mapping` that the command line set, from its parsed options."""
    given = {name: options[name] for name in _ALL if options.get(name) is not None}
    return given | {"columns": dict(given["columns"])} if "columns" in given else given


def import_options_given(options: dict[str, Any]) -> dict[str, Any]:
    """The same for `ImportOptions`."""
    given = {each.name: options[each.name] for each in fields(ImportOptions) if options.get(each.name) is not None}
    return given | mapping_given(options)


def _column_role(roles: list[str], text: str) -> tuple[str, str]:
    name, _, role = text.rpartition("=")
    if not name or split_role(role)[0] not in roles:
        raise ArgumentTypeError(f"“{text}” is not of the form NAME=ROLE. The roles are: {', '.join(roles)}")
    return name, role


def _void(text: str) -> list[str]:
    if text and "=" not in text:
        raise ArgumentTypeError(f"“{text}” is not of the form COLUMN=VALUE")
    return [text] if text else []


def _count(text: str) -> int:
    return 0 if text == "0" else positive(text)
