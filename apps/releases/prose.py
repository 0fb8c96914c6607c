"""Markdown and wording that the cards share."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import yaml

from apps.core.markdown import literal
from apps.questions.models import Question

NO_INTERVAL = "no interval: these items do not vary"


def varies(ci: Sequence[float]) -> bool:
    """Where every resample gives one figure, as when all readers agree, a bootstrap says nothing of its precision."""
    return ci[0] != ci[1]


def interval(ci: Sequence[float]) -> str:
    return "{:.2f} to {:.2f}".format(*ci) if varies(ci) else NO_INTERVAL


def were(count: int) -> str:
    return "was" if count == 1 else "were"


def table(head: Sequence[str], rows: Iterable[Sequence[object]], *, words: int = 1) -> str:
    """Cells are plain text. The first `words` columns hold words, and the others numbers."""

    def line(cells: Iterable[object]) -> str:
        return f"| {' | '.join(f'{cell:,}' if type(cell) is int else literal(str(cell)) for cell in cells)} |"

    rule = ["---" if column < words else "---:" for column in range(len(head))]
    return "\n".join([line(head), line(rule), *map(line, rows)])


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {literal(line)}" for line in lines)


def hub_task(question: Question) -> str:
    return "token-classification" if question.kind.marks_text else "text-classification"


def document(parts: Iterable[str], front_matter: Mapping[str, Any]) -> str:
    body = "\n\n".join(filter(None, parts)) + "\n"
    return f"---\n{yaml.safe_dump(dict(front_matter), sort_keys=False, allow_unicode=True)}---\n\n{body}"


def without_front_matter(card: str) -> str:
    return card.partition("\n---\n")[2] if card.startswith("---\n") else card
