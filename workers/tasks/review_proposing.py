"""Scoring the accounts that are on no list, and proposing those whose own posts give reason to look."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import TYPE_CHECKING, Any

from django.db.models import Q

from apps.core.errors import Refused
from apps.core.wording import counted
from apps.corpus.models import Item
from apps.corpus.queries import in_chunks
from apps.jobs import folders
from apps.jobs.running import Outcome, Run
from apps.projects.models import Project
from apps.review.cases import proposing
from apps.review.cases import queries as cases
from apps.review.data import languages
from apps.review.data.expiry import expire_posts
from apps.review.models import Account, AccountModel, Post, Setup
from apps.review.models.pipeline import REGRESSION_FILE
from apps.review.pipeline import queries, results
from apps.taggers.models import Version
from workers.tasks import predicting

if TYPE_CHECKING:
    from workers.nlp.accounts.evidence import AccountScorer, ScoredAccount

ACCOUNTS_PER_CHUNK = 16
FEWEST_FLAGGED = 3  # without an account model, two posts are too little evidence
NO_RHETORIC = "none"

Evidence = dict[str, Any]
OnProgress = Callable[[int, int], None]


@dataclass(frozen=True)
class Timeline:
    account: Account
    posts: list[Post]  # the latest

    def citable(self, indexes: Sequence[int]) -> list[Post]:
        """Those of these posts that no earlier decision has dealt with. Only they can justify a new proposal."""
        allowed = set(proposing.undecided_posts(self.account).values_list("pk", flat=True))
        return [self.posts[index] for index in indexes if self.posts[index].pk in allowed]


def propose(run: Run) -> Outcome:
    from workers.nlp.accounts.features import LATEST

    project, actor = run.job.project, run.job.actor
    languages.require_checked(project)
    expired = expire_posts(project=project)
    scorer = _scorer(project)
    results.begin_scoring(actor=actor, project=project, model=scorer.name)
    # Comparison accounts are counted with the rest and then skipped, so that no count reveals who is on the list.
    others = queries.accounts_with_posts(project, queries.OTHER)
    total, seen = others.filter(needs_scoring=True).count(), 0

    def report(*step: int) -> None:
        run.progress(seen, total, "Scoring accounts")

    for chunk in in_chunks(others.filter(_due(project, scorer.threshold)), ACCOUNTS_PER_CHUNK):
        report()
        results.take_for_scoring(project=project, model=scorer.name, accounts=[account.pk for account in chunk])
        accounts = [account for account in chunk if not account.group]
        timelines = [Timeline(account, list(queries.newest_first(account)[:LATEST])) for account in accounts]
        timelines = [each for each in timelines if each.posts and _may_change(each)]
        scores = {}
        for timeline, (score, evidence) in zip(timelines, scorer.assess(timelines, report), strict=True):
            account = timeline.account
            scores[account.pk] = score
            if evidence:
                proposing.propose(
                    actor=actor, account=account, model=scorer.name, score=score, evidence=evidence, job_id=run.job.pk
                )
        results.save_scores(project=project, scores=scores)
        seen = min(total, seen + sum(account.needs_scoring for account in chunk))
    proposed = proposing.proposed_by(project, run.job.pk)
    message = f"Went through {counted(seen, 'account')} with {scorer.name}, and proposed {proposed:,} for review."
    details = [f"{counted(expired, 'post')} had expired."] if expired else []
    if proposed > seen:
        details.append("Accounts with nothing new are proposed too, once the threshold or the lists let them through.")
    if not others.exists():
        details.append("Accounts on a list are never proposed, and no other has posts. Import your community's posts.")
    return Outcome(message, details)


def _due(project: Project, threshold: float) -> Q:
    """Accounts with something new, and those whose stored score passes the threshold, which may have been lowered."""
    passes = (
        Q(score__gte=threshold)
        & ~Q(pk__in=cases.open_cases(project).values("account"))
        & ~Q(pk__in=cases.in_force(project).values("case__account"))
    )
    return Q(needs_scoring=True) | Q(score__isnull=True, group="") | passes


def _is_unscored(account: Account) -> bool:
    return account.needs_scoring or account.score is None


def _may_change(timeline: Timeline) -> bool:
    """False for an account that has posted too little since its last decision, which need not be scored again."""
    return _is_unscored(timeline.account) or len(timeline.citable(range(len(timeline.posts)))) >= proposing.FEWEST_POSTS


def _scorer(project: Project) -> "_ByAccountModel | _ByRhetoric":
    rhetoric = queries.rhetoric_classifier(project)
    if model := queries.account_model(project):
        return _ByAccountModel(model, rhetoric, Setup.of(project).threshold)
    if rhetoric:
        return _ByRhetoric(rhetoric)
    raise Refused("There is no model to propose with. Train the account model or a rhetoric classifier first.")


def _categories(rhetoric: Version, posts: Sequence[Post]) -> list[tuple[str, float]]:
    key = rhetoric.question.key
    items = [Item(project=rhetoric.project, text=post.text) for post in posts]
    return [(each.answer[key], each.score or 0.0) for each in predicting.predict(rhetoric, items, [()] * len(items))]


@dataclass(frozen=True)
class _ByAccountModel:
    model: AccountModel
    rhetoric: Version | None
    threshold: float

    @property
    def name(self) -> str:
        return str(self.model)

    @cached_property
    def reader(self) -> "AccountScorer":
        from workers.nlp import topics
        from workers.nlp.accounts.evidence import AccountScorer

        model = self.model
        with folders.fetched_with(model.stored_as, [REGRESSION_FILE]) as folder:
            return AccountScorer.load(topics.Model.load(model.topic_model.folder), model.topic, model.base, folder)

    def assess(self, timelines: Sequence[Timeline], report: OnProgress) -> Iterator[tuple[float, Evidence | None]]:
        if not timelines:
            return
        texts = [[post.text for post in timeline.posts] for timeline in timelines]
        follows = queries.follows_of([timeline.account for timeline in timelines])
        for timeline, reading in zip(timelines, self.reader.read(texts, follows, report), strict=True):
            yield reading.score, self._evidence(timeline, reading)

    def _evidence(self, timeline: Timeline, reading: "ScoredAccount") -> Evidence | None:
        from workers.nlp.accounts import evidence

        if reading.score < self.threshold or not reading.posts_suffice():
            return None
        if len(supporting := timeline.citable(reading.telling)) < proposing.FEWEST_POSTS:
            return None
        cited = self._citations(supporting[: evidence.MOST_CITED])
        cautions = reading.cautions(self.threshold)
        if all(each["category"] == NO_RHETORIC for each in cited):
            cautions.append("The rhetoric classifier finds none of its categories in the cited posts.")
        return {
            "posts": cited,
            "contrary": self._citations([timeline.posts[n] for n in reading.contrary[: evidence.MOST_CONTRARY]]),
            **reading.explanation(),
            "cautions": cautions,
            "other_topics": evidence.other_topics(self.reader.topic_model, self.reader.topic, reading),
        }

    def _citations(self, posts: Sequence[Post]) -> list[dict[str, Any]]:
        labels = [label for label, _ in _categories(self.rhetoric, posts)] if self.rhetoric else [None] * len(posts)
        return [{"post": post.pk, "category": label} for post, label in zip(posts, labels, strict=True)]


@dataclass(frozen=True)
class _ByRhetoric:
    """For a team with no seed lists. The score is the mean confidence in the top flagged posts, if there are enough."""

    rhetoric: Version
    threshold = 0.5  # of a post; the project's own threshold was chosen for the account model's scores

    @property
    def name(self) -> str:
        return f"{self.rhetoric} of {self.rhetoric.project.slug}"

    def assess(self, timelines: Sequence[Timeline], report: OnProgress) -> Iterator[tuple[float, Evidence | None]]:
        for done, timeline in enumerate(timelines):
            report(done, len(timelines))
            yield self._assess(timeline)

    def _assess(self, timeline: Timeline) -> tuple[float, Evidence | None]:
        from workers.nlp.accounts import evidence

        labels, confidence = zip(*_categories(self.rhetoric, timeline.posts), strict=True)
        order = sorted(range(len(labels)), key=lambda index: -confidence[index])
        flagged = [index for index in order if labels[index] != NO_RHETORIC and confidence[index] >= self.threshold]
        if len(flagged) < FEWEST_FLAGGED:
            return 0.0, None
        score = fmean(confidence[index] for index in flagged[:FEWEST_FLAGGED])
        if len(supporting := timeline.citable(flagged)) < FEWEST_FLAGGED:
            return score, None
        category = dict(zip(timeline.posts, labels, strict=True))
        contrary = [timeline.posts[index] for index in order if labels[index] == NO_RHETORIC]
        return score, {
            "posts": [{"post": post.pk, "category": category[post]} for post in supporting[: evidence.MOST_CITED]],
            "contrary": [{"post": post.pk, "category": NO_RHETORIC} for post in contrary[: evidence.MOST_CONTRARY]],
            "baseline": None,
            "contributions": [],
            "cautions": [
                f"The rhetoric classifier alone proposed this: it flagged {len(flagged)} of {len(labels)} posts. "
                "It reads each post without its context, and can take a rebuttal for what is rebutted.",
                *evidence.thin_data(len(labels)),
            ],
            "other_topics": [],
        }
