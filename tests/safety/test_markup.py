"""Every page is visited, straight from the URL table, so a new one needs no line here. A new field needs one."""

import re
from collections import defaultdict
from html.parser import HTMLParser
from itertools import product

import pytest
from django.apps import apps
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from apps.api.tokens.services import create_token
from apps.projects.models import Task, User
from tests.safety import markup
from tests.safety.markup import marked

pytestmark = pytest.mark.once

PARAMETERS = {
    "item_id": ("corpus.Item", "pk"),
    "label_id": ("projects.Label", "pk"),
    "job_id": ("jobs.Job", "pk"),
    "case_id": ("review.Case", "pk"),
    "upload_id": ("exchange.Upload", "pk"),
    "release_id": ("exchange.Release", "pk"),
    "entry_id": ("gazetteer.Entry", "pk"),
    "number": ("projects.GuidelinesRevision", "number"),
}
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
    Task.REVIEW: {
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


def routes(patterns):
    for each in patterns:
        if isinstance(each, URLResolver):
            yield from routes(each.url_patterns)
        elif each.name and each.name != "api-schema":
            yield each.name, list(each.pattern.converters)


def values(cast, project, parameter):
    if parameter in PARAMETERS:
        model, field = PARAMETERS[parameter]
        return apps.get_model(model).objects.filter(project=project).values_list(field, flat=True)
    if parameter == "user_id":
        return [cast.ann.pk, *User.objects.filter(kind="placeholder").values_list("pk", flat=True)[:1]]
    return [{"slug": project.slug, "token": cast.invitation}.get(parameter, 1)]


def pages(cast, project):
    """Each route's replies to the first of two people who may have it. No visit leaves a trace for the next."""
    clients = [cast.client(cast.boss), cast.client(cast.ann)]
    for name, parameters in routes(get_resolver().url_patterns):
        choices = list(product(*(values(cast, project, each) for each in parameters)))
        urls = [reverse(name, kwargs=dict(zip(parameters, each, strict=True))) for each in choices]
        asked = [(url, {}) for url in urls]
        if project.task in (Task.SPANS, Task.REVIEW):  # between them, they have every search and filter
            asked += [(url, dict.fromkeys(QUERY.split(), marked("query"))) for url in urls[:1]]
        for url, query in asked:
            for client in clients if "slug" in parameters else [clients[0], Client()]:
                with transaction.atomic():
                    reply = client.get(url, query)
                    transaction.set_rollback(True)
                yield name, reply
                if reply.status_code != 403 and "slug" in parameters:
                    break
            if reply.status_code == 405:
                break


@pytest.mark.parametrize("task", [Task.ADDRESS, Task.MULTILABEL, Task.SPANS, Task.REVIEW])
def test_markup_in_any_field_is_text_on_every_page(cast, task):
    cast.boss = User.objects.create(username="boss", is_superuser=True)
    create_token(actor=cast.boss, owner=cast.boss, name=marked("token"))
    project = markup.with_accounts(cast) if task == Task.REVIEW else markup.with_items(cast, task)
    texts, faults = defaultdict(str), set()
    for name, reply in pages(cast, project):
        assert "default-src 'none'" in reply["Content-Security-Policy"], name
        assert "private" in reply["Cache-Control"], name
        if reply.get("Content-Type", "").startswith(("text/html", "image/svg")):
            page = Page(reply.content.decode())
            texts[name] += page.text
            faults |= {(name, fault) for fault in page.faults}
    wanted = [(field, name) for field, names in (EVERYWHERE | SHOWN[task]).items() for name in names.split()]
    missing = [(field, name) for field, name in wanted if marked(field) not in texts[name]]
    assert not faults and not missing, f"Not inert: {faults}. Not shown as text: {missing}."


@pytest.mark.parametrize("place", ["<p>{}</p>", '<p id="{}">', "<p id='{}'>", "<p id={}>", "<textarea>{}</textarea>"])
def test_unescaped_markup_would_be_found(place):
    assert Page(place.format(marked("field"))).faults
