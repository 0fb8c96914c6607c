from dataclasses import dataclass

from apps.jobs.models import ACTIVE, REFIT_JOB, Job, Queue
from apps.jobs.recovery import served_queues
from apps.projects.models import Project

_FINISHED_SHOWN = 3


@dataclass(frozen=True)
class Panel:
    """The jobs that a page shows."""

    jobs: list[Job]
    names: str
    served: set[str]

    @property
    def active_ids(self) -> str:
        return ",".join(str(job.pk) for job in self.jobs if job.is_active)


def panel(project: Project, names: str = "") -> Panel:
    """Every unfinished job and the latest finished ones, of the comma-separated `names` if any."""
    jobs = Job.objects.filter(project=project).exclude(queue=Queue.PREVIEWS).order_by("-pk")
    if names:
        jobs = jobs.filter(name__in=names.split(","))
    jobs = jobs.exclude(name=REFIT_JOB, state=Job.State.DONE)  # they would push out what people started
    shown = [*jobs.filter(state__in=ACTIVE), *jobs.exclude(state__in=ACTIVE)[:_FINISHED_SHOWN]]
    return Panel(shown, names, served_queues())
