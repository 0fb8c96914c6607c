"""Every page is visited, straight from the URL table, so a new one needs no line here. A new field needs one."""

import re
from collections import defaultdict
from html.parser import HTMLParser

import pytest

from apps.people.models import User
from apps.people.tokens.services import create_token
from apps.projects.presets import Task
from tests.safety import markup
from tests.safety.markup import marked
from tests.safety.routes import replies

pytestmark = pytest.mark.once

QUERY = "q next label cell state text sentence item person kind column control group by account part"
EVERYWHERE = {
    "project": "home guidelines audit",
    "person": "people audit",
    "invitation": "people",
    "guidelines": "guidelines edit-guidelines guidelines-revision",
    "summary": "guidelines-history",
    "token": "tokens",
}
WITH_ITEMS = {
    "id": "items item audit",
    "text": "item label adjudicate-item discussion calibration-round import-preview",
    "key": "item label settings",
    "value": "item label",
    "reader": "item agreement-pairs annotators",
    "file": "import audit audit-job",
    "column": "import-preview",
    "description": "labels",
    "flag": "item discussion",
    "comment": "item discussion",
    "rework": "item label",
    "note": "item guidelines",
    "base": "version",
    **dict.fromkeys(["release-description", "release-credit", "release-licence"], "releases-show"),
}
OWN_LABELS = {"label": "labels label item adjudicate-item", "renamed": "labels", "former": "audit", "merged": "audit"}
SHOWN = {
    Task.ADDRESS: WITH_ITEMS | {"roster": "roster", "variant": "roster"},
    Task.RHETORIC: WITH_ITEMS,
    Task.CLASSIFY: WITH_ITEMS | OWN_LABELS,
    Task.MULTILABEL: WITH_ITEMS | OWN_LABELS,
    Task.SPANS: WITH_ITEMS | OWN_LABELS | {"entry": "entries changes"},
    "review": {
        **dict.fromkeys(["account", "post", "warning", "decision", "appeal", "hearing", "moderator"], "case"),
        **dict.fromkeys(["followed", "category"], "case"),
        "handle": "case review-queue cases-closed",
        "rule": "rules case",
        "word": "setup-topics",
    },
}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.text, self.faults = "", []
        self.feed(html)

    def handle_data(self, data):
        self.text += data

    def handle_starttag(self, tag, attributes):
        if tag in ("mk", "style") or (tag == "script" and "src" not in dict(attributes)):
            self.faults.append(f"<{tag}>")
        for name, value in attributes:
            runs = name in ("href", "src", "action", "formaction") and re.match(r"(?i)\s*(javascript|data):", value)
            is_remote = name == "src" and not value.startswith("/static/")
            if name in ("mk", "style") or name.startswith(("on", "hx-on")) or runs or is_remote:
                self.faults.append(f"<{tag} {name}={value!r}>")


@pytest.mark.parametrize("task", [Task.ADDRESS, Task.MULTILABEL, Task.SPANS, "review"])
def test_markup_in_any_field_is_text_on_every_page(cast, task):
    cast.boss = User.objects.create(username="boss", is_superuser=True)
    create_token(actor=cast.boss, owner=cast.boss, name=marked("token"))
    project = markup.with_accounts(cast) if task == "review" else markup.with_items(cast, task)
    # Between them, these two have every search and filter.
    query = dict.fromkeys(QUERY.split(), marked("query")) if task in (Task.SPANS, "review") else None
    texts, faults = defaultdict(str), set()
    for name, _, reply in replies(cast, project, query):
        assert "default-src 'none'" in reply["Content-Security-Policy"], name
        assert "private" in reply["Cache-Control"], name
        if reply.get("Content-Type", "").startswith(("text/html", "image/svg")):
            page = Page(reply.content.decode())
            texts[name] += page.text
            faults |= {(name, fault) for fault in page.faults}
            assert " object (" not in page.text, f"{name} shows a model that has no __str__"
    wanted = [(field, name) for field, names in (EVERYWHERE | SHOWN[task]).items() for name in names.split()]
    missing = [(field, name) for field, name in wanted if marked(field) not in texts[name]]
    assert not faults and not missing, f"Not inert: {faults}. Not shown as text: {missing}."


@pytest.mark.parametrize("place", ["<p>{}</p>", '<p id="{}">', "<p id='{}'>", "<p id={}>", "<textarea>{}</textarea>"])
def test_unescaped_markup_would_be_found(place):
    assert Page(place.format(marked("field"))).faults
