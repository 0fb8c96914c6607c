from collections.abc import Iterator

HOLDS_NULL = "The text holds a null character. Remove it and send again."


class Refused(Exception):
    """A request that cannot be met as it stands. The message is for the user: the cause, and what to do."""


def causes(error: BaseException | None) -> Iterator[BaseException]:
    """The error, then each one that led to it."""
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def check_remark(text: str, *, if_empty: str) -> None:
    if not text.strip():
        raise Refused(if_empty)
    if "\0" in text:  # PostgreSQL cannot store one
        raise Refused(HOLDS_NULL)
