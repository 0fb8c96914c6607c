from django import template

from apps.formats.controls import CONTROLS, on_a_page

register = template.Library()


@register.filter
def without_flags(message: str, job_name: str) -> str:
    """A job's message, naming the controls of the page that starts such a job. A gazetteer's upload has none."""
    if not job_name.startswith("import"):
        return message
    return on_a_page(message, () if job_name == "import-gazetteer" else CONTROLS)
