"""People sign their reports, and the reporter must not be stored."""

import re
from collections.abc import Iterable

# Not "the reporter": another account may have the same name, and a word may only look like it.
REMOVED = "[removed]"
_SHORTEST = 3  # a shorter name, with no @, is more often a word


def without_names(comment: str, *, usernames: Iterable[str], others: Iterable[str]) -> str:
    """A username goes with its @ and its domain. Any other way of saying who they are stays, covered on the page."""
    whole = sorted((each for each in others if len(each) >= _SHORTEST), key=len, reverse=True)
    patterns = [f"@?{re.escape(each)}" for each in whole]
    for name in filter(None, usernames):
        user = re.escape(name)
        patterns.append(rf"@?{user}@[\w.-]*\w|@{user}")
        # A report that another server forwards is made in the name of its domain, which its links hold too.
        if len(name) >= _SHORTEST and "." not in name:
            patterns.append(user)
    return re.sub(rf"(?<!\w)(?:{'|'.join(patterns)})(?!\w)", REMOVED, comment, flags=re.I) if patterns else comment
