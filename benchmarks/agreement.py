"""Every agreement page, one after another, from a SQLite database and a cold cache. The answers are synthetic.

python -m benchmarks.agreement [CASE...] [--items N] [--repeats N] [--keep FOLDER]

Each item has two readings, two metadata columns and a prediction; four in five were read with a pre-label on screen,
and nearly all have a final. The readings span 30 days and three revisions of the guidelines.
"""

import argparse
import random
import statistics
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.home import new_home


class Case(NamedTuple):
    task: str
    annotators: int
    scale: str = "nominal"
    labels: int = 5


CASES = {
    "single": Case("classify", 10),
    "ordinal": Case("classify", 10, "ordinal"),
    "crowd": Case("classify", 300),
    "ordinal-crowd": Case("classify", 300, "ordinal"),
    "multilabel": Case("multilabel", 10, labels=8),
    "spans": Case("spans", 10, labels=4),
}
PAGES = ("", "labels/", "pairs/", "groups/", "time/", "anchoring/")
WORDS = 16
BATCH = 5000


class Answers:
    def __init__(self, task: str, labels: list[str]) -> None:
        self.task, self.labels, self.chance = task, labels, random.Random(0)

    def label(self) -> str:
        return self.labels[min(int(self.chance.expovariate(0.7)), len(self.labels) - 1)]

    def fresh(self) -> dict[str, Any]:
        count = self.chance.randrange(4)
        if self.task == "classify":
            return {"label": self.label()}
        if self.task == "multilabel":
            return {"labels": sorted({self.label() for _ in range(count)})}
        words = sorted(self.chance.sample(range(0, WORDS, 2), count))
        ends = [6 * word + self.chance.choice((5, 11)) for word in words]
        return {"spans": [{"start": 6 * w, "end": e, "label": self.label()} for w, e in zip(words, ends, strict=True)]}

    def near(self, truth: dict[str, Any]) -> dict[str, Any]:
        return truth if self.chance.random() < 0.8 else self.fresh()


def build(slug: str, case: Case, size: int) -> None:
    from apps.annotation.models import Annotation
    from apps.corpus.models import Final, Item
    from apps.people.models import User
    from apps.projects.access import system_actor
    from apps.projects.services.projects import create_project
    from apps.taggers.models import Prediction

    labels = [f"label {number}" for number in range(case.labels)]
    project = create_project(actor=system_actor(), slug=slug, task=case.task, labels=labels, scale=case.scale)
    project.meta_keys = ["site", "score"]
    project.save()
    people = [User.objects.get_or_create(username=f"reader{number}")[0].pk for number in range(case.annotators)]
    answers, began = Answers(case.task, labels), datetime(2026, 1, 1, tzinfo=UTC)
    chance = answers.chance
    for start in range(0, size, BATCH):
        items = Item.objects.bulk_create(
            Item(
                project=project,
                key=str(number),
                text=" ".join(f"w{chance.randrange(10_000):04}" for _ in range(WORDS)),
                meta={"site": f"site {chance.randrange(12)}", "score": round(chance.random(), 4)},
            )
            for number in range(start, min(size, start + BATCH))
        )
        readings, finals, predictions = [], [], []
        for item in items:
            truth, progress = answers.fresh(), int(item.key) / size
            predicted, score = answers.near(truth), chance.random()
            shown = {"tagger": "classifier", **predicted, "score": score} if chance.random() < 0.8 else None
            given = [predicted if shown and chance.random() < 0.2 else answers.near(truth) for _ in range(2)]
            of_item = {"project_id": project.pk, "item_id": item.pk}
            when = {"at": began + timedelta(days=30 * progress), "guidelines": 1 + int(3 * progress)}
            readings += [
                Annotation(**of_item, **when, annotator_id=who, answer=answer, prelabel=shown)
                for who, answer in zip(chance.sample(people, 2), given, strict=True)
            ]
            predictions.append(
                Prediction(
                    item_id=item.pk, question=project.question, tagger="classifier", answer=predicted, score=score
                )
            )
            if given[0] == given[1]:
                finals.append(Final(**of_item, answer=given[0], source=Final.Source.UNANIMOUS))
            elif chance.random() < 0.9:
                finals.append(Final(**of_item, answer=truth, source=Final.Source.ADJUDICATED))
        Annotation.objects.bulk_create(readings)
        Final.objects.bulk_create(finals)
        Prediction.objects.bulk_create(predictions)


def time_pages(slug: str) -> tuple[float, float, float]:
    """Seconds on the clock for all the pages and for the first, and of CPU for all."""
    from django.test import Client

    from apps.core.cache import cache
    from apps.people.models import User
    from apps.projects.models import Member, Project

    manager = User.objects.get_or_create(username="manager")[0]
    Member.objects.get_or_create(project=Project.objects.get(slug=slug), user=manager, role="manager")
    client = Client(HTTP_HOST="localhost")
    client.force_login(manager)
    client.get("/")  # a running server has imported its views already
    cache.clear()
    started, cpu, ends = time.perf_counter(), time.process_time(), []
    for page in PAGES:
        if (status := client.get(f"/p/{slug}/agreement/{page}").status_code) != 200:
            raise SystemExit(f"/p/{slug}/agreement/{page} answered {status}.")
        ends.append(time.perf_counter() - started)
    return ends[-1], ends[0], time.process_time() - cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", metavar="CASE", choices=[*CASES, []], help=", ".join(CASES))
    parser.add_argument("--items", type=int, default=100_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="a folder for the prepared projects, which later runs reuse")
    options = parser.parse_args()
    with new_home(options.keep):
        from django.db import transaction

        from apps.projects.models import Project

        for name in options.cases or CASES:
            slug = f"{name}-{options.items}"
            if not Project.objects.filter(slug=slug).exists():
                with transaction.atomic():
                    build(slug, CASES[name], options.items)
            runs = [time_pages(slug) for _ in range(options.repeats)]
            every, first, cpu = map(statistics.median, zip(*runs, strict=True))
            print(f"{name:<14} all pages {every:.2f} s ({cpu:.2f} s of CPU), the first {first:.2f} s", flush=True)


if __name__ == "__main__":
    main()
