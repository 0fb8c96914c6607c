"""Pre-labelling: beside the library's pipelines, with a million entries, and at ten times the items."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.speed.figures import Options, Row
from benchmarks.speed.texts import LABELS, items_file
from tests.shared_data import FOLDER
from tests.site import Site

_MENTIONS, _SENTENCES = "address/ewt.jsonl", "uner-ewt/en_ewt-ud-test.iob2"
_TEXTS = 375  # all that there are of the mentions


def _site(options: Options, home: Path) -> Site:
    return Site(home, DATABASE_URL="", CELERY_BROKER_URL="", DOUBLEREAD_DEVICE=options.device)


def _measured(site: Site, *arguments: object) -> dict[str, Any]:
    """In a process of its own, which has a home, and whose memory is that of one job."""
    command = [sys.executable, "-m", "benchmarks.speed.models_jobs", *map(str, arguments)]
    return json.loads(subprocess.run(command, env=site.env, stdout=subprocess.PIPE, check=True).stdout)


def _rate(texts: int, timing: dict[str, float]) -> str:
    return f"{texts / timing['wall']:.1f} texts/s ({timing['wall']:.1f} s, {timing['cpu']:.1f} s of CPU)"


def _beside_the_pipeline(tagger: str, measure: str, got: dict[str, Any]) -> Iterator[Row]:
    texts, ours = got["texts"], got["ours"]
    yield Row(f"Pre-labelling {texts} texts with `{tagger}`, {got['setting']}", _rate(texts, ours))
    for title, theirs, target in (
        ("as it comes", got["plain"], 3),
        (f"at its best batch size, {got['batch_size']}", got["batched"], 1.5),
    ):
        ratio = theirs["wall"] / ours["wall"]
        figure = f"{ratio:.2f} times its {_rate(texts, theirs)}"
        yield Row(f"`{tagger}` against the pipeline {title}", figure, f"{target} times", ratio >= target)
    figure = f"{got['our_score']:.2f} against the pipeline's {got['their_score']:.2f}"
    is_met = got["our_score"] >= got["their_score"] - 0.5
    yield Row(f"{measure} of `{tagger}` on those texts", figure, "at most 0.5 points lower", is_met)


def _with_entries(entries: int, got: dict[str, Any]) -> Row:
    texts, share = got["texts"], got["plain"]["wall"] / got["tybert"]["wall"]
    work = f"`tybert` with {entries:,} entries, which match in {got['matched']} of {texts} texts"
    figure = f"{_rate(texts, got['tybert'])}: {share:.0%} of `ner`'s {_rate(texts, got['plain'])}"
    return Row(work, figure, "85%", share >= 0.85)


def _growth(options: Options, scratch: Path) -> Iterator[Row]:
    sizes, runs = (options.items // 50, options.items // 50 * 10), []
    for size in sizes:
        site = _site(options, scratch / f"growth-{size}")
        site.run("project", "create", "growth", "--task", "spans", "--labels", ",".join(LABELS))
        site.run("import", "growth", items_file(options.folder, size))
        runs.append(_measured(site, "growth"))
    work = f"Pre-labelling {sizes[1]:,} items against {sizes[0]:,}, with a tiny model"
    for key, name, unit, target in (("wall", "time", "s", 12), ("memory", "peak memory", "MiB", 1.5)):
        few, many = (each[key] for each in runs)
        figure = f"{many:.1f} {unit} against {few:.1f} {unit}: {many / few:.2f} times"
        yield Row(f"{work}: {name}", figure, f"{target} times", many <= target * few)


def run(options: Options) -> Iterator[Row]:
    texts, entries = min(_TEXTS, options.items // 100), 10 * options.items
    with tempfile.TemporaryDirectory(dir=options.folder) as scratch:
        for tagger, measure, file in (
            ("slot-fill", "Accuracy", _MENTIONS),
            ("ner", "F1", _SENTENCES),
            ("tybert", "", _SENTENCES),
        ):
            site = _site(options, Path(scratch) / tagger)
            if not (FOLDER / file).exists():
                yield Row(f"`{tagger}`", f"not measured: set DOUBLEREAD_TEST_DATA to a folder with {file}")
            elif tagger == "tybert":
                yield _with_entries(entries, _measured(site, tagger, FOLDER / file, texts, entries))
            else:
                yield from _beside_the_pipeline(tagger, measure, _measured(site, tagger, FOLDER / file, texts))
        yield from _growth(options, Path(scratch))
