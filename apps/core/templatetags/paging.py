from django import template
from django.template import RequestContext

register = template.Library()


@register.simple_tag(takes_context=True)
def page_link(context: RequestContext, name: str, number: int) -> str:
    """As `querystring`, which cannot take a parameter's name from a variable."""
    query = context.request.GET.copy()
    query[name] = str(number)
    return f"?{query.urlencode()}#{name}"
