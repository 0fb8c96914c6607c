"""Invented news from an invented harbour town, with names that a stock NER model gets wrong. All is model-written."""

import re
from pathlib import Path

from apps.exchange.importing.writing import write_chunk
from apps.formats.records import Annotation, Answer, Record
from apps.jobs.tally import Tally
from apps.people.models import User
from apps.projects.models import Project
from apps.projects.presets import Task
from apps.projects.services.guidelines import write_guidelines
from apps.projects.services.projects import create_project
from apps.taggers.services import start_training

SLUG = "demo-entities"
_READERS = ("synthetic-reader-1", "synthetic-reader-2")
_MARK = re.compile(r"\[([^]|]+)\|(\w+)\]")
_GUIDELINES = """Mark every name, without its title or article. All the texts here are invented.

- **PER**: a person
- **ORG**: a firm, club, band or public body
- **LOC**: a place, a street or a building

The names of boats and of storms are not marked."""


def create(actor: User) -> Project:
    name = "Harbour news (synthetic demo)"
    project = create_project(actor=actor, slug=SLUG, name=name, task=Task.SPANS, labels=["PER", "ORG", "LOC"])
    write_guidelines(actor=actor, project=project, text=_GUIDELINES)
    lines = (Path(__file__).parent / "entities.tsv").read_text(encoding="utf-8").splitlines()
    write_chunk(actor=actor, project=project, records=[_record(*each) for each in enumerate(lines, 1)], tally=Tally())
    start_training(actor=actor, project=project, tagger="tybert", then_prelabel=True)
    return project


def _record(number: int, line: str) -> Record:
    """A line holds how many have read it, then the text with [name|TYPE] marks: twice, where the two differ."""
    readings, *versions = line.split("\t")
    answers = [_answer(version) for version in versions * 2][: int(readings)]
    return Record(
        id=f"news-{number}",
        text=_MARK.sub(r"\1", versions[0]),
        meta={"source": "synthetic"},
        annotations=[Annotation(reader, answer) for reader, answer in zip(_READERS, answers, strict=False)],
    )


def _answer(marked: str) -> Answer:
    starts = [(len(_MARK.sub(r"\1", marked[: mark.start()])), mark) for mark in _MARK.finditer(marked)]
    return {"spans": [{"start": start, "end": start + len(mark[1]), "label": mark[2]} for start, mark in starts]}
