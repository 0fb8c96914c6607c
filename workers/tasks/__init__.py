"""Jobs by name. Tasks import their models late, so that an idle worker or a plain import never loads torch."""

from collections.abc import Iterator
from contextlib import contextmanager

from apps.exchange.releases.services import run_release
from apps.exchange.undoing import run_undo
from apps.jobs.running import Handler
from apps.jobs.spreading import Preparation
from apps.projects.errors import Refused
from apps.quality.serving.ranking import run_ranking
from apps.review.data.importing import run_import
from apps.workspace.labels.rewriting import run_job as relabel
from workers.nlp.contract import ModelError
from workers.nlp.memory import lack_of_memory
from workers.tasks import doubts, gazetteer, importing, prelabelling, review, review_proposing, tagging


@contextmanager
def _readable() -> Iterator[None]:
    try:
        yield
    except ModelError as error:
        raise Refused(str(error)) from error
    except (MemoryError, RuntimeError, OSError) as error:
        if message := lack_of_memory(error):
            raise Refused(message) from error
        raise


_TASKS: dict[str, Handler] = {
    "import": importing.import_items,
    "undo-import": run_undo,
    "import-gazetteer": gazetteer.import_entries,
    "release": run_release,
    "train": tagging.train,
    "prelabel": tagging.prelabel,
    "check": tagging.check,
    "tag": tagging.tag,
    "doubts": doubts.search,
    "try": gazetteer.try_sentence,
    "preview": gazetteer.preview,
    "retag": gazetteer.retag,
    "retag-rest": gazetteer.retag_rest,
    "relabel": relabel,
    "import-review": run_import,
    "topics": review.fit_topics,
    "fit": review.fit_accounts,
    "propose": review_proposing.propose,
    "sample": review.sample,
    "rank": run_ranking,
}
HANDLERS = {name: _readable()(task) for name, task in _TASKS.items()}
# The work that an idle worker can join, in a job that another owns.
SHARED_WORK: dict[str, Preparation] = {prelabelling.WORK: _readable()(prelabelling.prepare_helper)}
