from django import template

from apps.core import markdown, wording

register = template.Library()
register.filter("markdown", markdown.render)
for _function in (wording.percent, wording.fixed, wording.signed, wording.counted, wording.duration, wording.p_value):
    register.filter(_function)
