"""Seeded awkward input. Hypothesis takes twenty times as long to draw a whole item as a format takes to read it."""

import copy
import json
import os
import random

from hypothesis import HealthCheck, settings

from apps.formats import native
from apps.formats.records import (
    ANSWER_KEYS,
    Adjudication,
    Annotation,
    BadRow,
    Comment,
    Final,
    FormatError,
    Prediction,
    Record,
)

ROUNDS = int(os.environ.get("DOUBLEREAD_FUZZ_ROUNDS", "50"))
quick = settings(
    derandomize=True, database=None, deadline=None, max_examples=ROUNDS, suppress_health_check=list(HealthCheck)
)

CHARACTERS = "anA1é😀 ,;|\t\r\n\"'=+-@[]{\\\x1a\x85\u2028\ufeff"
TAKEN_KEYS = ["id", "text", "label", "mention", "meta", "annotator", "doubleread"]
JUNK = [None, True, 0, -1, 1, 3, 10**30, 0.5, "", " ", "text", "😀", [], [[]], [None], [{}], {}, {"choices": 1}]
TIMES = [None, "2024-05-17T09:30:00Z", "2024-05-17T09:30:00.250000+05:30"]
NUMBERS = [0.0, 0.97, -2.5, 1e-300, 1.7e308]


class Chance(random.Random):
    def some(self, make, most):
        return [make() for _ in range(self.randint(0, most))]

    def maybe(self, make):
        return make() if self.random() < 0.5 else None

    def string(self):
        return "".join(self.choices(CHARACTERS, k=self.randint(0, 6)))

    def name(self):
        return name if (name := self.string()).strip() else self.name()

    def mapping(self, keys, depth=0):
        return {
            self.choice([self.string(), *self.choices(keys, k=2)]): self.value(keys, depth) for _ in self.some(int, 2)
        }

    def value(self, keys, depth=0):
        if depth < 3 and (kind := self.randrange(4)) < 2:
            return self.mapping(keys, depth + 1) if kind else self.some(lambda: self.value(keys, depth + 1), 2)
        return self.choice([None, False, self.randint(-1, 3), 10**30, self.choice(NUMBERS), self.string()])

    def extent(self, text):
        return tuple(sorted(self.sample(range(len(text) + 1), 2)))

    def answer(self, key, text):
        def span():
            start, end = self.extent(text)
            return {"start": start, "end": end, "label": self.name()}

        given = {
            "label": self.name(),
            "labels": list(dict.fromkeys(self.some(self.name, 3))),
            "spans": self.some(span, 3),
        }
        return {key: given[key]}

    def comment(self):
        return Comment(self.name(), self.string(), self.choice(TIMES), self.choice([None, "open"]))

    def annotation(self, who, answer):
        return Annotation(
            who,
            answer(),
            self.choice(TIMES),
            self.maybe(lambda: {"tagger": "t", **answer(), "score": 0.0}),
            late=self.random() < 0.3,
            purpose=self.choice(native.PURPOSES),
            guidelines=self.choice([None, 2]),
            seconds=self.choice([None, 2.5]),
            blind=self.maybe(answer),
            sent_back=self.some(self.comment, 1),
        )

    def record(self, key, number):
        text = self.name()

        def answer():
            return self.answer(key, text)

        def ruling():
            outcome, reason = self.choice(native.OUTCOMES), self.choice(native.REASONS)
            return Adjudication(self.name(), outcome, reason, self.string(), self.choice(TIMES))

        score, version = self.choice([None, *NUMBERS]), self.choice([None, 0, 3])
        return Record(
            text,
            id=f"{self.string()}{number}{self.string()}",
            meta=self.mapping(TAKEN_KEYS),
            mention=self.maybe(lambda: self.extent(text)),
            annotations=[self.annotation(who, answer) for who in sorted(set(self.some(self.name, 3)))],
            final=self.maybe(lambda: Final(answer(), self.choice(native.SOURCES), *self.choices([False, True], k=2))),
            prediction=self.maybe(lambda: Prediction(self.name(), answer(), score, version)),
            adjudication=self.maybe(ruling),
            comments=self.some(self.comment, 1),
            round=self.choice([None, 1]),
        )

    def damaged(self, rows):
        rows = copy.deepcopy(rows)
        for _ in range(self.randint(1, 3)):
            holder, key = self.choice(list(_places(rows)))
            if isinstance(holder, dict) and self.random() < 0.3:
                del holder[key]
            else:
                holder[key] = copy.deepcopy(self.choice(JUNK))
        return json.dumps(rows)


def _places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _places(value[key])


def projects():
    """Each as its kind of answer and its items."""
    chance = Chance(0)
    for key in ANSWER_KEYS * ROUNDS:
        yield key, [chance.record(key, number) for number in range(chance.randint(1, 3))]


def assert_items_or_a_clear_error(files, content, **options):
    try:
        rows = files.read(content, **options)
    except FormatError as error:
        rows = [BadRow(0, str(error))]
    assert rows
    for row in rows:
        if isinstance(row, BadRow):
            assert row.cause and b"\0" not in row.cause.encode()
        else:
            written = json.loads(json.dumps(native.from_record(row), ensure_ascii=False).encode())
            assert native.to_record(written, 1, files.notes) == row and "\0" not in row.text


def assert_damage_is_borne(files, samples, format, **options):
    chance = Chance(1)
    for _ in range(5 * ROUNDS):
        given = {"format": chance.choice([None, format]), "answer_key": chance.choice(ANSWER_KEYS)}
        given |= {name: chance.choice(each) for name, each in options.items()}
        assert_items_or_a_clear_error(files, chance.damaged(chance.choice(samples)), **given)
