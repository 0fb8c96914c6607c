"""An item's parts as files hold them: each with its own text, or with its offsets in the item's."""

from typing import Any

from apps.core.parts import Parts, join_parts
from apps.formats import values
from apps.formats.values import MAX_ID, MAX_NAME, RowError

_MISFIT = "the text is not the parts joined by blank lines"


def read(given: Any, text: str | None) -> tuple[str, Parts]:
    """The item's text and its parts. A part without an id takes its number. Raises RowError."""
    listed = values.mappings(given, "parts", "a part")
    names = [_names(each, number) for number, each in enumerate(listed, 1)]
    if len({key for key, _ in names}) < len(names):
        raise RowError("two parts have the same id")
    texts, room = [], len(text or "")
    for number, each in enumerate(listed, 1):
        texts.append(_text(each, number, text))
        # At once, since many parts that each span a long text would fill the memory.
        if text and (room := room - len(texts[-1])) < 0:
            raise RowError(_MISFIT)
    whole, parts = join_parts((*name, own) for name, own in zip(names, texts, strict=True))
    if text and text != whole:
        raise RowError(_MISFIT)
    return whole, parts or None


def _names(part: dict[str, Any], number: int) -> tuple[str, str]:
    key, speaker = part.get("id"), part.get("speaker")
    return (
        str(number) if key in (None, "") else values.name(key, f"the id of part {number}", MAX_ID),
        "" if speaker in (None, "") else values.name(speaker, f"the speaker of part {number}", MAX_NAME),
    )


def _text(part: dict[str, Any], number: int, whole: str | None) -> str:
    if whole and "text" not in part:
        start, end = (values.integer(part.get(edge), f"the {edge} of part {number}") for edge in ("start", "end"))
        if not 0 <= start <= end <= len(whole):
            raise RowError(f"part {number} lies outside the text")
        return whole[start:end]
    return values.string(part.get("text"), f"the text of part {number}")


def written(text: str, parts: Parts) -> list[dict[str, Any]]:
    return [
        {key: each[key] for key in ("id", "speaker") if each[key]} | {"text": text[each["start"] : each["end"]]}
        for each in parts or ()
    ]
