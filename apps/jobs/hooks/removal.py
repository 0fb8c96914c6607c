from collections.abc import Iterator
from typing import Any

from apps.core.errors import Refused
from apps.jobs.models import Job
from apps.people.removal.services import ON_REMOVAL, PersonRemoval

# The only arguments that can hold a person's name. Any other must stay as it is for the job to run again.
_ARGUMENTS_WITH_NAMES = ("name", "file_name", "annotator", "annotator_columns", "label_column", "sheet", "void")


@ON_REMOVAL.add
def erase_name_in_jobs(removal: PersonRemoval) -> None:
    eraser = removal.eraser

    def unless_named(value: Any) -> Any:
        """A mapping or a choice with a pseudonym in it would fit no file, so it goes whole."""
        words = list(_words_in(value))
        return value if eraser.erased(words) == words else None

    for job in list(Job.objects.only("title", "state", "arguments", "remedy")):
        new = job.arguments | eraser.erased({k: v for k, v in job.arguments.items() if k in _ARGUMENTS_WITH_NAMES})
        if isinstance(new.get("columns"), dict):  # an import's roles; a release has a list of metadata columns
            new["columns"] = {eraser.erased(name): role for name, role in new["columns"].items()}
        if new.get("remembered"):
            new["remembered"] = unless_named(new["remembered"])
        if new != job.arguments:
            if job.is_active:
                raise Refused(f"The job “{job}” names this person. Let it finish or cancel it, then try again.")
            Job.objects.filter(pk=job.pk).update(arguments=new)
        if job.remedy and not unless_named(job.remedy):
            Job.objects.filter(pk=job.pk).update(remedy=None)
    for pk, mapping in list(Job.objects.filter(name="import", result__isnull=False).values_list("pk", "result")):
        if not unless_named(mapping):
            Job.objects.filter(pk=pk).update(result=None)
    eraser.erase_in(Job.objects.all(), "title", "message", "details")


def _words_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _words_in(each)
