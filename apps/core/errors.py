HOLDS_NULL = "The text holds a null character. Remove it and send again."


class Refused(Exception):
    """A request that cannot be met as it stands. The message is for the user: the cause, and what to do."""


def check_remark(text: str, *, if_empty: str) -> None:
    if not text.strip():
        raise Refused(if_empty)
    if "\0" in text:  # PostgreSQL cannot store one
        raise Refused(HOLDS_NULL)
