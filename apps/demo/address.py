"""Invented comments on the posts of an invented town council. The answers are model-written too."""

import random
from datetime import timedelta
from pathlib import Path

from django.utils import timezone

from apps.corpus.services import replace_roster
from apps.demo import address_archive as archive
from apps.exchange.importing.writing import write_chunk
from apps.formats.records import Annotation, Comment, Record
from apps.formats.roster import RosterRow
from apps.jobs.tally import Tally
from apps.people.models import User
from apps.projects.models import Project
from apps.projects.presets import Task
from apps.projects.services.projects import create_project
from apps.taggers.services import start_prelabelling

SLUG = "demo-address"
_COUNCIL = (
    RosterRow("Mira Okoye", ("Miri",), {"gender": "woman", "party": "Harbour"}),
    RosterRow("Tomas Lindqvist", ("Tom",), {"gender": "man", "party": "Harbour"}),
    RosterRow("Priya Halloran", (), {"gender": "woman", "party": "Meadow"}),
    RosterRow("Dario Whitlock", ("Witlock",), {"gender": "man", "party": "Meadow"}),
)
_READERS = archive.READERS[:2]
_READ_TWICE, _READ_ONCE = 30, 4


def create(actor: User) -> Project:
    project = create_project(actor=actor, slug=SLUG, name="Council comments (synthetic demo)", task=Task.ADDRESS)
    # A fixed seed gives every demo the same figures.
    project.shown_meta, project.seed = ["reply to"], 0
    project.save(update_fields=["shown_meta", "seed"])
    council = [*_COUNCIL, *archive.backbenchers()]
    replace_roster(actor=actor, project=project, people=council)
    lines = (Path(__file__).parent / "address.tsv").read_text(encoding="utf-8").splitlines()
    chance = random.Random(0)
    records = [_record(number, line, chance) for number, line in enumerate(lines)]
    records += archive.records(project, council)
    write_chunk(actor=actor, project=project, records=records, tally=Tally())
    # The paper's tagger. The default one would take four times as long over this many finals.
    start_prelabelling(actor=actor, project=project, tagger="slot-fill")
    return project


def _record(number: int, line: str, chance: random.Random) -> Record:
    """A line holds the readers' answers, the comment with NAME for the mention, and perhaps a flag."""
    answers, pattern, *flag = line.split("\t")
    person = chance.choice(_COUNCIL)
    name = chance.choice([*person.name.split(), person.name.split()[0], person.name])
    start = pattern.index("NAME")
    labels = (answers.split("/") * 2)[: 2 if number < _READ_TWICE else number < _READ_TWICE + _READ_ONCE]
    at = (timezone.now() - timedelta(hours=3, minutes=-number)).isoformat()
    toxicity = archive.toxicity(answers.split("/")[0], random.Random(number))
    return Record(
        id=f"comment-{number + 1}",
        text=pattern.replace("NAME", name),
        mention=(start, start + len(name)),
        meta={"reply to": person.name, **person.meta, "toxicity": toxicity, "source": "synthetic"},
        annotations=[Annotation(by, {"label": label}, at) for by, label in zip(_READERS, labels, strict=False)],
        comments=[Comment(_READERS[0], text, flag="open") for text in flag],
    )
