"""Every damaged brat collection, WebAnno file and archive gives items or a clear error."""

import gzip
import random

import pytest

from apps.formats.records import BadRow, FormatError
from tests.apps.formats.chance import ROUNDS
from tests.apps.formats.test_webanno import copy, tsv
from tests.apps.formats.zips import zipped

PIECES = [each.encode() for each in (*"\t\n\r\0\\|[]_*;-.#/ 09😀\ufeff", "[1]", "#Text=", "#T_SP=", "9" * 30, "->")]
ANN = "T1\tLOC 0 3;5 9\tNew York\nT2\tPER 12 14\tBo\nR1\tIn Arg1:T1 Arg2:T2\n"
BRAT = {
    "annotators/ada/a.txt": "New\r\nYork 😀 Bo",
    "annotators/ada/a.ann": ANN,
    "finals/a.txt": "New\r\nYork 😀 Bo",
    "finals/a.ann": ANN,
    "annotation.conf": '# Doubleread label: LOC "a place"\n',
}
WEBANNO = tsv(
    *("#Text=😀 plays", "1-1 0-2 😀 * A[1]|B[2] _ _", "1-2 3-8 plays * A[1] x 1-1", "1-2.1 3-7 play * C _ _"),
    *("#Text=on", "2-1 9-11 on * A[1] _ _"),
    layers=("#T_SP=my.Entity|id|value", "#T_RL=my.Link|type|BT_my.Entity"),
)
PROJECT = {
    "annotation/d/ada.tsv": copy("A[1]", "A[1]"),
    "curation/d/CURATION_USER.tsv": copy(third="B"),
    "exportedproject.json": '{"annotation_documents": [{"name": "d", "user": "ada", "state": "NEW"}]}',
}
MIXED = {"a.jsonl": '{"text": "a"}', "b.txt": "b", "manifest.json": '{"splits": [{"name": "a"}]}'}


def damaged(content, draw):
    content = bytearray(content.encode() if isinstance(content, str) else content)
    for _ in range(draw.randint(1, 3)):
        at = draw.randrange(len(content) + 1)
        piece = draw.choice([draw.choice(PIECES), draw.randbytes(1), b"", content[max(0, at - 30) : at]])
        content[at : at + draw.choice([0, 1, len(piece), 5])] = piece
    return bytes(content)


def one_damaged(members, draw):
    members, name = dict(members), draw.choice(list(members))
    if draw.random() < 0.2:
        members[damaged(name, draw).decode(errors="replace")] = members.pop(name)
    else:
        members[name] = damaged(members[name], draw)
    return zipped(members)


INPUTS = {
    "brat": lambda draw: one_damaged(BRAT, draw),
    "webanno": lambda draw: damaged(WEBANNO, draw),
    "project": lambda draw: one_damaged(PROJECT, draw),
    "members": lambda draw: one_damaged(MIXED, draw),
    "zip": lambda draw: damaged(zipped(draw.choice([BRAT, PROJECT, MIXED])), draw),
    "gzip": lambda draw: damaged(gzip.compress(WEBANNO.encode(), mtime=0), draw),
}


@pytest.mark.parametrize("kind", INPUTS)
def test_damage_gives_items_or_a_clear_error(files, kind):
    draw = random.Random(kind)
    for _ in range(ROUNDS):
        try:
            rows = files.read(INPUTS[kind](draw), answer_key="spans")
        except FormatError as error:
            rows = [BadRow(0, str(error))]
        assert rows
        assert b"\0" not in "".join(files.notes).encode()
        for row in rows:
            if isinstance(row, BadRow):
                assert row.cause
                assert b"\0" not in row.cause.encode()
                continue
            assert row.text.strip()
            assert b"\0" not in f"{row.id}{row.text}".encode()
            for part in filter(None, [row.final, *row.annotations]):
                for span in part.answer.get("spans", ()):
                    assert 0 <= span["start"] < span["end"] <= len(row.text)
                    assert span["label"]
