"""Time the analyses on synthetic items in a temporary home."""

import argparse
import random
import time
from typing import Any

from benchmarks.home import new_home

_QUESTIONS: dict[str, dict[str, Any]] = {
    "Rate by gender": {"analysis": "rate", "label": "yes", "column": "gender"},
    "The same, with control and clusters": {
        **{"analysis": "rate", "label": "yes", "column": "gender"},
        **{"control": "party", "cluster": "person"},
    },
    "Rate by 5,000 people": {"analysis": "rate", "label": "yes", "column": "person"},
    "Number by label": {"analysis": "number", "column": "toxicity"},
    "The same, with clusters": {"analysis": "number", "column": "toxicity", "cluster": "person"},
    "Errors by gender, with clusters": {"analysis": "errors", "column": "gender", "cluster": "person"},
}


def _fill(count: int) -> Any:
    from apps.corpus.models import Final, Item
    from apps.projects.access import system_actor
    from apps.projects.services.projects import create_project
    from apps.taggers.models import Prediction

    project = create_project(actor=system_actor(), slug="timed", task="classify", labels=["yes", "no"])
    chance = random.Random(0)

    def meta(person: int) -> dict[str, str]:
        kinds = {"gender": ("woman", "man")[person % 2], "party": f"party {person % 3}"}
        return {"person": f"person {person}", **kinds, "toxicity": f"{chance.betavariate(1.5, 12):.6f}"}

    def answer() -> dict[str, str]:
        return {"label": chance.choice(["yes", "no"])}

    items = Item.objects.bulk_create(
        Item(
            project=project, key=str(n), text="word " * 30, meta=meta(chance.randrange(5000)), state="final", turn=None
        )
        for n in range(count)
    )
    Final.objects.bulk_create(Final(item=item, project=project, answer=answer(), source="imported") for item in items)
    Prediction.objects.bulk_create(
        Prediction(item=item, question=project.question, tagger="synthetic", answer=answer()) for item in items
    )
    return project


def _time(count: int) -> None:
    from apps.analysis.report import analyse
    from apps.analysis.spec import AnalysisSpec

    project = _fill(count)
    for title, question in _QUESTIONS.items():
        wall, cpu = time.perf_counter(), time.process_time()
        assert analyse(project, AnalysisSpec(**question)).sections
        print(f"{title:<40}{time.perf_counter() - wall:6.2f} s wall{time.process_time() - cpu:6.2f} s CPU")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.analyses", description=__doc__)
    parser.add_argument("items", type=int, nargs="?", default=100_000)
    options = parser.parse_args()
    with new_home():
        _time(options.items)


if __name__ == "__main__":
    main()
