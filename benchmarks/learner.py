"""The `learner` tagger: how long a refit takes, and how accurate it is beside baselines.

`speed` times whole jobs on Stack Exchange posts (CC BY-SA), labelled by their site. `accuracy` uses HateCheck (Röttger
et al. 2021), ConvAbuse (Cercas Curry et al. 2021), and Weibo messages (Peng and Dredze 2015) labelled by whether their
annotators marked a named entity in them. `--data` is a folder with accounts/, hatecheck/, convabuse/ and weibo/.
"""

import argparse
import csv
import json
import random
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta
from io import StringIO
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.home import new_home
from benchmarks.tables import print_table

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
SIZES, DRAWS = (20, 100, 500), 5


class Case(NamedTuple):
    text: str
    label: str
    group: str  # kept on one side of the split
    context: str = ""


def hatecheck(data: Path) -> list[Case]:
    with (data / "hatecheck/test_suite_cases.csv").open(encoding="utf-8", newline="") as file:
        return [Case(row["test_case"].strip(), row["label_gold"], row["templ_id"]) for row in csv.DictReader(file)]


def convabuse(data: Path) -> list[Case]:
    """Abusive if more than half of the judgments say so."""
    votes = defaultdict(list)
    with (data / "convabuse/judgments.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            context = "\n\n".join(row[turn] for turn in ("prev_agent", "prev_user", "agent"))
            votes[row["user"], row["conv_id"], context].append("1" not in (row["is_abuse.1"], row["is_abuse.0"]))
    return [Case(text, str(np.mean(said) > 0.5), talk, context) for (text, talk, context), said in votes.items()]


def weibo(data: Path) -> list[Case]:
    messages = (data / "weibo/weiboNER_2nd_conll.train").read_text(encoding="utf-8").strip().split("\n\n")
    texts = ["".join(line[0] for line in message.splitlines()) for message in messages]
    return [Case(text, str(".NAM" in message), text) for text, message in zip(texts, messages, strict=True)]


def posts(data: Path) -> list[Case]:
    with (data / "accounts/posts.jsonl").open(encoding="utf-8") as file:
        rows = [row for row in map(json.loads, file) if row["text"].strip()]
    return [Case(row["text"][:200], row["id"].partition("/")[0], row["account"]) for row in rows]


CORPORA: list[tuple[str, Callable[[Path], list[Case]], str]] = [
    ("Stack Exchange, by site", posts, MINILM),
    ("HateCheck", hatecheck, MINILM),
    ("ConvAbuse", convabuse, MINILM),
    ("Weibo, multilingual model", weibo, MULTILINGUAL),
    ("Weibo, English model", weibo, MINILM),
]


def some_of(cases: list[Case], most: int) -> list[Case]:
    return random.Random(0).sample(cases, min(most, len(cases)))


def accuracy(name: str, cases: Sequence[Case], base: str) -> Iterator[list[str]]:
    """Means over random draws, each tested on a third of the groups."""
    from sklearn.metrics import roc_auc_score

    from apps.embeddings.vectors import pack
    from workers.nlp.classifier.baseline import ngram_probabilities
    from workers.nlp.contract import Example, Training, VersionSpec
    from workers.nlp.embeddings import learner
    from workers.nlp.embeddings.encoder import load_encoder

    embedded = pack(load_encoder(base).embed([(case.text, case.context) for case in cases]))
    examples = [Example(c.text, answer={"label": c.label}, embedding=e) for c, e in zip(cases, embedded, strict=True)]
    labels = sorted({case.label for case in cases})
    truth, groups = np.array([labels.index(case.label) for case in cases]), sorted({case.group for case in cases})
    for size in SIZES:
        figures = []
        for rng in map(random.Random, range(DRAWS)):
            held = set(rng.sample(groups, len(groups) // 3))
            test = [n for n, case in enumerate(cases) if case.group in held]
            rest = [n for n, case in enumerate(cases) if case.group not in held]
            train = rng.sample(rest, min(size, len(rest)))
            while len(set(truth[train])) < 2:
                train = rng.sample(rest, len(train))
            with tempfile.TemporaryDirectory() as folder:
                spec, finals = VersionSpec(base, {}, Path(folder)), [examples[n] for n in train]
                learner.train(Training(spec, 0, labels, finals, Path(folder), lambda *step: None))
                made = learner.load(spec).predict([examples[n] for n in test])
            ours = np.array([list((each.probabilities or {}).values()) for each in made])
            texts, wanted = [cases[n].text for n in train], np.eye(len(labels))[truth[train]]
            ngrams = ngram_probabilities(texts, wanted, [cases[n].text for n in test], False)
            commonest = (truth[test] == Counter(truth[train]).most_common(1)[0][0]).mean()
            right = [(each.argmax(1) == truth[test]).mean() for each in (ours, ngrams)]
            figures.append([*right, commonest, *(roc_auc_score(truth[test], each[:, 1]) for each in (ours, ngrams))])
        means = np.mean(figures, axis=0)
        yield [name, f"{len(train):,}", *(f"{each:.1%}" for each in means[:3]), *(f"{each:.2f}" for each in means[3:])]


def speed(cases: Sequence[Case], finals: int, unread: int, labels: int, base: str) -> Iterator[list[str]]:
    """Unread texts beyond the corpus are repeats, which are embedded once."""
    from django.core.management import call_command
    from django.db.models import F

    from apps.corpus.models import Item
    from apps.embeddings import refitting, similar
    from apps.jobs import running
    from apps.jobs.models import Job
    from apps.projects.models import Project
    from workers.tasks import HANDLERS, embedding

    def command(*words: str) -> None:
        call_command(*words, stdout=StringIO(), stderr=StringIO())

    def load(numbers: range, *, are_final: bool) -> None:
        with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as file:
            for number in numbers:
                case = cases[number % len(cases)]
                # More labels than sites, by a rule that the texts only partly show.
                final = {"label": f"{case.label} {len(case.text.split()) % (labels // 2)}"} if are_final else {}
                print(json.dumps({"id": str(number), "text": case.text, **final}), file=file)
            file.flush()
            command("import", "posts", file.name)

    def timed(title: str, work: Callable[[], Any]) -> list[str]:
        began, cpu = time.perf_counter(), time.process_time()
        work()
        return [title, f"{time.perf_counter() - began:.2f} s", f"{time.process_time() - cpu:.2f} s"]

    def refit() -> None:
        Job.objects.update(touched_at=F("touched_at") - timedelta(hours=1))
        [job] = refitting.start_due_refits(send=False)
        running.run(job.pk, HANDLERS)
        job.refresh_from_db()
        assert job.state == Job.State.DONE, job.message

    command("project", "create", "posts", "--task=classify")
    load(range(finals), are_final=True)
    load(range(finals + 3, finals + 3 + unread), are_final=False)
    Project.objects.update(serves_uncertain=True)
    project, items = Project.objects.get(), list(Item.objects.order_by("pk"))
    embedding.embeddings_of(project, base, [Item(text="Hello")])  # loads the model
    different = len({item.text for item in items})
    yield timed(f"Embedding {different:,} different texts, once", lambda: embedding.embeddings_of(project, base, items))
    first = ("prelabel", "posts", "--tagger=learner", f"--base={base}")
    yield timed(f"The first training, and {unread:,} pre-labels", lambda: command(*first))
    for number in range(finals, finals + 3):
        load(range(number, number + 1), are_final=True)
        yield timed(f"The whole refit job, on {number + 1:,} finals with {labels} labels", refit)
    if (Job.objects.filter(name="refit").latest("pk").result or {})["has_more"]:
        yield timed("The other items, after a pause", refit)
    yield timed("Items like this one", lambda: similar.find(project, items[0], count=5, finals_only=False))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("speed", "accuracy"))
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--finals", type=int, default=5000)
    parser.add_argument("--unread", type=int, default=3000)
    parser.add_argument("--labels", type=int, default=2, help="an even number")
    parser.add_argument("--base", default=MINILM, help="for the speed")
    parser.add_argument("--most", type=int, default=1500, help="texts of each corpus, for the accuracy")
    given = parser.parse_args()
    if given.part == "speed":
        with new_home():
            rows = speed(some_of(posts(given.data), 10_000), given.finals, given.unread, given.labels, given.base)
            print_table(["Step", "Time", "CPU time"], rows)
        return
    columns = ["Corpus", "Finals", "Learner", "N-grams", "Commonest", "Learner’s AUC", "N-grams’ AUC"]
    corpora = ((name, some_of(read(given.data), given.most), base) for name, read, base in CORPORA)
    print_table(columns, (row for corpus in corpora for row in accuracy(*corpus)))


if __name__ == "__main__":
    main()
