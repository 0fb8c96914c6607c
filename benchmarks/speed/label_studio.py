"""The same work in a running Label Studio, through its REST API."""

import json
from collections.abc import Iterator
from typing import Any

from benchmarks.speed.figures import Options, Row, Times
from benchmarks.speed.server import request
from benchmarks.speed.texts import LABELS, name_span, texts

_CHOICES = "".join(f'<Label value="{label}"/>' for label in LABELS)
_CONFIG = f'<View><Text name="letter" value="$text"/><Labels name="names" toName="letter">{_CHOICES}</Labels></View>'
_WARM_UP = 3
_MOST_ROUNDS = 100


def run(options: Options, url: str, token: str) -> Iterator[Row]:
    def call(method: str, path: str, body: Any = None) -> tuple[Any, float]:
        headers = {"Authorization": f"Token {token}", "Content-Type": "application/json"}
        content, seconds = request(url, method, f"/api/{path}", headers, body and json.dumps(body).encode())
        return json.loads(content), seconds

    name = f"Label Studio {call('GET', 'version')[0]['release']}"
    project = f"projects/{call('POST', 'projects/', {'title': 'Letters', 'label_config': _CONFIG})[0]['id']}"
    added, options.peer["import"] = call("POST", f"{project}/import", [{"text": text} for text in texts(options.items)])
    assert added["task_count"] == options.items
    yield Row(f"{name}: import of {options.items:,} texts", f"{options.peer['import']:.1f} s")

    seconds = []
    for _ in range(_WARM_UP + min(options.rounds, _MOST_ROUNDS)):
        task, fetching = call("GET", f"{project}/next")
        span = name_span(task["data"]["text"])
        value = {"start": span["start"], "end": span["end"], "labels": [span["label"]]}
        result = [{"type": "labels", "from_name": "names", "to_name": "letter", "value": value}]
        seconds.append(fetching + call("POST", f"tasks/{task['id']}/annotations/", {"result": result})[1])
    times = Times.of(seconds[_WARM_UP:])
    options.peer.update(vars(times))
    yield Row(f"{name}: submit and next", str(times))

    tasks, options.peer["export"] = call("GET", f"{project}/export?exportType=JSON&download_all_tasks=true")
    assert len(tasks) == options.items
    yield Row(f"{name}: export of all items", f"{options.peer['export']:.1f} s")
