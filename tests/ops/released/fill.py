"""Run by the released code, whose modules it imports: fill a home with every task and every kind of stored work."""

import io
import json
import os
from pathlib import Path

from apps.workspace.labels.services import merge_labels
from django.core.management import call_command
from doubleread.upgrading import migrate

from apps.projects.models import Identity, User
from tests import tiny_models
from tests.apps.review.pipeline.conftest import Community
from tests.cast import Cast
from tests.safety import markup

MODELS = Path(os.environ["MODELS"])
TEXTS = ["hey Sam you dude", "dear Mira please", "Sam is to her", "hi guys and Mira"]


def run(*arguments):
    call_command(*map(str, arguments), stdout=io.StringIO(), stderr=io.StringIO())


def finals(answer):
    return [{"id": n, "text": f"{TEXTS[n % 4]} {n}", **answer(n, TEXTS[n % 4])} for n in range(24)]


def name_in(text):
    name = "Sam" if "Sam" in text else "Mira"
    return {"start": text.index(name), "end": text.index(name) + len(name)}


migrate()
cast = Cast()
cast.boss = User.objects.create(username="boss", is_superuser=True, email="Boss@example.org")
Identity.objects.create(user=cast.boss, issuer="https://login.example.org/", subject="boss-1")
for task in ("spans", "address", "multilabel", "classify", "rhetoric"):
    project = markup.with_items(cast, task)
    if task == "classify":
        first, second = project.label_list
        merge_labels(actor=cast.boss, project=project, label_id=second.pk, into_id=first.pk)
markup.with_accounts(cast)
for slug, scale, typed, labels in (
    ("typed", "ordinal", ("low", "mid", "high"), ("mid", "high", "low")),
    ("from-file", "ordinal", (), ("mid", "high", "low")),
    ("numbers-from-file", "ordinal", (), ("2", "3", "1")),
    ("interval", "interval", ("1", "2", "3"), ("2", "3", "1")),
):
    project = cast.project("classify", typed, slug=slug, scale=scale)
    cast.load(project, [{"text": f"A {label} one", "label": label} for label in labels])

# The test undoes this merge after the upgrade, which must have kept track of the predictions that it changed.
project = cast.project("classify", ("a", "b", "c"), slug="predicted")
cast.load(project, [{"text": f"An {each}", "prediction": {"tagger": "theirs", "label": each}} for each in "abc"])
merge_labels(actor=cast.boss, project=project, label_id=project.label_list[2].pk, into_id=project.label_list[0].pk)

# The test undoes the second import, which brought a prediction to an item that was there before.
cast.project("classify", ("a", "b"), slug="predicted-later")
for answered in ("x", "xy"):
    lines = (
        {"id": key, "text": key, "prediction": {"tagger": "m", "label": "a"} if key in answered else None}
        for key in "xy"
    )
    (MODELS / "lines").write_text("\n".join(map(json.dumps, lines)))
    run("import", "predicted-later", MODELS / "lines")

masked, ner = tiny_models.masked_lm(MODELS / "masked"), tiny_models.ner_model(MODELS / "ner")
for slug, task, labels, answer, base, taggers in (
    (
        "trained-address",
        "address",
        (),
        lambda n, text: {"mention": name_in(text), "label": "address" if n % 2 else "reference"},
        masked,
        ("slot-fill", "address"),
    ),
    (
        "trained-spans",
        "spans",
        ("PER", "LOC"),
        lambda n, text: {"spans": [name_in(text) | {"label": "PER"}]},
        ner,
        ("ner", "tybert"),
    ),
    ("trained-classify", "classify", ("a", "b"), lambda n, text: {"label": "ab"[n % 2]}, masked, ("classifier",)),
):
    project = cast.project(task, labels, slug=slug)
    mention = {"mention": name_in(TEXTS[0])} if task == "address" else {}
    cast.load(project, [*finals(answer), {"id": "open", "text": TEXTS[0], **mention}])
    for tagger in taggers:
        run("train", slug, "--tagger", tagger, "--base", base, *(["--set=epochs=1"] if task != "address" else []))
    run("prelabel", slug)
    run("release", "create", slug, "v1")
community = Community(cast, tiny_models.encoder(MODELS / "encoder"))
community.lists()
community.account("stranger", stances=["against"] * 4, follows=["column"])
community.fit()
community.propose()
run("backup", "-o", MODELS / "backup.zip")
