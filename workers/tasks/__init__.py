"""Jobs by name. Tasks import their models late, so that an idle worker or a plain import never loads torch."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from apps.adjudication.rules import services as rules
from apps.archiving.deleting import run_deletion
from apps.core.errors import Refused
from apps.exchange import services as exchange
from apps.exchange.marking import services as marking
from apps.exchange.undoing.services import run_undo
from apps.jobs.chunks import Preparation
from apps.jobs.running import Handler, Outcome, Run
from apps.labels.rewriting import run_job as relabel
from apps.quality.serving.ranking import run_ranking
from apps.releases.services import run_release
from apps.review.data import languages
from apps.review.data.importing import run_import
from apps.review.data.posts import undoing
from apps.taggers import choosing
from workers.nlp.contract import ModelError
from workers.nlp.download_progress import reporting_downloads
from workers.nlp.memory import freeing_gpu_memory, out_of_memory_message
from workers.tasks import (
    doubts,
    embedding,
    filling,
    gazetteer,
    prelabelling,
    refitting,
    review,
    review_proposing,
    tagging,
)
from workers.tasks.llm import runs as llm


@contextmanager
def _readable() -> Iterator[None]:
    try:
        yield
    except ModelError as error:
        raise Refused(str(error)) from error
    except (MemoryError, RuntimeError, OSError) as error:
        if message := out_of_memory_message(error):
            raise Refused(message) from error
        raise


def _as_job(task: Handler, leaves: str = "") -> Handler:
    """`leaves` says what stays if the job is stopped, until the task says more through `Run.saved`."""

    def handle(run: Run) -> Outcome:
        if run.job.leaves:
            run.has_result = run.job.leaves != leaves  # from an earlier try
        elif leaves:
            run.confirm(leaves=leaves)
        with freeing_gpu_memory(), reporting_downloads(run.progress), _readable():
            return task(run)

    return handle


def _find_names(texts: Sequence[str], base: str) -> list[list[tuple[int, int]]]:
    from workers.nlp.persons import find_persons

    return find_persons(texts, base)


_import_items = partial(exchange.run_import, find_names=_find_names)
_PRELABELS_STAY = "Any pre-labels that it had made stay."
_REPLIES_STAY = "The replies that it had received stay, and another try does not pay for them again."
_NO_HALF_MODEL = "A model that it had not finished is not kept."
HANDLERS = {
    "import": _as_job(_import_items, "Any items that it had saved stay, and another try adds the rest."),
    "undo-import": _as_job(run_undo, "Whatever it had removed is gone, and another try removes the rest."),
    "mark-model": _as_job(marking.run_marking, "It changed nothing."),
    "unmark-model": _as_job(marking.run_undo, "It changed nothing."),
    "import-gazetteer": _as_job(gazetteer.import_entries, "Any entries that it had saved stay."),
    "release": _as_job(run_release, "A release that it had not finished is not kept."),
    "train": _as_job(embedding.for_the_learner_too(tagging.train), "It made no version, and changed no pre-label."),
    "prelabel": _as_job(embedding.for_the_learner_too(tagging.prelabel), _PRELABELS_STAY),
    "ask": _as_job(llm.ask, _REPLIES_STAY),
    "try-prompt": _as_job(llm.try_prompt, _REPLIES_STAY),
    "check": _as_job(tagging.check, _PRELABELS_STAY),
    "tag": _as_job(tagging.tag),
    "doubts": _as_job(doubts.search, "A search that it had not finished is not kept."),
    "fill": _as_job(filling.fill, "Any answers that it had saved stay, and another try adds the rest."),
    "embed": _as_job(embedding.embed, "The embeddings that it had made stay."),
    "refit": _as_job(refitting.refit, _PRELABELS_STAY),
    "try": _as_job(gazetteer.try_sentence),
    "preview": _as_job(gazetteer.preview),
    "retag": _as_job(gazetteer.retag),
    "retag-rest": _as_job(gazetteer.retag_rest, "Any items that it had not reached keep their earlier pre-label."),
    "relabel": _as_job(
        relabel, "Any answers that it had not reached still have the old label. Another try updates them."
    ),
    "import-review": _as_job(run_import, "Any rows that it had saved stay, and another try adds the rest."),
    "undo-posts": _as_job(undoing.run_undo, "Whatever it had undone stays undone, and another try does the rest."),
    "check-languages": _as_job(languages.run_check, "No model can run until another try has checked every post."),
    "topics": _as_job(review.fit_topics, _NO_HALF_MODEL),
    "fit": _as_job(review.fit_accounts, _NO_HALF_MODEL),
    "propose": _as_job(review_proposing.propose, "Any scores and proposals that it had saved stay."),
    "sample": _as_job(review.sample),
    "preview-rule": _as_job(rules.run_preview),
    "settle": _as_job(rules.run_settling, "It settled nothing."),
    "undo-settling": _as_job(rules.run_undo, "It withdrew no final."),
    "delete-project": _as_job(run_deletion),
    "show-prelabels": _as_job(choosing.run_showing, "Any items that it had not reached keep their earlier pre-label."),
    "delete-predictions": _as_job(
        choosing.run_deleting, "Whatever it had deleted is gone. Another try deletes the rest."
    ),
    "rank": _as_job(run_ranking, "The unread items may be only partly in order."),
}
# The work that an idle worker can join, in a job that another owns.
SHARED_WORK: dict[str, Preparation] = {
    embedding.WORK: _readable()(embedding.prepare_helper),
    prelabelling.WORK: _readable()(prelabelling.prepare_helper),
}
