"""The questions file, in YAML or JSON. Every scalar is read as text, so that `no`, `1.0` and `null` can be labels."""

import codecs
import json
from collections.abc import Iterable, Sequence
from typing import IO, Any

import yaml

from apps.core.errors import Refused
from apps.core.limits import MEGABYTE
from apps.questions.models import Question
from apps.questions.spec import FIELDS, check_count, entry_of

MAX_MEGABYTES = 1
_NULLS = ("", "~", "null", "Null", "NULL")


class _Loader(yaml.BaseLoader):
    _is_in_plain_text = False

    def scan_plain(self) -> Any:
        self._is_in_plain_text = True
        token = super().scan_plain()
        self._is_in_plain_text = False
        return token

    def peek(self, index: int = 0) -> str:
        # Between braces PyYAML ends a text at a question mark, which YAML allows there and most prompts have.
        character = super().peek(index)
        return "x" if character == "?" and self._is_in_plain_text else character

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[Any, Any]:
        fields, names = super().construct_mapping(node, deep), set()
        for name, value in node.value:
            if name.value in names:
                raise yaml.MarkedYAMLError(problem=f"“{name.value[:80]}” is given twice", problem_mark=name.start_mark)
            names.add(name.value)
            is_plain = isinstance(value, yaml.ScalarNode) and value.style is None
            if is_plain and value.value in _NULLS and name.value in (*FIELDS, "description") and name.value != "key":
                fields[name.value] = None
        shared = fields.pop("<<", {})  # YAML's merge key
        return {**shared, **fields} if isinstance(shared, dict) else {"<<": shared, **fields}


def read(file: IO[bytes]) -> list[Any]:
    """The file's entries, for `spec.check_questions`."""
    content = file.read(MAX_MEGABYTES * MEGABYTE + 1)
    if len(content) > MAX_MEGABYTES * MEGABYTE:
        raise Refused(f"A questions file can have up to {MAX_MEGABYTES} MB, and this one is larger.")
    try:
        is_utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        document = _parsed(content.decode("utf-16" if is_utf16 else "utf-8-sig"))
    except UnicodeDecodeError:
        raise Refused("The questions file is not in UTF-8. Save it in that encoding.") from None
    except RecursionError:
        raise Refused("The questions file is nested too deeply.") from None
    if isinstance(document, dict) and "questions" in document:
        if others := document.keys() - {"questions"}:
            raise Refused(f"A questions file has only “questions”, and this one has “{min(others)[:80]}” too.")
        document = document["questions"]
    elif not isinstance(document, list):
        raise Refused("A questions file begins with “questions:”, and lists them under that.")
    check_count(document)
    return document


def _parsed(text: str) -> Any:
    try:
        return json.loads(text, parse_int=str, parse_float=str, parse_constant=str, object_pairs_hook=_each_once)
    except json.JSONDecodeError:
        pass
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        place = f" at line {mark.line + 1}, column {mark.column + 1}" if mark else ""
        cause = ", ".join(filter(None, (error.context, error.problem)))
        raise Refused(f"The questions file cannot be read as YAML or JSON{place}: {cause}.") from None
    except (yaml.YAMLError, ValueError, OverflowError):
        raise Refused("The questions file holds a character that YAML does not allow, such as a NUL.") from None


def _each_once(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    fields = {}
    for name, value in pairs:
        if name in fields:
            raise Refused(f"The questions file gives {name[:80]!a} twice in one object.")
        fields[name] = value
    return fields


def write(questions: Sequence[Question]) -> str:
    document = {"questions": [entry_of(question) for question in questions]}
    return yaml.safe_dump(document, allow_unicode=True, sort_keys=False, default_flow_style=False, width=120)
