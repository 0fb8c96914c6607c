"""From saving an entry to the corrected sentence on screen, in Chromium, against a real server and its workers.

python -m benchmarks.gazetteer CONLL [--items N] [--entries N] [--base MODEL] [--keep FOLDER]

The project's texts are the file's sentences, repeated. It needs the development requirements.
"""

import argparse
import json
import random
import shutil
import statistics
import tempfile
import time
from collections import Counter
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from apps.formats import registry
from apps.formats.records import ReadOptions, Record
from tests.browser.visitor import Visitors, chromium
from tests.site import Site

NAMES = ["quorvane", "teslimar", "obrantis", "velucant", "dremolin", "saprivo", "kintarel", "mulbrasse"]
ITEMS_PER_NAME = 20


def write_items(path: Path, corpus: Path, count: int) -> None:
    rows = registry.read(corpus, format="conll", options=ReadOptions(answer_key="spans"), notes=Counter())
    texts = list(islice(cycle([row.text for row in rows if isinstance(row, Record)]), count))
    places = random.Random(0).sample(range(count), len(NAMES) * ITEMS_PER_NAME)
    for place, name in zip(places, cycle(NAMES), strict=False):
        texts[place] = f"We heard this from {name} last week. {texts[place]}"
    path.write_text("".join(json.dumps({"id": str(n), "text": text}) + "\n" for n, text in enumerate(texts)))


def write_entries(path: Path, count: int) -> None:
    chance = random.Random(0)

    def word() -> str:
        return "".join(chance.choice("bdfgklmnprstvz") + chance.choice("aeiou") for _ in range(4)).title()

    path.write_text("text,label\n" + "".join(f"{word()} {word()},PER\n" for _ in range(count)))


def prepare(site: Any, folder: Path, options: argparse.Namespace) -> None:
    write_items(folder / "items", options.corpus, options.items)
    write_entries(folder / "entries", options.entries)
    site.run("project", "create", "bench", "--task", "spans", "--labels", "PER,ORG,LOC")
    site.run("import", "bench", folder / "items")
    site.run("gazetteer", "import", "bench", folder / "entries")
    site.run("train", "bench", "--tagger", "tybert", "--base", options.base)


def time_save(page: Any, name: str) -> tuple[float, float]:
    """Seconds to the first corrected sentence, and to the last."""
    page.goto("/p/bench/gazetteer/entries/")
    page.get_by_role("button", name="New entry").click()
    page.get_by_label("Label", exact=True).select_option("ORG")
    page.get_by_label("Name", exact=True).fill(name)
    page.locator("#preview > div:not([aria-busy]) [data-verdict]").wait_for(timeout=300_000)
    started = time.perf_counter()
    page.get_by_role("button", name="Save the entry").click()
    corrected = "() => !document.querySelector('#preview') && document.querySelector('#editor .after [data-label=ORG]')"
    page.wait_for_function(corrected)
    seconds = time.perf_counter() - started
    page.locator("#editor > div:not([aria-busy]) [data-verdict]").wait_for()
    return seconds, time.perf_counter() - started


def time_search(page: Any, words: str) -> float:
    started = time.perf_counter()
    page.request.get("/p/bench/gazetteer/entries/", params={"q": words})
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--items", type=int, default=100_000)
    parser.add_argument("--entries", type=int, default=1_000_000)
    parser.add_argument("--base", default="dslim/bert-base-NER")
    parser.add_argument("--keep", type=Path, help="a folder for the prepared project, which later runs reuse")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, chromium() as browser:
        folder = Path(name)
        prepared = options.keep or folder / "prepared"
        if not prepared.exists():
            prepare(Site(prepared), folder, options)
        site = Site(shutil.copytree(prepared, folder / "home"))
        try:
            page = Visitors(browser, site.up()).joined(site.setup_link, "admin")
            saves = [time_save(page, name) for name in NAMES]
            for title, times in zip(("the first", f"all {ITEMS_PER_NAME}"), zip(*saves, strict=True), strict=True):
                print(f"Save to {title} on screen: median {statistics.median(times):.2f} s, slowest {max(times):.2f} s")
            for title, words in (("how names begin", "bada"), ("a part of one name", "orvan")):
                median = statistics.median(time_search(page, words) for _ in range(5))
                print(f"Search for {title}: median {median * 1000:.0f} ms")
        finally:
            site.stop()


if __name__ == "__main__":
    main()
