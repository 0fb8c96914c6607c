"""The data of a Paragraphs tag and of a Ranker's List, as an item's parts."""

from typing import Any

from apps.formats.objects import JsonRow

_SPEAKERS = ("author", "speaker", "role", "name")  # the first is the tag's default
_TEXTS = ("text", "content")


def _is_list_of(value: Any, *keys: str) -> bool:
    def has_one(each: Any) -> bool:
        return isinstance(each, dict) and any(isinstance(each.get(key), str) for key in keys)

    return isinstance(value, list) and bool(value) and all(map(has_one, value))


def are_paragraphs(value: Any) -> bool:
    return _is_list_of(value, *_TEXTS)


def is_ranked_list(value: Any) -> bool:
    return _is_list_of(value, "body", "title") and all("id" in each for each in value)


def _first(each: JsonRow, keys: tuple[str, ...]) -> Any:
    return next((each[key] for key in keys if each.get(key) is not None), None)


def as_parts(paragraphs: list[JsonRow]) -> list[JsonRow]:
    return [{"id": it.get("id"), "speaker": _first(it, _SPEAKERS), "text": _first(it, _TEXTS)} for it in paragraphs]


def as_candidates(entries: list[JsonRow]) -> list[JsonRow]:
    """A title may be long, so it is the beginning of the text and not the speaker."""
    texts = (
        "\n".join(it[key] for key in ("title", "body") if it.get(key) and isinstance(it[key], str)) for it in entries
    )
    return [{"id": each["id"], "speaker": each["id"], "text": text} for each, text in zip(entries, texts, strict=True)]
