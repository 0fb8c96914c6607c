"""Submit and next on a desk with five questions, beside one with a single question."""

import json
import re
import shutil
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode

from benchmarks.speed.figures import Options, Row, Times
from benchmarks.speed.server import Server
from benchmarks.speed.texts import LABELS, items_file

FIVE = [
    {"key": "severity", "kind": "label", "scale": "ordinal", "labels": ["none", "mild", "strong"]},
    {"key": "types", "kind": "labels", "labels": list(LABELS), "when": {"severity": ["mild", "strong"]}},
    {"key": "target", "kind": "label", "labels": ["a person", "a group", "nobody"]},
    {"key": "sure", "kind": "label", "scale": "interval", "labels": list("12345"), "ends": ["a guess", "certain"]},
    {"key": "why", "kind": "text", "required": False},
]
_VALUES = {"severity": "mild", "types": LABELS[:2], "target": "a group", "sure": "4", "why": "It is the tone."}
FORMS: dict[str, dict[str, Any]] = {
    "one": {"label": LABELS[0]},
    "five": {"stepped": "yes", "finished": list(_VALUES), **{f"answer-{key}": each for key, each in _VALUES.items()}},
}
_WARM_UP = 10
_MOST_TIMES = 1.5


def _in_turns(server: Server, rounds: int) -> dict[str, Times]:
    """The two projects take turns, so that a busy machine slows both alike."""
    cards = {slug: server.call("GET", f"/p/{slug}/label/")[0] for slug in FORMS}
    seconds: dict[str, list[float]] = {slug: [] for slug in FORMS}
    headers = {"HX_Request": "true", "Content_Type": "application/x-www-form-urlencoded"}
    for done in range(_WARM_UP + rounds):
        for slug, fields in FORMS.items():
            found = re.search(rb'data-item="(\d+)"', cards[slug])
            assert found, "no item was served"
            form = urlencode({**fields, "done": done, "total": 10**6}, doseq=True).encode()
            cards[slug], taken = server.call("POST", f"/p/{slug}/label/{found[1].decode()}/answer/", form, **headers)
            seconds[slug].append(taken)
    return {slug: Times.of(each[_WARM_UP:]) for slug, each in seconds.items()}


def run(options: Options) -> Iterator[Row]:
    shutil.rmtree(home := options.folder / "questions", ignore_errors=True)
    server, items = Server(home, command="web"), options.items // 10
    (described := options.folder / "questions.json").write_text(json.dumps({"questions": FIVE}))
    server.site.run("project", "create", "one", "--task", "classify", "--labels", ",".join(LABELS))
    server.site.run("project", "create", "five", "--questions", described)
    for slug in FORMS:
        server.site.run("import", slug, items_file(options.folder, items))
    with server:
        times = _in_turns(server, options.rounds)
    work, ratio = f"Submit and next, {items:,} items", times["five"].median / times["one"].median
    yield Row(f"{work}, one question", str(times["one"]))
    yield Row(f"{work}, five questions", f"{times['five']}: {ratio:.2f} times", "1.5 times one", ratio <= _MOST_TIMES)
