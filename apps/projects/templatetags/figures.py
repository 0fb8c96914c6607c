from numbers import Real

from django import template

from apps.formats.controls import CONTROLS, on_a_page
from apps.projects import markdown

register = template.Library()
register.filter("markdown", markdown.render)


@register.filter
def percent(share: float | None, digits: int = 1) -> str:
    return "n/a" if share is None else f"{share:z.{digits}%}"


@register.filter
def fixed(number: object, digits: int) -> str:
    """Rounded as the terminal and the cards round it. `floatformat` settles ties the other way."""
    return f"{number:z,.{digits}f}" if isinstance(number, Real) else ""


@register.filter
def signed(number: float, digits: int) -> str:
    """With a plus or a minus, unless it rounds to zero."""
    return f"{number:+.{digits}f}" if round(number, digits) else f"{0:.{digits}f}"


@register.filter
def counted(number: int, noun: str) -> str:
    """`3|counted:"item"` gives "3 items"; an irregular plural follows a comma."""
    singular, _, plural = noun.partition(",")
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


@register.filter
def without_flags(message: str, job_name: str) -> str:
    """A job's message, naming the controls of the page that starts such a job. A gazetteer's upload has none."""
    if not job_name.startswith("import"):
        return message
    return on_a_page(message, () if job_name == "import-gazetteer" else CONTROLS)


@register.filter
def duration(seconds: int) -> str:
    if seconds < 55:
        return "under a minute"
    minutes = round(seconds / 60)
    return f"about {counted(minutes, 'minute')}" if minutes < 100 else f"about {counted(round(minutes / 60), 'hour')}"
