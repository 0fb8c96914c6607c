"""The two kinds of model that propose accounts: how each reads posts, what it asks of an account, and its evidence."""

import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from apps.core.errors import Refused
from apps.corpus.models import Item
from apps.jobs import folders
from apps.projects.models import Project
from apps.review.cases import proposing
from apps.review.models import Account, AccountModel, Group, Post, Setup
from apps.review.models.pipeline import REGRESSION_FILE
from apps.review.pipeline import queries
from apps.review.pipeline.funnel import Step
from apps.taggers.models import Version
from apps.taggers.queries import training_finals
from workers.nlp.accounts import flagging
from workers.nlp.accounts.flagging import NO_RHETORIC, FlaggedAccount
from workers.tasks import predicting

if TYPE_CHECKING:
    import numpy as np

    from workers.nlp.accounts.evidence import AccountScorer, ScoredAccount

_SEARCHED_FOR_EXAMPLES, _READ_TOGETHER = 2000, 100

Evidence = dict[str, Any]
OnProgress = Callable[[int, int], None]
Reading = TypeVar("Reading", bound="ScoredAccount | FlaggedAccount")


@dataclass(frozen=True)
class Timeline:
    account: Account
    posts: list[Post]  # the latest

    @cached_property
    def citable(self) -> set[int]:
        """The indices of the posts that no earlier decision has dealt with. Only they can justify a new proposal."""
        allowed = set(proposing.undecided_posts(self.account).values_list("pk", flat=True))
        return {index for index, post in enumerate(self.posts) if post.pk in allowed}

    @property
    def too_few(self) -> Step:
        """The row of the funnel for too few posts to cite."""
        return Step.DECIDED if len(self.citable) < len(self.posts) else Step.FEW


class Proposer(ABC, Generic[Reading]):
    name: str
    key: str
    threshold: float
    fewest_cited: int

    @property
    def has_own_guard(self) -> bool:
        """Whether its flags have already been screened for counter-speech."""
        return False

    @abstractmethod
    def read(self, timelines: Sequence[Timeline], report: OnProgress) -> Sequence[Reading]: ...

    @abstractmethod
    def log_odds(self, texts: Sequence[str], report: OnProgress) -> "np.ndarray":
        """That each text is the rhetoric."""

    @abstractmethod
    def examples(self, report: OnProgress) -> Iterator[str]:
        """Texts of the rhetoric as the model learned it, in a random order. None depends on the comparison list."""

    @abstractmethod
    def categories(self, timeline: Timeline, reading: Reading, posts: Sequence[int]) -> Sequence[str | None]: ...

    @abstractmethod
    def reasons(self, reading: Reading, categories: Sequence[str | None]) -> Evidence:
        """All of the evidence but its posts. `categories` are those of the cited ones."""

    def unmet(self, timeline: Timeline, reading: Reading) -> Step | None:
        """The first condition of a proposal that the account fails."""
        if reading.score < self.threshold:
            return Step.SCORE
        return timeline.too_few if len(timeline.citable.intersection(reading.telling)) < self.fewest_cited else None


def in_use(project: Project) -> Proposer[Any]:
    rhetoric = queries.rhetoric_classifier(project)
    if model := queries.account_model(project):
        return ByAccountModel(model, rhetoric)
    if rhetoric:
        return ByRhetoric(rhetoric)
    raise Refused("There is no model to propose with. Train the account model or a rhetoric classifier first.")


def _classified(rhetoric: Version, texts: Sequence[str]) -> list[tuple[str, float]]:
    key = rhetoric.question.key
    items = [Item(project=rhetoric.project, text=text) for text in texts]
    return [(each.answer[key], each.score or 0.0) for each in predicting.predict(rhetoric, items, [()] * len(items))]


