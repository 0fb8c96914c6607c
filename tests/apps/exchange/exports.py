import json
from collections import Counter

from apps.exchange.exporting import export


def exported(cast, project, format="jsonl", finals_only=False, notes=None):
    notes = Counter() if notes is None else notes
    chunks = export(actor=cast.manager, project=project, format=format, finals_only=finals_only, notes=notes)
    return b"".join(chunks).decode()


def lines(content):
    return [json.loads(line) for line in content.split("\n") if line]
