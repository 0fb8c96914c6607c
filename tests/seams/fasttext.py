"""fastText's training file: a line's labels, and then its text."""

from apps.formats.format import Format, Match
from apps.formats.records import Final, Record

MARK = "__label__"


def match(source, options):
    return Match.CERTAIN if source.head[0].text.startswith(MARK) else Match.NO


def read(source, options, notes):
    for line in source.lines(notes):
        words = line.text.split()
        labels = [word.removeprefix(MARK) for word in words if word.startswith(MARK)]
        yield Record(" ".join(words[len(labels) :]), final=Final({"labels": labels}), line=line.number)


def write(records, layout, notes):
    for record in records:
        if record.final:
            yield " ".join([*(MARK + name for name in record.final.answer["labels"]), f"{record.text}\n"]).encode()


FORMAT = Format("fasttext", "fastText", "txt", "text/plain", match, read, write, "labels", keeps="Finals, a line each.")
