"""Searching one account's posts."""

import unicodedata

from apps.review.models import Post


def matching(account_id: int, words: str) -> set[int]:
    """Its posts that hold each word, in their text, warning or labelled parts.

    Compared here, since the two databases fold case differently, and SQLite only that of English letters.
    """
    wanted = _folded(words).split()
    found = set()
    posts = Post.objects.filter(account=account_id).values_list("pk", "text", "warning", "context")
    for pk, text, warning, context in posts.iterator(2000):
        whole = _folded("\n".join([text, warning, *(part.get("text", "") for part in context)]))
        if all(word in whole for word in wanted):
            found.add(pk)
    return found


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
