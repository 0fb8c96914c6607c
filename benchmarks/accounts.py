"""The whole account pipeline through the real commands, on the accounts of two Q&A sites.

python -m benchmarks.accounts FOLDER [--base MODEL] [--words N] [--set KEY=VALUE]... [--keep FOLDER]

FOLDER holds accounts.csv (account,label), posts.jsonl and reply_edges.csv (source,target). The smaller site stands in
for the listed accounts, the other is halved into comparison and control, and replies stand in for follows. A tenth of
each is kept off the lists, for `propose` to score. It needs the development requirements.
"""

import argparse
import csv
import json
import random
import resource
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

from tests.site import Site

SLUG = "bench"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def write_files(source: Path, folder: Path, words: int) -> list[Any]:
    """Write the native files, and return the arguments that import them."""
    with (source / "posts.jsonl").open(encoding="utf-8") as lines, (folder / "posts").open("w") as posts:
        for post in map(json.loads, lines):
            text = " ".join(post["text"].split()[:words])
            native = {"id": post["id"], "account": post["account"], "text": text, "created_at": post["created"]}
            posts.write(json.dumps(native) + "\n")
    edges = "".join(f"{row['source']},{row['target']}\n" for row in rows(source / "reply_edges.csv"))
    (folder / "follows").write_text(f"account,follows\n{edges}")

    accounts = rows(source / "accounts.csv")
    random.Random(0).shuffle(accounts)
    (larger, _), (smaller, _) = Counter(row["label"] for row in accounts).most_common(2)
    listed, others = ([row["account"] for row in accounts if row["label"] == site] for site in (smaller, larger))
    print(f"Kept off the lists: {len(listed) // 10} accounts of {smaller} and {len(others) // 10} of {larger}")
    listed, others = listed[len(listed) // 10 :], others[len(others) // 10 :]
    arguments: list[Any] = ["--posts", folder / "posts", "--follows", folder / "follows"]
    for group, names in (("listed", listed), ("comparison", others[::2]), ("control", others[1::2])):
        (folder / group).write_text("\n".join(names))
        arguments += ["--list", group, folder / group]
    return arguments


def review(site: Any, action: str, *arguments: Any) -> str:
    def cpu_seconds() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    started, spent = time.monotonic(), cpu_seconds()
    printed = site.run("review", action, SLUG, *arguments).stdout
    print(f"\n{action}: {time.monotonic() - started:.0f} s, {cpu_seconds() - spent:.0f} s of CPU", flush=True)
    return printed


def run(folder: Path, options: argparse.Namespace) -> None:
    site = Site(folder / "home")
    site.run("project", "create", SLUG, "--task", "review")
    print(review(site, "import", *write_files(options.data, folder, options.words)), end="")
    topics = json.loads(review(site, "topics", "--json"))["topics"]
    # No topic here is the paper's, so the largest stands in.
    topic = max(topics, key=lambda each: each["posts"])
    print(f"{len(topics)} topics. The largest has {topic['posts']} posts: {' '.join(topic['words'])}")
    settings = [part for setting in options.set for part in ("--set", setting)]
    print(review(site, "fit", "--topic", topic["id"], "--base", options.base, *settings), end="")
    print(review(site, "propose"), end="")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, metavar="FOLDER")
    parser.add_argument("--base", default=MINILM)
    parser.add_argument("--words", type=int, default=30, help="kept of each post, to make it as short as a tweet")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="a new folder to work in and leave behind")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.keep or Path(temporary)
        folder.mkdir(exist_ok=True)
        run(folder, options)


if __name__ == "__main__":
    main()
