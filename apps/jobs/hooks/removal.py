from apps.core.errors import Refused
from apps.jobs.models import Job
from apps.people.removal.services import ON_REMOVAL, PersonRemoval

# The only arguments that can hold a person's name. Any other must stay as it is for the job to run again.
_ARGUMENTS_WITH_NAMES = ("name", "file_name", "annotator_columns", "label_column", "sheet")


@ON_REMOVAL.add
def erase_name_in_jobs(removal: PersonRemoval) -> None:
    for job in list(Job.objects.only("title", "state", "arguments")):
        old = {key: value for key, value in job.arguments.items() if key in _ARGUMENTS_WITH_NAMES}
        if (new := removal.eraser.erased(old)) != old:
            if job.is_active:
                raise Refused(f"The job “{job}” names this person. Let it finish or cancel it, then try again.")
            Job.objects.filter(pk=job.pk).update(arguments=job.arguments | new)
    removal.eraser.erase_in(Job.objects.all(), "title", "message", "details")
