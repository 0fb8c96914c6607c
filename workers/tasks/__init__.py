"""Jobs by name. A task's module loads on first use, so that an idle worker is small and an import never loads torch."""

from collections.abc import Iterator
from contextlib import contextmanager
from pkgutil import resolve_name

from apps.core.errors import Refused
from apps.jobs.chunks import Preparation
from apps.jobs.running import Handler, Outcome, Run
from workers.nlp.contract import ModelError
from workers.nlp.download_progress import reporting_downloads
from workers.nlp.memory import freeing_gpu_memory, out_of_memory_message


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


def _as_job(task: str, leaves: str = "") -> Handler:
    """`leaves` says what stays if the job is stopped, until the task says more through `Run.saved`."""

    def handle(run: Run) -> Outcome:
        if run.job.leaves:
            run.has_result = run.job.leaves != leaves  # from an earlier try
        elif leaves:
            run.confirm(leaves=leaves)
        with freeing_gpu_memory(), reporting_downloads(run.progress), _readable():
            return resolve_name(task)(run)

    return handle


def _as_shared(prepare: str) -> Preparation:
    return _readable()(lambda job, arguments: resolve_name(prepare)(job, arguments))


_PRELABELS_STAY = "Any pre-labels that it had made stay."
_REPLIES_STAY = "The replies that it had received stay, and another try does not pay for them again."
_NO_HALF_MODEL = "A model that it had not finished is not kept."
HANDLERS = {
    "import": _as_job(
        "workers.tasks.importing:import_items", "Any items that it had saved stay, and another try adds the rest."
    ),
    "undo-import": _as_job(
        "apps.exchange.undoing.services:run_undo", "Whatever it had removed is gone, and another try removes the rest."
    ),
    "mark-model": _as_job("apps.exchange.marking.services:run_marking", "It changed nothing."),
    "unmark-model": _as_job("apps.exchange.marking.services:run_undo", "It changed nothing."),
    "import-gazetteer": _as_job("workers.tasks.gazetteer:import_entries", "Any entries that it had saved stay."),
    "release": _as_job("apps.releases.services:run_release", "A release that it had not finished is not kept."),
    "train": _as_job("workers.tasks.tagging:train", "It made no version, and changed no pre-label."),
    "prelabel": _as_job("workers.tasks.tagging:prelabel", _PRELABELS_STAY),
    "ask": _as_job("workers.tasks.llm.runs:ask", _REPLIES_STAY),
    "try-prompt": _as_job("workers.tasks.llm.runs:try_prompt", _REPLIES_STAY),
    "check": _as_job("workers.tasks.tagging:check", _PRELABELS_STAY),
    "tag": _as_job("workers.tasks.tagging:tag"),
    "doubts": _as_job("workers.tasks.doubts:search", "A search that it had not finished is not kept."),
    "fill": _as_job("workers.tasks.filling:fill", "Any answers that it had saved stay, and another try adds the rest."),
    "embed": _as_job("workers.tasks.embedding:embed", "The embeddings that it had made stay."),
    "refit": _as_job("workers.tasks.refitting:refit", _PRELABELS_STAY),
    "try": _as_job("workers.tasks.gazetteer:try_sentence"),
    "preview": _as_job("workers.tasks.gazetteer:preview"),
    "retag": _as_job("workers.tasks.gazetteer:retag"),
    "retag-rest": _as_job(
        "workers.tasks.gazetteer:retag_rest", "Any items that it had not reached keep their earlier pre-label."
    ),
    "relabel": _as_job(
        "apps.labels.rewriting:run_job",
        "Any answers that it had not reached still have the old label. Another try updates them.",
    ),
    "import-review": _as_job(
        "apps.review.data.importing:run_import", "Any rows that it had saved stay, and another try adds the rest."
    ),
    "undo-posts": _as_job(
        "apps.review.data.posts.undoing:run_undo", "Whatever it had undone stays undone, and another try does the rest."
    ),
    "pull-reports": _as_job(
        "apps.review.reports.pulling:run_pull", "Any reports that had come stay, and the next pull gets the rest."
    ),
    "fetch-account": _as_job("apps.review.reports.fetching:run_account"),
    "fetch-rules": _as_job("apps.review.reports.fetching:run_rules"),
    "check-languages": _as_job(
        "apps.review.data.languages:run_check", "No model can run until another try has checked every post."
    ),
    "fetch-context": _as_job("apps.review.context.asking:run_fetch"),
    "topics": _as_job("workers.tasks.review:fit_topics", _NO_HALF_MODEL),
    "fit": _as_job("workers.tasks.review:fit_accounts", _NO_HALF_MODEL),
    "propose": _as_job("workers.tasks.review_proposing:propose", "Any scores and proposals that it had saved stay."),
    "check-marks": _as_job("workers.tasks.review_marks:check", "Any results that it had saved stay."),
    "sample": _as_job("workers.tasks.review:sample"),
    "preview-rule": _as_job("apps.adjudication.rules.services:run_preview"),
    "settle": _as_job("apps.adjudication.rules.services:run_settling", "It settled nothing."),
    "undo-settling": _as_job("apps.adjudication.rules.services:run_undo", "It withdrew no final."),
    "delete-project": _as_job("apps.archiving.deleting:run_deletion"),
    "show-prelabels": _as_job(
        "apps.taggers.choosing:run_showing", "Any items that it had not reached keep their earlier pre-label."
    ),
    "delete-predictions": _as_job(
        "apps.taggers.choosing:run_deleting", "Whatever it had deleted is gone. Another try deletes the rest."
    ),
    "rank": _as_job("apps.quality.serving.ranking:run_ranking", "The unread items may be only partly in order."),
}
# The work that an idle worker can join, in a job that another owns. Each is under its module's `WORK`.
SHARED_WORK = {
    "embed": _as_shared("workers.tasks.embedding:prepare_helper"),
    "prelabel": _as_shared("workers.tasks.prelabelling:prepare_helper"),
}
