"""Holding a file's posts on disk between checking and saving them, which is quicker than reading the file again."""

import pickle
from collections.abc import Iterable, Iterator
from dataclasses import fields
from operator import attrgetter
from typing import IO

from apps.review.data.writing import chunks
from apps.review.readers.rows import AccountName, PostRow

# As tuples, which pickle several times faster than dataclasses.
_of_post = attrgetter(*(each.name for each in fields(PostRow) if each.name not in ("key", "author")))
_of_author = attrgetter(*(each.name for each in fields(AccountName)))


def write(file: IO[bytes], posts: Iterable[PostRow]) -> int:
    """Return how many there were. `file` is a temporary one of our own."""
    count = 0
    for chunk in chunks(posts):
        pickle.dump([(post.key, _of_author(post.author), _of_post(post)) for post in chunk], file)
        count += len(chunk)
    pickle.dump([], file)
    return count


def read(file: IO[bytes]) -> Iterator[PostRow]:
    file.seek(0)
    while chunk := pickle.load(file):
        yield from (PostRow(key, AccountName(*author), *rest) for key, author, rest in chunk)
