"""ConvAbuse's judgments, read without the import, to compare with what it stores."""

import csv
import json
from collections import Counter

from tests.shared_data import shared

TURNS = ("prev_agent", "prev_user", "agent", "user")
ABUSIVE = ["-3", "-2", "-1"]


def first_readings(severity):
    """Each as (annotator, answer). Type, target and direction are asked only of abuse."""
    first_rows = {}
    with shared("convabuse/judgments.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            first_rows.setdefault(tuple(row[name] for name in ("conv_id", *TURNS, "annotator_id")), row)
    for row in first_rows.values():
        [level], types, targets, directions = (_marked(row, it) for it in ("is_abuse", "type", "target", "direction"))
        more = {"type": types, "target": targets[0], "direction": directions[0]} if level in ABUSIVE else {}
        yield row["annotator_id"], {severity: level, **more}


def _marked(row, question):
    return sorted(name.partition(".")[2] for name in row if name.startswith(f"{question}.") and row[name] == "1")


def counted(readings):
    return Counter(json.dumps(each, sort_keys=True) for each in readings)
