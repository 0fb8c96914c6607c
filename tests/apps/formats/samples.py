"""Short ways to write a row or an answer, and to look at one."""

import json


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def spans(*triples):
    return {"spans": [{"start": start, "end": end, "label": label} for start, end, label in triples]}


def answers_of(record):
    return {each.annotator: each.answer for each in record.annotations}


def marked(record, answer=None):
    answer = answer or record.final.answer
    return [(record.text[span["start"] : span["end"]], span["label"]) for span in answer["spans"]]
