"""Max pooling over a long text's windows: each class takes its best window, so one sentence can decide.

The background class, such as "none", is the exception. A text has it only if no window favours another class.
"""

import re
from collections import Counter
from collections.abc import Sequence

import torch

# The start of a label that says "nothing to report".
_DENIES = re.compile(r"(none|no|non|not|nothing)(\b|_)")
_UNREMARKABLE = {
    *("other", "neutral", "normal", "ok", "okay", "fine", "clean", "safe", "benign", "harmless", "civil"),
    *("irrelevant", "ham", "false", "0"),
}
_SHARE_OF_A_BACKGROUND = 0.75


def background_by_name(labels: Sequence[str]) -> int | None:
    """The index of the one label whose name means "nothing to report", if there is exactly one."""
    names = [label.casefold() for label in labels]
    for says_so in "none".__eq__, _DENIES.match, _UNREMARKABLE.__contains__:
        if len(found := [place for place, name in enumerate(names) if says_so(name)]) == 1:
            return found[0]
    return None


def background_by_share(targets: Sequence[Sequence[int]]) -> int | None:
    """Failing that, a class that most texts have."""
    for place, count in Counter(place for target in targets for place in target).most_common(1):
        if count >= _SHARE_OF_A_BACKGROUND * len(targets):
            return place
    return None


def margins(scores: torch.Tensor, multiple: bool, background: int | None) -> torch.Tensor:
    """Windows by classes, comparable between windows. The background's is 0, so it wins only if it does everywhere."""
    if multiple:
        return scores
    return scores - (scores.mean(-1, keepdim=True) if background is None else scores[:, background, None])


def pooled(scores: torch.Tensor, multiple: bool, background: int | None) -> torch.Tensor:
    """One text's scores, from its windows'."""
    if len(scores) == 1:
        return scores[0]
    each = margins(scores, multiple, background)
    # The value is the maximum and the gradient a soft maximum's, since early on the best window is a random one.
    soft = each.logsumexp(0)
    return each.amax(0).detach() + (soft - soft.detach())


def deciding_windows(each: torch.Tensor, target: Sequence[int], background: int | None, count: int) -> list[int]:
    """From a text's `margins`, the windows that decide its loss: the best for its own classes, then for any."""
    classes = [place for place in range(each.shape[1]) if place != background]
    own = [int(each[:, place].argmax()) for place in target if place != background]
    rivals = each[:, classes].argmax(0)[each[:, classes].amax(0).argsort(descending=True, stable=True)].tolist()
    rest = each[:, classes].amax(1).argsort(descending=True, stable=True).tolist()
    return sorted(list(dict.fromkeys([*own, *rivals, *rest]))[:count])
