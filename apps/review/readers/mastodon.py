"""Statuses and accounts as Mastodon's API gives them."""

from html.parser import HTMLParser
from typing import Any

from apps.formats.values import RowError
from apps.review.readers import rows
from apps.review.readers.rows import AccountName, LeftOut, PostRow

_BLOCKS = ("p", "blockquote", "pre", "ul", "ol")


class _TextExtractor(HTMLParser):
    """A status's HTML as text. <span> adds no space, since Mastodon splits one link over several."""

    def __init__(self) -> None:
        super().__init__()
        self.text = ""
        self._quote_depth = 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._quote_depth += tag == "blockquote"
        if tag == "br":
            self.text += "\n"
        elif tag in _BLOCKS:
            self._break("\n\n")
        elif tag == "li":
            self._break("\n")

    def handle_endtag(self, tag: str) -> None:
        if tag == "blockquote" and self._quote_depth:
            self._quote_depth -= 1
        if tag in _BLOCKS:
            self._break("\n\n")

    def handle_data(self, data: str) -> None:
        # Without its mark, a quotation would read as the author's own view.
        if self._quote_depth and data.strip() and self.text[-1:] in ("", "\n"):
            self.text += "> "
        self.text += data

    def _break(self, gap: str) -> None:
        self.text = self.text.rstrip("\n") + gap if self.text else ""


def plain_text(html: str) -> str:
    parser = _TextExtractor()
    parser.feed(html)
    parser.close()
    return parser.text.strip()


def name(account: dict[str, Any], home: str = "") -> AccountName:
    """As name@server. The API omits the server for local accounts; `home` is the last resort for it."""
    address = rows.account(account.get("acct"), "acct")
    if "@" not in address.lstrip("@"):
        if not (domain := rows.host(account.get("uri")) or rows.host(account.get("url")) or home):
            raise RowError("acct has no domain, and there is no uri or url to take it from")
        address = rows.account(f"{address}@{domain}", "acct")
    return AccountName(address)


def post(status: dict[str, Any]) -> PostRow | LeftOut:
    if status.get("reblog"):
        return LeftOut.REPOST
    if rows.string(status.get("visibility"), "visibility") not in ("public", "unlisted"):
        return LeftOut.NOT_PUBLIC
    # The uri is the key, since "id" is local to the server that was asked.
    uri = rows.identifier(status.get("uri"), "uri", rows.MAX_POST_ID)
    return PostRow(
        key=uri,
        author=name(rows.mapping(status.get("account"), "account"), rows.host(uri)),
        text=plain_text(rows.string(status.get("content"), "content")),
        created_at=rows.moment(status.get("created_at"), "created_at"),
        url=rows.link(status.get("url")) or rows.link(uri),
        replies_to=rows.parent(status.get("in_reply_to_id")),
        warning=rows.optional(status.get("spoiler_text"), "spoiler_text"),
        languages=rows.languages(status.get("language")),
    )
