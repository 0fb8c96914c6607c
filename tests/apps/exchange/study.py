"""A synthetic study that has every kind of question, with items of parts."""

import random

from tests.cast import STUDY

QUESTIONS = (
    *STUDY,
    {"key": "order", "kind": "ranking"},
    {"key": "names", "kind": "spans", "labels": ["PER"], "is_required": False},
)
PIECES = ["Mira", "😀", "e\u0301", "\n", '"', ",", "=1+1", "'", "דני", "NA", "|", ":"]


def answer(chance):
    values = {"severity": chance.choice(["none", "mild", "strong"]), "order": chance.sample(["a", "b"], 2)}
    if values["severity"] != "none":
        values["types"] = sorted(chance.sample(["sexist", "racist"], chance.randrange(3)))
    if chance.random() < 0.4:
        values["why"] = f"Since {chance.choice(PIECES)} says so"
    if chance.random() < 0.5:
        values["names"] = {"spans": [{"start": 0, "end": 3, "label": "PER"}][: chance.randrange(2)]}
    return {"answers": values}


def random_line(chance, number):
    def annotation(name):
        origins = {"severity": {"tagger": "t", "score": 0.5}, "types": {"tagger": "u", "version": 2}}
        optional = {
            "at": "2024-05-17T09:30:00+00:00",
            "prelabel": {"answers": {"severity": "mild", "types": []}, "by_question": origins},
            "retests": [answer(chance)],
            "shown_order": chance.sample(["model_a", "model_b"], 2),
        }
        return {"annotator": name, **answer(chance)} | some(optional)

    def some(optional):
        return {key: each for key, each in optional.items() if chance.random() < 0.5}

    speakers = {"q": "user", "a": "model_a", "b": "model_b"}
    parts = [
        {"id": key, "speaker": speaker, "text": f"Ada {number} " + "".join(chance.choices(PIECES, k=3)) + "."}
        for key, speaker in speakers.items()
    ]
    predictions = [
        {"tagger": "t", "answers": {"severity": "mild"}, "score": chance.random()},
        {"tagger": "u", "answers": {"types": ["racist"]}, "version": 2},
    ]
    line = {"id": f"{number:03}", "parts": parts, "annotations": [annotation(name) for name in ("r1", "r2", "r3")]}
    optional = {"meta": {"site": "forum"}, "final": answer(chance) | {"source": "imported"}, "predictions": predictions}
    return line | some(optional)


def random_study(cast, items=30):
    """The project, and the lines that it was given."""
    chance, project = random.Random(0), cast.study(QUESTIONS)
    rows = [random_line(chance, number) for number in range(items)]
    cast.load(project, rows)
    return project, rows


def rated(raters=12, items=4, traits=lambda n: {"gender": "mf"[n % 2]}):
    return [
        {
            "id": f"i{item}",
            "text": f"Text {item}",
            "annotations": [
                {"annotator": f"rater{n}", "label": "yes" if (n + item) % 3 else "no", "traits": traits(n)}
                for n in range(raters)
            ],
        }
        for item in range(items)
    ]