class ByAccountModel(Proposer["ScoredAccount"]):
    fewest_cited = proposing.FEWEST_POSTS

    def __init__(self, model: AccountModel, rhetoric: Version | None = None) -> None:
        self.model, self.rhetoric = model, rhetoric
        self.name, self.key, self.threshold = str(model), model.key.hex, Setup.of(model.project).threshold

    @cached_property
    def _reader(self) -> "AccountScorer":
        from workers.nlp import topics
        from workers.nlp.accounts.evidence import AccountScorer

        model = self.model
        with folders.fetched_with(model.stored_as, [REGRESSION_FILE]) as folder:
            return AccountScorer.load(topics.Model.load(model.topic_model.folder), model.topics, model.base, folder)

    def read(self, timelines: Sequence[Timeline], report: OnProgress) -> Sequence["ScoredAccount"]:
        if not timelines:
            return []
        texts = [[post.text for post in timeline.posts] for timeline in timelines]
        return self._reader.read(texts, queries.follows_of([timeline.account for timeline in timelines]), report)

    def flags(self, texts: Sequence[str], report: OnProgress) -> list[bool]:
        """Whether each text would count against its author, before the guard."""
        return self._reader.are_telling(texts, report).tolist()

    def log_odds(self, texts: Sequence[str], report: OnProgress) -> "np.ndarray":
        return self._reader.signal.log_odds(texts, report)

    def examples(self, report: OnProgress) -> Iterator[str]:
        posts = queries.training_posts(self.model.project, Group.LISTED)
        ids = list(posts.values_list("pk", flat=True))
        ids = random.Random(0).sample(ids, min(len(ids), _SEARCHED_FOR_EXAMPLES))
        for start in range(0, len(ids), _READ_TOGETHER):
            texts = list(posts.filter(pk__in=ids[start : start + _READ_TOGETHER]).values_list("text", flat=True))
            random.Random(0).shuffle(texts)
            yield from compress(texts, self.flags(texts, report))

    def unmet(self, timeline: Timeline, reading: "ScoredAccount") -> Step | None:
        if step := super().unmet(timeline, reading):
            return step
        if reading.is_outnumbered:
            return Step.OUTNUMBERED
        return Step.FOLLOWS if reading.rests_on_follows else None

    def categories(self, timeline: Timeline, reading: "ScoredAccount", posts: Sequence[int]) -> Sequence[str | None]:
        if not self.rhetoric:
            return [None] * len(posts)
        return [label for label, _ in _classified(self.rhetoric, [timeline.posts[post].text for post in posts])]

    def reasons(self, reading: "ScoredAccount", categories: Sequence[str | None]) -> Evidence:
        from workers.nlp.accounts.evidence import other_topics

        cautions = reading.cautions(self.threshold)
        if all(category == NO_RHETORIC for category in categories):
            cautions.append("The rhetoric classifier finds none of its categories in the cited posts.")
        others = other_topics(self._reader.topic_model, self._reader.chosen, reading)
        return {**reading.explanation(), "cautions": cautions, "other_topics": others}


class ByRhetoric(Proposer[FlaggedAccount]):
    threshold = flagging.FLAGGED  # the project's own was chosen for the account model's scores
    fewest_cited = flagging.FEWEST_FLAGGED

    def __init__(self, rhetoric: Version) -> None:
        self.rhetoric = rhetoric
        self.name, self.key = f"{rhetoric} of {rhetoric.project.slug}", rhetoric.key.hex

    @property
    def has_own_guard(self) -> bool:
        from workers.nlp.classifier.guard import Guard

        return Guard.is_in(self.rhetoric.folder)

    def read(self, timelines: Sequence[Timeline], report: OnProgress) -> Sequence[FlaggedAccount]:
        readings = []
        for done, timeline in enumerate(timelines):
            report(done, len(timelines))
            found = _classified(self.rhetoric, [post.text for post in timeline.posts])
            readings.append(FlaggedAccount([label for label, _ in found], [score for _, score in found]))
        return readings

    def log_odds(self, texts: Sequence[str], report: OnProgress) -> "np.ndarray":
        import numpy as np
        from scipy.special import logit, logsumexp

        # Where it can be had, the network itself: a tagger's answer is rounded off near 1, and may ask for the stance.
        network = getattr(predicting.loaded(self.rhetoric.key), "classifier", None)
        if network is not None and (none := getattr(network, "background", None)) is not None:
            scores = network.scores(texts, report).double().numpy()
            return logsumexp(np.delete(scores, none, axis=1), axis=1) - scores[:, none]
        shares = [1 - score if label == NO_RHETORIC else score for label, score in _classified(self.rhetoric, texts)]
        return logit(np.clip(shares, 1e-9, 1 - 1e-9))

    def examples(self, report: OnProgress) -> Iterator[str]:
        key = self.rhetoric.question.key
        finals = training_finals(self.rhetoric.project.about(key), limit=_SEARCHED_FOR_EXAMPLES, seed=0)
        random.Random(0).shuffle(finals)
        return (final.item.text for final in finals if final.answer[key] != NO_RHETORIC)

    def categories(self, timeline: Timeline, reading: FlaggedAccount, posts: Sequence[int]) -> Sequence[str | None]:
        return [reading.labels[post] for post in posts]

    def reasons(self, reading: FlaggedAccount, categories: Sequence[str | None]) -> Evidence:
        from workers.nlp.accounts.evidence import thin_data

        flagged, read = len(reading.telling) + len(reading.left_out), len(reading.labels)
        alone = (
            f"The rhetoric classifier alone proposed this: it flagged {flagged} of {read} posts. "
            "It reads each post without its context, and can take a rebuttal for what is rebutted."
        )
        return {"baseline": None, "contributions": [], "cautions": [alone, *thin_data(read)], "other_topics": []}
