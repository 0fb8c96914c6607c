"""Weeks of settled work for the address demo, made from patterns, so that its reports have something to show.

Every effect is planted, after the address paper's: women are addressed more, in one party only; comments that address
someone are more toxic; and the tagger errs as often on women as on men. No model made the predictions or the scores.
"""

import random
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import product

from django.utils import timezone

from apps.formats.records import Adjudication, Annotation, Final, Prediction, Record
from apps.formats.roster import RosterRow
from apps.projects.models import Project

READERS = ("synthetic-reader-1", "synthetic-reader-2", "synthetic-reader-3")
_ERROR_RATES = (0.02, 0.04, 0.1)  # how often each reader gives the wrong label
_ITEMS, _DAYS, _SEED = 320, 40, 0
_TAGGER, _TAGGER_ERRORS, _ANCHORING = "synthetic-tagger", 0.14, 0.2
_RIVALS = {"synthetic-careful-model": 0.01, "synthetic-hasty-model": 0.3}  # with how often each is wrong
_FIRST_NAMES = {
    "woman": "Adaeze Bettina Carys Dilys Elin Farah Greta Hana Ines Jorun Keiko Leila Marit Nuala Odile Renata",
    "man": "Anselm Bram Cormac Davit Emeka Florian Goran Hamish Idris Joaquim Kenji Lucan Matteo Nils Osric Rafi",
}
_STEMS, _ENDINGS = "Alder Brack Corn Dun Elm Fern Gorse Hazel", "combe hithe stow wick"
_MATTERS = (
    *("the ferry fares", "the sea wall", "the night bus", "the market rents", "the skate park", "the library hours"),
    *("the parking permits", "the school roof", "the tide gates", "the bin collections", "the old lido"),
    *("the cycle lane", "the harbour dues", "the allotments", "the footbridge", "the winter gritting"),
)
_PATTERNS = {
    "address": (
        "NAME, what is happening about MATTER?",
        "Thank you for raising MATTER, NAME.",
        "Please think again about MATTER, NAME.",
        "Hello NAME, is there a date for the vote on MATTER?",
        "You said nothing about MATTER, NAME.",
        "NAME you need to sort out MATTER",
        "Honestly, NAME, have you even looked at MATTER?",
        "well done on MATTER NAME",
    ),
    "reference": (
        "NAME spoke for an hour about MATTER.",
        "I asked NAME about MATTER last week.",
        "Does anyone know where NAME stands on MATTER?",
        "It took NAME a year to mention MATTER.",
        "The report by NAME skips MATTER entirely.",
        "NAME has been right about MATTER all along",
        "We have NAME to thank for the news on MATTER.",
        "apparently NAME wants another survey on MATTER",
    ),
}


def backbenchers() -> list[RosterRow]:
    first_names = [(name, gender) for gender, names in _FIRST_NAMES.items() for name in names.split()]
    surnames = [stem + ending for ending, stem in product(_ENDINGS.split(), _STEMS.split())]
    return [
        RosterRow(f"{name} {surname}", (), {"gender": gender, "party": ("Harbour", "Meadow")[number % 2]})
        for number, ((name, gender), surname) in enumerate(zip(first_names, surnames, strict=True))
    ]


def toxicity(label: str, chance: random.Random) -> float:
    return round(chance.betavariate(1.9 if label == "address" else 1.3, 12), 3)


def records(project: Project, council: Sequence[RosterRow]) -> list[Record]:
    chance, start = random.Random(_SEED), timezone.now() - timedelta(days=_DAYS + 1)
    rates = {person.name: _address_rate(person) + chance.uniform(-0.1, 0.1) for person in council}
    made, rivals_chance = [], random.Random(_SEED + 1)
    for number in range(_ITEMS):
        person = council[number % len(council)]
        label = "address" if chance.random() < rates[person.name] else "reference"
        record = _comment(f"archive-{number + 1}", person, label, chance)
        day, turn = divmod(number, _ITEMS // _DAYS)
        _annotate(record, label, start + timedelta(days=day, seconds=12 * turn), project, chance)
        record.other_predictions = [_rival(name, label, rivals_chance) for name in _RIVALS]
        made.append(record)
    return made


def _address_rate(person: RosterRow) -> float:
    return 0.62 if person.meta == {"gender": "woman", "party": "Meadow"} else 0.25


def _other(label: str) -> str:
    return "reference" if label == "address" else "address"


def _rival(name: str, label: str, chance: random.Random) -> Prediction:
    given = _other(label) if chance.random() < _RIVALS[name] else label
    rationale = f"The comment speaks {'to' if given == 'address' else 'about'} the person (a synthetic rationale)."
    return Prediction(name, {"label": given}, rationale=rationale)


def _comment(key: str, person: RosterRow, label: str, chance: random.Random) -> Record:
    pattern = chance.choice(_PATTERNS[label]).replace("MATTER", chance.choice(_MATTERS))
    name, start = chance.choice([*person.name.split(), person.name]), pattern.index("NAME")
    is_wrong = chance.random() < _TAGGER_ERRORS
    score = round(chance.uniform(0.5, 0.85) if is_wrong else chance.uniform(0.65, 1), 2)
    return Record(
        id=key,
        text=pattern.replace("NAME", name),
        mention=(start, start + len(name)),
        meta={"reply to": person.name, **person.meta, "toxicity": toxicity(label, chance), "source": "synthetic"},
        # Pre-labelling passes over settled items, so the check for bias would otherwise have nothing to count.
        prediction=Prediction(_TAGGER, {"label": _other(label) if is_wrong else label}, score),
    )


def _annotate(record: Record, label: str, at: datetime, project: Project, chance: random.Random) -> None:
    guess = None if project.is_unassisted(record.id or "") else record.prediction
    prelabel = {"tagger": guess.tagger, **guess.answer, "score": guess.score} if guess else None
    for reader in sorted(chance.sample(range(len(READERS)), 2)):
        answer = {"label": _other(label) if chance.random() < _ERROR_RATES[reader] else label}
        if guess and chance.random() < _ANCHORING:
            answer = guess.answer
        seconds = round(chance.lognormvariate(1.9 - 0.25 * reader, 0.35), 1)
        read_at = (at + timedelta(hours=reader)).isoformat()
        record.annotations.append(Annotation(READERS[reader], answer, read_at, prelabel, seconds=seconds))
    if record.annotations[0].answer != record.annotations[1].answer:
        record.final = Final({"label": label}, "adjudicated")
        ruled_at = (at + timedelta(hours=5)).isoformat()
        record.adjudication = Adjudication("synthetic-adjudicator", "settled", "misreading", at=ruled_at)
