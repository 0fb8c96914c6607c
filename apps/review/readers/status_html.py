"""The HTML of a Mastodon status as its author's words, with what is quoted or struck out set apart."""

import re
from html.parser import HTMLParser

from apps.review.readers import quoting, rows
from apps.review.readers.quoting import Piece
from apps.review.readers.rows import Context, ContextKind

_GAPS = dict.fromkeys(("p", "blockquote", "pre", "ul", "ol", "h1", "h2", "h3", "h4", "h5", "h6"), "\n\n") | {"li": "\n"}
_SET_APART = dict.fromkeys(("blockquote", "q"), ContextKind.QUOTE)
_SET_APART |= dict.fromkeys(("del", "s", "strike"), ContextKind.STRUCK)
# Servers add this to a quoting post, mostly as a line of its own, for programs that cannot show the quoted one.
_QUOTE_LINE = re.compile(r"(?<!\S)(?:RE|QT|RN|RT): ?\[?(https?://[^\s\]]+)\]?[ ]*$", re.MULTILINE)


class _Parser(HTMLParser):
    """<span> adds no space, since Mastodon splits one link over several."""

    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[Piece] = []
        self._text = ""  # of the piece that is being read
        self._apart, self._depth = "", 0  # the tag that sets that piece apart, and how many of it are open
        self._link: tuple[int, str] | None = None  # where its text starts, and its address

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "br":
            self._text += "\n"
        elif tag == "a":
            self._link = len(self._text), dict(attrs).get("href") or ""
        elif attrs and "quote-inline" in (dict(attrs).get("class") or ""):
            self._break("\n")
        self._break(_GAPS.get(tag))
        if tag in _SET_APART and not self._apart:
            self.end_piece()
            self._apart = tag
        self._depth += tag == self._apart

    def handle_endtag(self, tag: str) -> None:
        if tag == "a" and self._link:
            (start, address), self._link = self._link, None
            if not _is_whole(shown := self._text[start:]) and quoting.looks_like_link(shown) and rows.link(address):
                self._text = self._text[:start] + address
        self._depth -= tag == self._apart
        if self._apart and not self._depth:
            self.end_piece()
        self._break(_GAPS.get(tag))

    def handle_data(self, data: str) -> None:
        self._text += data

    def _break(self, gap: str | None) -> None:
        if gap and not self._text.endswith(gap):
            self._text = self._text.rstrip("\n") + gap

    def end_piece(self) -> None:
        if not self._apart and "> " not in self._text and not _QUOTE_LINE.search(self._text):
            self.pieces.append(self._text)
        elif not self._apart:
            for at, part in enumerate(_QUOTE_LINE.split(self._text)):
                self.pieces += [Context(ContextKind.QUOTE, url=part)] if at % 2 else quoting.quoted_lines(part)
        else:
            is_blank = not self._text.strip()
            self.pieces.append(self._text if is_blank else Context(_SET_APART[self._apart], self._text.strip()))
        self._text, self._apart, self._link = "", "", None


def _is_whole(address: str) -> bool:
    return "://" in address and not address.endswith(("…", "..."))


def pieces(html: str) -> list[Piece]:
    parser = _Parser()
    parser.feed(html)
    parser.close()
    parser.end_piece()
    return parser.pieces


def marked_text(html: str) -> str:
    """All of it as one text, with Markdown's marks for what is quoted or struck out."""

    def marked(piece: Piece) -> str:
        if isinstance(piece, str):
            return piece
        return f"~~{piece.text}~~" if piece.kind is ContextKind.STRUCK else piece.text and f"> {piece.text}"

    return re.sub(r"\n{3,}", "\n\n", "".join(map(marked, pieces(html)))).strip()
