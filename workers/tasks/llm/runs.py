"""A run, which saves the model's answers as predictions, and a trial, which only stores its replies."""

import time
from collections import Counter
from dataclasses import dataclass

from django.db import transaction

from apps.core.wording import counted, percent
from apps.corpus.models import Item
from apps.corpus.queries import in_chunks
from apps.jobs.running import JobRefused, Outcome, Run
from apps.prompts import ledger, reports, selection, trials
from apps.prompts.models import FrozenPrompt, Reply, Trial
from apps.prompts.options import Options
from apps.prompts.queries import READ
from apps.prompts.replies import Abstained, Reading
from apps.quality.serving import ranking
from apps.taggers import queries as taggers
from apps.taggers import services
from apps.taggers.models import Abstention, Prediction, Version
from workers.tasks.llm.calling import Caller, Halt, Turn

FRUITLESS_REPLIES = 20  # a version that has no answer after so many is asked no more
_BATCH, _SECONDS_BETWEEN_SAVES = 200, 2


def _begin_turn(run: Run) -> Turn:
    turn = Turn(run, Options(**run.job.arguments.get("options", {})), failed=set(run.job.result or ()))
    run.confirm(result=None)
    return turn


def _end_turn_if_over(turn: Turn, caller: Caller) -> None:
    if caller.halt is Halt.TURN:
        turn.run.give_way(result=sorted(turn.failed))


class _Answering:
    """One version's part of a run."""

    def __init__(self, turn: Turn, version: Version) -> None:
        self._turn, self._run, self.version = turn, turn.run, version
        self.project = self._run.job.project.about(version.question.key)
        self._frozen = FrozenPrompt.objects.get(version=version)
        self.caller = Caller(turn, self.project.question, self._frozen, self._take, self._pause)
        self.due = selection.due(self.project.question, self._frozen, version, turn.options)
        self.left = len(self.due.items)
        self._predictions: list[Prediction] = []
        self._reasons: dict[int, str] = {}
        self._saved_at = time.monotonic()
        self._has_answered = Prediction.objects.filter(version=version).exists()
        paid = Reply.objects.filter(job=self._run.job, question=version.question, awaited_at=None)
        self._fruitless = set() if self._has_answered else set(paid.values_list("pk", flat=True))

    def answer(self) -> None:
        question, job = self.project.question, self._run.job
        self._show_stored()
        self._stop_if_fruitless()
        self.caller.ask(selection.load(question, selection.in_order(question, self.due.items)))
        self._save()
        _end_turn_if_over(self._turn, self.caller)
        reports.rescore(self._frozen, self.version)
        if self.project.serves_uncertain:
            ranking.rank_items(actor=job.actor, project=self.project, progress=self._run.progress)

    def _show_stored(self) -> None:
        hidden = taggers.to_prelabel(self.project).filter(pk__in=taggers.hidden(self.version).values("item"))
        for chunk in in_chunks(hidden.only("pk")):
            with transaction.atomic():
                self._run.confirm()
                services.show_stored(actor=self._run.job.actor, version=self.version, item_ids=[it.pk for it in chunk])

    def _take(self, item: Item, reply: Reply, said: Reading | Abstained) -> None:
        self.left -= 1
        if isinstance(said, Reading):
            self._has_answered = True
            details = {"score": reply.score, "probabilities": said.probabilities, "rationale": said.rationale}
            self._predictions.append(Prediction(item_id=item.pk, answer=said.answer, **details))
        else:
            self._reasons[item.pk] = said.reason
            if not self._has_answered and reply.job_id == self._run.job.pk:
                self._fruitless.add(reply.pk)
                self._stop_if_fruitless()
        if len(self._predictions) + len(self._reasons) >= _BATCH:
            self._save()

    def _stop_if_fruitless(self) -> None:
        if not self._has_answered and len(self._fruitless) >= FRUITLESS_REPLIES:
            self.caller.halt = self.caller.halt or Halt.FRUITLESS

    def _pause(self) -> None:
        about = f" about “{self.project.question.key}”" if self.project.has_several_questions else ""
        self._run.progress(len(self.due.items) - self.left, len(self.due.items), f"Asking {self.version}{about}")
        if time.monotonic() - self._saved_at > _SECONDS_BETWEEN_SAVES:
            self._save()

    def _save(self) -> None:
        """In batches. Nothing is lost meanwhile, since the replies are stored."""
        self._saved_at = time.monotonic()
        if not (self._predictions or self._reasons):
            return
        with transaction.atomic():
            # Once the job is cancelled a label can be renamed, and these would bring its old name back.
            self._run.confirm()
            if self._predictions:
                services.save_predictions(
                    actor=self._run.job.actor, version=self.version, predictions=self._predictions
                )
            if self._reasons:
                services.save_abstentions(actor=self._run.job.actor, version=self.version, reasons=self._reasons)
        self._predictions, self._reasons = [], {}


