"""Scoring the accounts that are on no list, and proposing those whose own posts give reason to look."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any

from apps.core.wording import counted
from apps.corpus.queries import in_chunks
from apps.jobs.running import Outcome, Run
from apps.review.cases import proposing
from apps.review.data import languages
from apps.review.data.expiry import expire_posts
from apps.review.models import Account, AccountModel
from apps.review.models.marks import text_digest
from apps.review.pipeline import funnel, queries, results
from apps.review.pipeline.funnel import Step
from workers.tasks import review_proposers
from workers.tasks.review_guard import DEFENDS, MARKED, Guard
from workers.tasks.review_proposers import ByAccountModel, ByRhetoric, Evidence, OnProgress, Proposer, Timeline

ACCOUNTS_PER_CHUNK = 16
MOST_EXCUSED = 5  # shown as posts; a caution counts them all
_EXCUSED = {
    DEFENDS: "flagged post reads as counter-speech and was,flagged posts read as counter-speech and were",
    MARKED: "flagged post has a moderator’s mark and was,flagged posts have a moderator’s mark and were",
}


def propose(run: Run) -> Outcome:
    project, actor = run.job.project, run.job.actor
    languages.require_checked(project)
    expired = expire_posts(project=project)
    proposer = review_proposers.in_use(project)
    results.begin_scoring(actor=actor, project=project, model=proposer.name)
    # The comparison list is among them, so that no count reveals who is on it.
    others = queries.accounts_with_posts(project, queries.OTHER)
    total, seen = others.filter(needs_scoring=True).count(), 0

    def report(*step: int) -> None:
        run.progress(seen, total, "Scoring accounts")

    screening = _Screening(run, proposer, report)
    for chunk in in_chunks(others.filter(funnel.due(project, proposer.threshold)), ACCOUNTS_PER_CHUNK):
        report()
        screening.screen(chunk)
        seen = min(total, seen + sum(account.needs_scoring for account in chunk))
    funnel.save(
        job=run.job,
        model=proposer.name,
        threshold=proposer.threshold,
        by_rhetoric=isinstance(proposer, ByRhetoric),
        held=screening.held,
        guard=screening.guard.check,
    )
    proposed = proposing.proposed_by(project, run.job.pk)
    message = f"Went through {counted(seen, 'account')} with {proposer.name}, and proposed {proposed:,} for review."
    details = [f"{counted(expired, 'post')} had expired."] if expired else []
    if proposed > seen:
        details.append("Accounts with nothing new are proposed too, once the threshold or the lists let them through.")
    if not others.exists():
        details.append("Accounts on a list are never proposed, and no other has posts. Import your community's posts.")
    return Outcome(message, details)


def flags(model: AccountModel, texts: Sequence[str], report: OnProgress = lambda *step: None) -> list[bool]:
    """Whether proposing with this model would count each text against its author, if no moderator had marked it."""
    proposer = ByAccountModel(model)
    flagged = list(compress(texts, proposer.flags(texts, report)))
    counting = set(flagged) - set(compress(flagged, Guard(proposer, report).defends(flagged)))
    return [text in counting for text in texts]


class _Screening:
    """Takes accounts through the conditions, proposes those that meet them all, and notes what held the others back."""

    def __init__(self, run: Run, proposer: Proposer[Any], report: OnProgress) -> None:
        self._job, self._proposer, self._report = run.job, proposer, report
        self.guard, self.held = Guard(proposer, report), dict[int, Step]()

    def screen(self, accounts: Sequence[Account]) -> None:
        from workers.nlp.accounts.features import LATEST

        project, proposer, ids = self._job.project, self._proposer, [account.pk for account in accounts]
        results.take_for_scoring(project=project, model=proposer.name, accounts=ids)
        timelines = []
        for account in accounts:
            timeline = Timeline(account, list(queries.newest_first(account)[:LATEST]))
            if not _is_unscored(account) and len(timeline.citable) < proposer.fewest_cited:
                self.held[account.pk] = timeline.too_few  # whatever the model would find
            elif timeline.posts:
                timelines.append(timeline)
        in_hand = set(Account.objects.filter(funnel.in_hand(project), pk__in=ids).values_list("pk", flat=True))
        scores = {}
        for timeline, reading in zip(timelines, proposer.read(timelines, self._report), strict=True):
            pk = timeline.account.pk
            scores[pk] = reading.score
            if pk not in in_hand and (step := self._propose(timeline, reading)):
                self.held[pk] = step
        results.save_scores(project=project, scores=scores, threshold=proposer.threshold)

    def _propose(self, timeline: Timeline, reading: Any) -> Step | None:
        """Or return what holds the account back."""
        if step := self._proposer.unmet(timeline, reading):
            return step
        excused = self.guard.excused(timeline, reading.telling)
        reading = reading.without(excused)
        if self._proposer.unmet(timeline, reading):
            return Step.GUARD
        if timeline.account.group:
            return Step.SCORE  # see `funnel`
        proposing.propose(
            actor=self._job.actor,
            account=timeline.account,
            model=self._proposer.name,
            score=reading.score,
            evidence=self._evidence(timeline, reading, excused),
            job_id=self._job.pk,
        )
        return None

    def _evidence(self, timeline: Timeline, reading: Any, excused: Mapping[int, str]) -> Evidence:
        from workers.nlp.accounts.evidence import MOST_CITED, MOST_CONTRARY

        cited = [post for post in reading.telling if post in timeline.citable][:MOST_CITED]
        contrary = [*list(excused)[:MOST_EXCUSED], *reading.contrary[:MOST_CONTRARY]]
        shown = [*cited, *contrary]
        categories = dict(zip(shown, self._proposer.categories(timeline, reading, shown), strict=True))
        named = {post: {"post": timeline.posts[post].pk, "category": categories[post]} for post in shown}
        evidence = self._proposer.reasons(reading, [categories[post] for post in cited])
        counts = Counter(excused.values())
        evidence["cautions"] += [f"{counted(count, _EXCUSED[why])} not counted." for why, count in counts.items()]
        if caution := self.guard.caution([timeline.posts[post].text for post in cited]):
            evidence["cautions"].append(caution)
        return {
            "posts": [named[post] | self._words(timeline.posts[post].text) for post in cited],
            "contrary": [named[post] | ({"why": excused[post]} if post in excused else {}) for post in contrary],
            **evidence,
        }

    def _words(self, text: str) -> Evidence:
        """With the text's digest, since the offsets mean nothing once an import has mended it."""
        from workers.nlp.accounts.occlusion import weightiest

        words = weightiest(text, lambda texts: self._proposer.log_odds(texts, self._report))
        return {"words": words, "digest": text_digest(text)}


def _is_unscored(account: Account) -> bool:
    return account.needs_scoring or account.score is None
