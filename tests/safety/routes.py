"""Visiting every route, straight from the URL table."""

from itertools import product

from django.apps import apps
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from apps.people.models import User

PARAMETERS = {
    "item_id": ("corpus.Item", "pk"),
    "label_id": ("questions.Label", "pk"),
    "job_id": ("jobs.Job", "pk"),
    "case_id": ("review.Case", "pk"),
    "upload_id": ("exchange.Upload", "pk"),
    "release_id": ("releases.Release", "pk"),
    "entry_id": ("gazetteer.Entry", "pk"),
    "number": ("projects.GuidelinesRevision", "number"),
}


def routes(patterns):
    for each in patterns:
        if isinstance(each, URLResolver):
            yield from routes(each.url_patterns)
        elif each.name and each.name != "api-schema":
            yield each.name, list(each.pattern.converters)


def values(cast, project, parameter):
    if parameter in PARAMETERS:
        model, field = PARAMETERS[parameter]
        owner = "question__project" if parameter == "label_id" else "project"
        return apps.get_model(model).objects.filter(**{owner: project}).values_list(field, flat=True)
    if parameter == "user_id":
        return [cast.ann.pk, *User.objects.filter(kind="placeholder").values_list("pk", flat=True)[:1]]
    return [{"slug": project.slug, "token": cast.invitation}.get(parameter, 1)]


def replies(cast, project, query=None):
    """Each route's replies to the first of two people who may have it. No visit leaves a trace for the next."""
    clients = [cast.client(cast.boss), cast.client(cast.ann)]
    for name, parameters in routes(get_resolver().url_patterns):
        choices = list(product(*(values(cast, project, each) for each in parameters)))
        urls = [reverse(name, kwargs=dict(zip(parameters, each, strict=True))) for each in choices]
        for url, data in [*((url, {}) for url in urls), *((url, query) for url in urls[:1] if query)]:
            for client in clients if "slug" in parameters else [clients[0], Client()]:
                with transaction.atomic():
                    reply = client.get(url, data)
                    transaction.set_rollback(True)
                yield name, client, reply
                if reply.status_code != 403 and "slug" in parameters:
                    break
            if reply.status_code == 405:
                break
