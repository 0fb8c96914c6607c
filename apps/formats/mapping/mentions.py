"""An address item's mention, from the cells that give its offsets or its name."""

import re
from typing import Any

from apps.formats import values
from apps.formats.values import RowError, shown

_WHOLE = re.compile(r"(-?[0-9]{1,18})([.,]0+)?")


def whole_number(cell: str) -> int | str | None:
    """What is not a number is passed on as it is, for the shape check to refuse."""
    found = _WHOLE.fullmatch(cell.strip())
    return int(found[1]) if found else cell or None


def mention_in(text: str, name: str, start: str, end: str) -> dict[str, Any] | None:
    if start or end:
        first, last = values.extent(whole_number(start), whole_number(end), text, "the mention")
        if name and text[first:last].strip() != name.strip():
            raise RowError(
                f"the mention is {shown(name)}, but the text at {first} to {last} is {shown(text[first:last])}"
            )
        return {"start": first, "end": last}
    if not name:
        return None
    size = len(name)
    starts = [found.start() for found in re.finditer(re.escape(name), text)]
    if len(starts) > 1:
        # "Ann" in "Annual" is no second mention.
        words = [at for at in starts if not (text[at - 1 : at].isalnum() or text[at + size : at + size + 1].isalnum())]
        starts = words or starts
    if len(starts) != 1:
        count = f"{len(starts)} times" if starts else "nowhere"
        raise RowError(f"the mention {shown(name)} occurs {count} in the text; give mention_start and mention_end")
    return {"start": starts[0], "end": starts[0] + size}
