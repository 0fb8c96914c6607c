"""A post's text with what it quotes, strikes out or attaches, arranged so that nobody takes one for the other."""

from dataclasses import dataclass

from apps.review.data.context import Stored
from apps.review.models.accounts import PostContent
from apps.review.readers import rows

_TITLES = {"quote": "Quoted", "struck": "Struck out", "poll": "Poll options", "card": "Linked page"}


@dataclass(frozen=True)
class Part:
    text: str
    kind: str = ""  # none for the author's own words
    link: str = ""
    is_erased: bool = False

    @property
    def title(self) -> str:
        return _TITLES[self.kind]


@dataclass(frozen=True)
class Words:
    in_text: list[Part]
    below: list[Part]

    @classmethod
    def of(cls, post: PostContent) -> "Words":
        in_text, done = [], 0
        for part in sorted((part for part in post.context if "at" in part), key=lambda part: part["at"]):
            in_text += [Part(post.text[done : part["at"]]), _part(part)]
            done = part["at"]
        in_text.append(Part(post.text[done:]))
        # A quotation is shown as a block, which has its own gap.
        for at in (at for at, part in enumerate(in_text) if part.kind == "quote"):
            in_text[at - 1] = Part(in_text[at - 1].text.rstrip())
        return cls([part for part in in_text if part.text], [_part(part) for part in post.context if "at" not in part])


def _part(stored: Stored) -> Part:
    """Without the quoted author's name: the case is not about them."""
    return Part(stored.get("text", ""), stored["kind"], rows.link(stored.get("url")), stored.get("erased", False))