@dataclass(frozen=True)
class _Report:
    sentence: str
    details: list[str]


def _report(version: Version, part: _Answering | None) -> _Report:
    name = f"{version} (“{version.question.key}”)" if version.project.has_several_questions else str(version)
    if part is None:
        return _Report(f"{name} was not reached.", [])
    answered, reasons = reports.answer_count(version), reports.abstentions(version)
    sentence = f"{name} has answered {counted(answered, 'item')}" if answered else f"{name} has answered no item"
    sentence += f", and abstained on {sum(reasons.values()):,}." if reasons else "."
    sentence += f" {counted(part.left, 'item is,items are')} left to ask." if part.left else ""
    details = [f"Abstained on {count:,}: {reason}" for reason, count in reasons.items()] + part.due.left_out_lines()
    version.refresh_from_db(fields=["scores"])
    if (scores := version.scores) and scores["value"] is not None:
        finals = counted(scores["n"], "final")
        details.append(f"On {finals} that it answered, its {scores['measure']} is {percent(scores['value'])}.")
    prefix = f"{version.question.key}: " if version.project.has_several_questions else ""
    return _Report(sentence, [prefix + line for line in details])


def ask(run: Run) -> Outcome:
    turn, ids = _begin_turn(run), run.job.arguments["versions"]
    versions = sorted(Version.objects.filter(pk__in=ids), key=lambda each: ids.index(each.pk))
    parts: dict[Version, _Answering] = {}
    for version in versions:
        part = parts[version] = _Answering(turn, version)
        part.answer()
        if part.caller.halt in (Halt.CAP, Halt.ERROR):
            break
    written = [_report(version, parts.get(version)) for version in versions]
    details = [line for each in written for line in each.details]
    halts = {part.caller.halt for part in parts.values() if part.left}
    cause = part.caller.model_error() or _why_unfinished(turn, Halt.FRUITLESS in halts)
    spent = reports.spending(ledger.usage_of(run.job), has_failed=bool(cause))
    stored = " ".join([*(each.sentence for each in written), spent])
    if cause:
        raise JobRefused(f"{cause} {stored}", details=details)
    if Halt.CAP in halts:
        cap = f"The run stopped at its cap of {counted(turn.options.cap or 0, 'token')}"
        return Outcome(f"{cap}, since another call could take {part.caller.needed:,}. {stored}", details)
    if not any(map(reports.answer_count, versions)) and Abstention.objects.filter(version__in=versions).exists():
        return Outcome(f"The model gave no valid answer. {stored}", details)
    return Outcome(stored, details)


def _why_unfinished(turn: Turn, is_fruitless: bool) -> str:
    if is_fruitless:
        return (
            f"The run stopped early, because none of the model’s first {FRUITLESS_REPLIES} replies held a valid "
            "answer. Change the prompt or the model, or run it again to go on with the other items."
        )
    if turn.failed:
        failed = f"{counted(len(turn.failed), 'request')} failed, which the next run sends again."
        return f"{turn.last_failure} {failed}".lstrip()
    return ""


def try_prompt(run: Run) -> Outcome:
    turn, trial = _begin_turn(run), Trial.objects.get(job=run.job)
    question, done = run.job.project.question, []

    def take(item: Item, reply: Reply, said: Reading | Abstained) -> None:
        done.append(item.pk)
        if item.state in READ and isinstance(said, Reading) and not trial.is_compared:
            trial.is_compared = True
            Trial.objects.filter(pk=trial.pk).update(is_compared=True)

    caller = Caller(turn, question, trial, take, lambda: run.progress(len(done), len(trial.items), "Asking"))
    caller.ask(selection.load(question, trial.items))
    _end_turn_if_over(turn, caller)
    rows = trials.rows_of(trial, question)
    reasons = Counter(row.abstention for row in rows if row.abstention)
    stored = f"The model answered {sum(bool(row.reading) for row in rows):,} of {counted(len(rows), 'item')}"
    stored += f", and abstained on {reasons.total():,}. " if reasons else ". "
    cause = caller.model_error() or _why_unfinished(turn, False)
    stored += reports.spending(ledger.usage_of(run.job), has_failed=bool(cause))
    details = [f"Abstained on {count:,}: {reason}" for reason, count in reasons.most_common()]
    if cause:
        raise JobRefused(f"{cause} {stored}", details=details)
    return Outcome(stored, details)
