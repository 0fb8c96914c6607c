"""A post's text with what it quotes, strikes out or attaches, arranged so that nobody takes one for the other."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from operator import itemgetter

from apps.review.data.context import Stored
from apps.review.models.accounts import PostContent
from apps.review.readers import rows

_TITLES = {
    "quote": "Quoted",
    "struck": "Struck out",
    "poll": "Poll options",
    "card": "Linked page",
    "media": "Alt text",
}

Weights = Sequence[Sequence[float]]  # [start, end, weight] of the words that weighed most, in code points


@dataclass(frozen=True)
class Part:
    text: str
    kind: str = ""  # none for the author's own words
    link: str = ""
    is_erased: bool = False
    levels: Sequence[str] = ()  # how much each character weighed: "most", "some" or ""

    @property
    def title(self) -> str:
        return _TITLES[self.kind]

    @property
    def pieces(self) -> list[tuple[str, str]]:
        """Its text, in stretches that each have one level."""
        if not self.levels:
            return [(self.text, "")]
        runs = groupby(zip(self.text, self.levels, strict=False), key=itemgetter(1))
        return [("".join(character for character, _ in run), level) for level, run in runs]


@dataclass(frozen=True)
class Words:
    in_text: list[Part]
    below: list[Part]

    @classmethod
    def of(cls, post: PostContent, weights: Weights = ()) -> "Words":
        in_text, done, levels = [], 0, _levels(len(post.text), weights)
        for part in sorted((part for part in post.context if "at" in part), key=lambda part: part["at"]):
            in_text += [Part(post.text[done : part["at"]], levels=levels[done : part["at"]]), _part(part)]
            done = part["at"]
        in_text.append(Part(post.text[done:], levels=levels[done:]))
        # A quotation is shown as a block, which has its own gap.
        for at in (at for at, part in enumerate(in_text) if part.kind == "quote"):
            in_text[at - 1] = replace(in_text[at - 1], text=in_text[at - 1].text.rstrip())
        return cls([part for part in in_text if part.text], [_part(part) for part in post.context if "at" not in part])


def _levels(length: int, weights: Weights) -> list[str]:
    """Only words that weighed towards the flag. One with at least half the largest weight is among the "most"."""
    if not (towards := sorted((each for each in weights if each[2] > 0), key=itemgetter(2))):
        return []
    levels, largest = [""] * length, towards[-1][2]
    for start, end, weight in towards:
        for at in range(max(0, int(start)), min(length, int(end))):
            levels[at] = "most" if 2 * weight >= largest else "some"
    return levels


def _part(stored: Stored) -> Part:
    """Without the quoted author's name: the case is not about them."""
    return Part(stored.get("text", ""), stored["kind"], rows.link(stored.get("url")), stored.get("erased", False))
