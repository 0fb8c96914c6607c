from typing import Any

from django import template

from apps.adjudication import queries
from apps.annotation.queries import may_send_back
from apps.corpus.models import Item

register = template.Library()


@register.inclusion_tag("adjudication/_send_back.html", takes_context=True)
def send_back_form(context: template.Context, item: Item, *, at_desk: bool = False) -> dict[str, Any]:
    """At the desk annotators go by letters; on an item's own page, by name."""
    answers = queries.send_back_options(context["project"], item) if may_send_back(item) else []
    return {
        "project": context["project"],
        "csrf_token": context.get("csrf_token"),
        "narrowing": context.get("narrowing", ""),
        "item": item,
        "at_desk": at_desk,
        "sent": [each for each in answers if each.rework],
        "offered": [each for each in answers if not (each.rework and each.rework.is_open)],
    }
