import re

MARK = re.compile(r"\[([^]|]+)\|(\w+)\]")


def spans_of(marked):
    """The spans of a text written as "to [Oslo|LOC]"."""
    starts = [(len(MARK.sub(r"\1", marked[: mark.start()])), mark) for mark in MARK.finditer(marked)]
    return [{"start": start, "end": start + len(mark[1]), "label": mark[2]} for start, mark in starts]


def final(marked):
    return {"text": MARK.sub(r"\1", marked), "final": {"spans": spans_of(marked)}}


def spans(*triples):
    return {"spans": [{"start": start, "end": end, "label": label} for start, end, label in triples]}
