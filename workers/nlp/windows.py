"""Fitting a long run of tokens into a model's window."""

from typing import NamedTuple


class Window(NamedTuple):
    read: range  # the tokens that the model is given
    keep: range  # those among them whose output is used


def around(position: int, length: int, size: int) -> range:
    """At most `size` of `length` tokens, centred on `position` as far as the text's ends allow."""
    start = max(0, min(position - size // 2, length - size))
    return range(start, min(length, start + size))


def covering(length: int, size: int) -> list[Window]:
    """Overlapping windows that keep every token exactly once, each with context on both sides."""
    margin = size // 8
    windows = []
    kept = 0
    while kept < length:
        start = max(0, kept - margin)
        stop = min(length, start + size)
        keep = range(kept, stop if stop == length else stop - margin)
        windows.append(Window(range(start, stop), keep))
        kept = keep.stop
    return windows
