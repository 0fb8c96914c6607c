"""Synthetic sentences of about 110 characters, each beginning with a two-word name."""

import json
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

LABELS = ("PER", "ORG", "LOC")
PEOPLE = ("Mira Okoye", "Tomas Lind", "Priya Hall", "Dario Whit", "Noor Haddad", "Ilya Moroz")
FIRMS = ("Quay Works", "Lumen", "Meadow Bank", "Harbourline", "Tern Foods")
TOWNS = ("Oslo", "Accra", "Quito", "Cork", "Osaka")
_WORDS = ("ferry", "timetable", "lease", "repairs", "invoice", "harbour", "vote", "survey", "permit", "market")


def texts(count: int) -> Iterator[str]:
    chance = random.Random(0)
    for number in range(count):
        who, firm, town = (chance.choice(each) for each in (PEOPLE, FIRMS, TOWNS))
        yield f"{who} from {firm} wrote from {town} about the {' '.join(chance.choices(_WORDS, k=8))}, letter {number}."


def name_span(text: str) -> dict[str, Any]:
    return {"start": 0, "end": text.index(" from "), "label": "PER"}


def items_file(folder: Path, count: int) -> Path:
    path = folder / f"texts-{count}.jsonl"
    if not path.exists():
        with path.open("w") as file:
            file.writelines(f"{json.dumps({'text': text})}\n" for text in texts(count))
    return path
