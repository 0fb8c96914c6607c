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
    "The same, with control too": {"analysis": "number", "column": "toxicity", "cluster": "person", "control": "party"},
    "Errors by gender, with clusters": {"analysis": "errors", "column": "gender", "cluster": "person"},
}
_CORRECTED = {"basis": "both", "assume_random": True}
_SAMPLE = 2000


def _fill(count: int, labelled: int) -> Any:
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

    def state(n: int) -> dict[str, Any]:
        return {"state": "final", "turn": None} if n < labelled else {}

    items = Item.objects.bulk_create(
        (
            Item(project=project, key=str(n), text="word " * 30, meta=meta(chance.randrange(5000)), **state(n))
            for n in range(count)
        ),
        batch_size=10_000,
    )
    truth = [answer() for _ in items]
    Final.objects.bulk_create(
        Final(item=item, project=project, answer=truth[n], source="imported") for n, item in enumerate(items[:labelled])
    )
    Prediction.objects.bulk_create(
        (
            Prediction(item=item, question=project.question, tagger="synthetic", answer=truth[n] if n % 3 else answer())
            for n, item in enumerate(items)
        ),
        batch_size=10_000,
    )
    return project


def _time(count: int, is_corrected: bool) -> None:
    from apps.analysis.report import analyse
    from apps.analysis.spec import AnalysisSpec

    project = _fill(count, _SAMPLE if is_corrected else count)
    for title, question in _QUESTIONS.items():
        more = _CORRECTED if is_corrected and question["analysis"] != "errors" else {}
        wall, cpu = time.perf_counter(), time.process_time()
        assert analyse(project, AnalysisSpec(**question | more)).sections  # type: ignore[arg-type]
        print(f"{title:<40}{time.perf_counter() - wall:6.2f} s wall{time.process_time() - cpu:6.2f} s CPU")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.analyses", description=__doc__)
    parser.add_argument("items", type=int, nargs="?", default=100_000)
    parser.add_argument("--corrected", action="store_true", help=f"from predictions and {_SAMPLE:,} finals")
    options = parser.parse_args()
    with new_home():
        _time(options.items, options.corrected)


if __name__ == "__main__":
    main()
