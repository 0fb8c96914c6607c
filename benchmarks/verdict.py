"""The verdict page with six taggers, from a SQLite database. The answers are synthetic.

python -m benchmarks.verdict [CASE...] [--items N] [--read N] [--keep FOLDER]

Every tagger has answered every item, and two people have read each of the first `--read` without a pre-label.
"""

import argparse
import time
from pathlib import Path

from benchmarks.agreement import BATCH, CASES, Answers, Case
from benchmarks.home import new_home

TAGGERS = 6


def build(slug: str, case: Case, size: int, read: int) -> None:
    from apps.annotation.models import Annotation
    from apps.core.db.inserting import insert_like
    from apps.corpus.models import Item
    from apps.people.models import User
    from apps.projects.access import system_actor
    from apps.projects.services.projects import create_project
    from apps.taggers.models import Prediction

    labels = [f"label {number}" for number in range(case.labels)]
    project = create_project(actor=system_actor(), slug=slug, task=case.task, labels=labels, scale=case.scale)
    people = [User.objects.get_or_create(username=f"reader{number}")[0].pk for number in range(case.annotators)]
    answers = Answers(case.task, labels)
    for start in range(0, size, BATCH):
        made = (Item(project=project, key=str(n), text="word " * 20) for n in range(start, min(size, start + BATCH)))
        truths = [(item.pk, answers.fresh()) for item in Item.objects.bulk_create(made)]
        readings = [
            (item, person, answers.near(truth))
            for item, truth in truths[: max(0, read - start)]
            for person in answers.chance.sample(people, 2)
        ]
        insert_like(Annotation(project=project), ("item", "annotator", "answer"), readings)
        for number in range(TAGGERS):
            template = Prediction(question=project.question, tagger=f"model {number}", is_prelabel=not number)
            insert_like(template, ("item", "answer"), [(item, answers.near(truth)) for item, truth in truths])


def time_pages(slug: str) -> list[float]:
    """Seconds of CPU from a cold cache, then for another ε, and then for a list of items."""
    from django.test import Client

    from apps.people.models import User

    client, seconds = Client(HTTP_HOST="localhost"), []
    client.force_login(User.objects.get_or_create(username="root", is_superuser=True)[0])
    client.get("/")  # a running server has imported its views already
    for page in ("", "?epsilon=0.2", "items/?tagger=model+0"):
        started = time.process_time()
        if (status := client.get(f"/p/{slug}/taggers/verdict/{page}").status_code) != 200:
            raise SystemExit(f"/p/{slug}/taggers/verdict/{page} answered {status}.")
        seconds.append(time.process_time() - started)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", metavar="CASE", choices=[*CASES, []], help=", ".join(CASES))
    parser.add_argument("--items", type=int, default=100_000)
    parser.add_argument("--read", type=int, default=100_000)
    parser.add_argument("--keep", type=Path, help="a folder for the prepared projects, which later runs reuse")
    options = parser.parse_args()
    with new_home(options.keep):
        from django.db import transaction

        from apps.projects.models import Project

        for name in options.cases or CASES:
            slug = f"{name}-{options.items}-{options.read}"
            if not Project.objects.filter(slug=slug).exists():
                with transaction.atomic():
                    build(slug, CASES[name], options.items, options.read)
            first, again, items = time_pages(slug)
            print(f"{name:<14} CPU: first {first:.2f} s, another ε {again:.2f} s, items {items:.2f} s", flush=True)


if __name__ == "__main__":
    main()
