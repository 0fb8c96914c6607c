"""One measurement for `models`, printed as JSON. Jobs are timed whole, with the model already loaded."""

# ruff: noqa: E402
import json
import os
import random
import re
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import django

django.setup()

import torch
import transformers
from django.conf import settings
from django.db import connection, transaction

from apps.exchange.importing.options import ImportOptions
from apps.exchange.services import import_file
from apps.gazetteer.matching import HINT, head_of, name_key
from apps.gazetteer.models import Entry
from apps.jobs import running
from apps.jobs.models import Job
from apps.projects.access import system_actor
from apps.projects.models import Project
from apps.projects.services.projects import create_project
from apps.taggers import queries, services
from apps.taggers.catalogue import BERT, STOCK_NER
from apps.taggers.models import Prediction
from benchmarks.speed import memory
from benchmarks.speed.texts import LABELS
from benchmarks.tybert.__main__ import read_conll
from doubleread.ops.upgrading import migrate
from tests import tiny_models
from workers.nlp.address.slot_fill import WORD_SETS
from workers.nlp.contract import Example
from workers.nlp.devices import choose_device, uses_int8
from workers.nlp.hub import model_folder
from workers.nlp.persons import find_persons
from workers.tasks import HANDLERS, predicting

Figures = dict[str, Any]
BATCH_SIZES = {"cpu": (2, 4, 8, 16), "accelerator": (16, 32, 64, 128)}
TEXTS_PER_TRIAL = {"cpu": 32, "accelerator": 384}
PAIRED_ROUNDS = 21  # a shared machine drifts by more than TyBERT costs, so the median pair is taken
WARM_UP = "Sam came to warm the model up."


def timed(work: Callable[[], Any]) -> tuple[Figures, Any]:
    wall, cpu = time.perf_counter(), time.process_time()
    result = work()
    return {"wall": time.perf_counter() - wall, "cpu": time.process_time() - cpu}, result


def add_items(project: Project, rows: Iterable[dict[str, Any]]) -> None:
    path = settings.HOME / "items.jsonl"
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    options = ImportOptions()
    import_file(
        actor=system_actor(),
        project=project,
        path=path,
        options=options,
        find_names=find_persons,
        progress=lambda *step: None,
    )


def project_of(slug: str, task: str, rows: Iterable[dict[str, Any]]) -> Project:
    project = create_project(actor=system_actor(), slug=slug, task=task, labels=LABELS if task == "spans" else ())
    add_items(project, rows)
    return project


def work(start: Callable[..., Job], project: Project, **recipe: Any) -> None:
    job = start(actor=system_actor(), project=project, send=False, **recipe)
    running.run(job.pk, HANDLERS)
    job.refresh_from_db()
    assert job.state == Job.State.DONE, job.message


def prelabelling(project: Project) -> Figures:
    """From nothing: no item has a pre-label, and no guess is remembered."""
    version = queries.active_version(project)
    assert version
    predicting.loaded(version.key).predict([Example(WARM_UP, (0, 3))])
    predicting.remembered.cache_clear()
    Prediction.objects.filter(version=version).delete()
    return timed(partial(work, services.start_prelabelling, project))[0]


def beside(project: Project, pipeline: Any, texts: list[str]) -> tuple[Figures, list[Any], list[Any]]:
    """The figures, our answers and the pipeline's. Its batch size is chosen on some of the texts."""
    device = choose_device()
    kind = "cpu" if device.type == "cpu" else "accelerator"
    pipeline(texts[:2])
    trial = texts[: TEXTS_PER_TRIAL[kind]]
    best = min(BATCH_SIZES[kind], key=lambda size: timed(partial(pipeline, trial, batch_size=size))[0]["wall"])
    plain, theirs = timed(partial(pipeline, texts))
    figures: Figures = {"texts": len(texts), "ours": prelabelling(project), "plain": plain, "batch_size": best}
    figures["batched"] = timed(partial(pipeline, texts, batch_size=best))[0]
    if plain["wall"] < figures["batched"]["wall"]:
        figures |= {"batched": plain, "batch_size": 1}
    figures["setting"] = f"on {device}{' in int8' if uses_int8(device) else ''}, threads: {torch.get_num_threads()}"
    return figures, list(Prediction.objects.order_by("item").values_list("answer", flat=True)), theirs


