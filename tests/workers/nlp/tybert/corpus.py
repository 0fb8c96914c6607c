"""Made-up sentences in which only the name says what type it is, and short ways to train and tag."""

import random

from apps.gazetteer.matching import Matcher
from workers.nlp.contract import Example

FRAMES = ["hey {} and you", "the guys and {} to the dude", "please {} is to them", "she and he is to {}"]


def made_up_name(chance):
    return "".join(chance.choices("bcdfgklmnprstvz", k=4))


def finals(count):
    chance = random.Random(0)
    made = []
    for _ in range(count):
        name, frame = made_up_name(chance), chance.choice(FRAMES)
        span = {"start": frame.index("{"), "end": frame.index("{") + 4, "label": chance.choice(["person", "place"])}
        made.append(Example(frame.format(name), answer={"spans": [span]}))
    return made


def tag(tagger, text, *lines):
    (scored,) = tagger.predict([Example(text, matches=Matcher(lines).find(text))])
    return [(text[span["start"] : span["end"]], span["label"]) for span in scored.answer["spans"]]
