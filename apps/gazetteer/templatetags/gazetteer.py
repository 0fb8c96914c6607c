from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from apps.gazetteer.lookup import question_served
from apps.gazetteer.outcomes import evidence
from apps.gazetteer.queries import has_gazetteer
from apps.projects.models import Project

register = template.Library()
register.simple_tag(evidence)
register.filter(has_gazetteer)


@register.simple_tag
def label_chip(name: str, project: Project) -> SafeString:
    served = question_served(project)
    labels = served.label_list if served else []
    hue = next((label.hue for label in labels if label.name == name), "hue-none")
    return format_html('<span class="chip {}" dir="auto">{}</span>', hue, name or "any label")