def slot_fill(path: str, count: str) -> Figures:
    every = [json.loads(line) for line in Path(path).read_bytes().splitlines()]
    rows = random.Random(0).sample(every, min(int(count), len(every)))
    project = project_of("names", "address", ({key: row[key] for key in ("id", "text", "mention")} for row in rows))
    work(services.start_training, project, tagger="slot-fill", base=BERT)
    address, reference = WORD_SETS["S3"]
    pipeline = transformers.pipeline(
        "fill-mask", str(model_folder(BERT)), device=choose_device(), targets=[*address, *reference], top_k=1
    )
    masked = [f"{row['text'][: row['mention']['start']]}[MASK]{row['text'][row['mention']['end'] :]}" for row in rows]
    figures, ours, theirs = beside(project, pipeline, masked)

    def accuracy(labels: Iterable[str]) -> float:
        return 100 * sum(label == row["final"]["label"] for label, row in zip(labels, rows, strict=True)) / len(rows)

    return figures | {
        "our_score": accuracy(answer["label"] for answer in ours),
        "their_score": accuracy("address" if words[0]["token_str"] in address else "reference" for words in theirs),
    }


def sentences(path: str, count: str) -> list[Example]:
    distinct = list({example.text: example for example in read_conll(Path(path))}.values())
    return random.Random(0).sample(distinct, min(int(count), len(distinct)))


def spans_in(example: Example) -> list[dict[str, Any]]:
    return (example.answer or {}).get("spans", [])


def ner(path: str, count: str) -> Figures:
    examples = sentences(path, count)
    project = project_of("spans", "spans", ({"text": example.text} for example in examples))
    work(services.start_training, project, tagger="ner", base=STOCK_NER)
    pipeline = transformers.pipeline(
        "token-classification", str(model_folder(STOCK_NER)), device=choose_device(), aggregation_strategy="first"
    )
    figures, ours, theirs = beside(project, pipeline, [example.text for example in examples])

    def found(answers: Iterable[Sequence[dict[str, Any]]], label: str = "label") -> set[tuple[int, int, int, str]]:
        spans = ((number, span) for number, answer in enumerate(answers) for span in answer)
        return {(number, span["start"], span["end"], span[label]) for number, span in spans if span[label] in LABELS}

    gold = found(map(spans_in, examples))
    said = {"our_score": found(answer["spans"] for answer in ours), "their_score": found(theirs, "entity_group")}
    return figures | {key: 200 * len(spans & gold) / max(1, len(spans) + len(gold)) for key, spans in said.items()}


def names_for(examples: Sequence[Example]) -> Iterator[tuple[str, str]]:
    """Every name in the texts, and then no end of synthetic ones that begin with the texts' capitalised words."""
    spans = ((example.text, span) for example in examples for span in spans_in(example))
    yield from Counter((name_key(text[span["start"] : span["end"]]), span["label"]) for text, span in spans)
    words = sorted(set(chain.from_iterable(re.findall(r"\b[A-Z][a-z]+\b", example.text) for example in examples)))
    chance = random.Random(0)
    for number in range(sys.maxsize):
        yield f"{' '.join(chance.choices(words, k=1 + number % 2))} N{number}", LABELS[number % len(LABELS)]


def tybert(path: str, count: str, entries: str) -> Figures:
    """Against `ner` on the same base with no gazetteer. The adapter's training is cut short, which changes no cost."""
    examples = sentences(path, count)
    rows = [{"id": str(number), "text": example.text} for number, example in enumerate(examples)]
    projects = {"plain": project_of("plain", "spans", rows), "tybert": project_of("hinted", "spans", rows[:16])}
    work(services.start_training, projects["plain"], tagger="ner", base=STOCK_NER)
    work(services.start_training, projects["tybert"], tagger="tybert", base=STOCK_NER, settings={"epochs": 1})
    if rows[16:]:
        add_items(projects["tybert"], rows[16:])
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.executemany(
            f"INSERT INTO {Entry._meta.db_table} (project_id, text, key, head, folded, label, context, state, finals) "
            "VALUES (%s, %s, %s, %s, %s, %s, '', %s, 0)",
            [
                (projects["tybert"].pk, name, name, head_of(name), name.casefold(), label, HINT)
                for name, label in sorted(islice(names_for(examples), int(entries)))
            ],
        )
    rounds = [{name: prelabelling(project) for name, project in projects.items()} for _ in range(PAIRED_ROUNDS)]
    rounds.sort(key=lambda each: each["plain"]["wall"] / each["tybert"]["wall"])
    return rounds[PAIRED_ROUNDS // 2] | {
        "texts": len(rows),
        "matched": sum(map(bool, Prediction.objects.values_list("matches", flat=True))),
    }


def growth() -> Figures:
    project = Project.objects.get()
    work(services.start_training, project, tagger="ner", base=str(tiny_models.ner_model(settings.HOME / "tiny")))
    _, median, _ = sorted((prelabelling(project) for _ in range(3)), key=lambda timing: timing["wall"])
    return median | {"memory": memory.peak(os.getpid())}


if __name__ == "__main__":
    migrate()
    measures: dict[str, Callable[..., Figures]] = {
        "slot-fill": slot_fill,
        "ner": ner,
        "tybert": tybert,
        "growth": growth,
    }
    print(json.dumps(measures[sys.argv[1]](*sys.argv[2:])))
