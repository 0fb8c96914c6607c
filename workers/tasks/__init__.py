"""Jobs by name. Tasks import their models late, so that an idle worker or a plain import never loads torch."""

from functools import wraps

from apps.jobs.running import Handler, Outcome, Run
from apps.projects.errors import Refused
from workers.nlp.contract import ModelError
from workers.tasks import importing, tagging


def _readable(task: Handler) -> Handler:
    @wraps(task)
    def handler(run: Run) -> Outcome:
        try:
            return task(run)
        except ModelError as error:
            raise Refused(str(error)) from error

    return handler


HANDLERS: dict[str, Handler] = {
    "import": _readable(importing.import_items),
    "train": _readable(tagging.train),
    "prelabel": _readable(tagging.prelabel),
}
