from apps.jobs import running
from apps.jobs.models import Job
from workers.tasks import HANDLERS


def work():
    """Do the queued jobs as a worker would, and return the last."""
    job = None
    while waiting := Job.objects.filter(state="queued").order_by("pk").first():
        running.run(waiting.pk, HANDLERS)
        job = Job.objects.get(pk=waiting.pk)
    return job
