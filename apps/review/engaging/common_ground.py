"""What else an account writes about: something to begin a talk with (section 6 of the paper).

It reads the account's own posts and no list, so it is the same whether or not the account is on one.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from django.db.models import F

from apps.core.tokens import tokenize
from apps.review.models import Case, Decision, Post, Setup
from apps.review.pipeline.queries import account_model
from apps.review.reports.queries import pinned

FEWEST_POSTS = 5
_LATEST_POSTS = 200
_RECURRING = 2  # posts that have the word
_TOPICS_SHOWN, _WORDS_PER_TOPIC, _WORDS_SHOWN = 3, 5, 8
_WORDS_TO_MATCH = 2  # of a topic's, in one post
_SHORTEST_WITHOUT_STOP_WORDS = 6  # the stop words are English; another language's are mostly shorter than this
_TAG = re.compile(r"(?<!\S)#(\w{2,60})(?!\w)")

Counts = list[tuple[str, int]]  # each word with its number of posts


@dataclass(frozen=True)
class Topic:
    words: list[str]
    posts: int


@dataclass(frozen=True)
class CommonGround:
    posts: int | None = None  # that were counted; none where the proposal came with its topics
    topics: list[Topic] = field(default_factory=list)
    words: Counts = field(default_factory=list)
    tags: Counts = field(default_factory=list)

    @property
    def has_too_few_posts(self) -> bool:
        return self.posts is not None and self.posts < FEWEST_POSTS

    @property
    def is_found(self) -> bool:
        return bool(self.topics or self.words or self.tags)


def common_ground(case: Case) -> CommonGround:
    if case.proposal and (stored := case.proposal.evidence.get("other_topics")):
        return CommonGround(topics=[Topic(each["words"], each["posts"]) for each in stored])
    own, cited = Post.objects.filter(account=case.account_id, set_aside=False).exclude(text=""), _cited(case)
    disputed = {word for text in own.filter(pk__in=cited).values_list("text", flat=True) for word in tokenize(text)}
    latest = own.exclude(pk__in=cited).order_by(F("created_at").desc(nulls_last=True), "-pk")[:_LATEST_POSTS]
    posts = {text: set(tokenize(text)) for text in latest.values_list("text", flat=True)}  # a repeated text counts once
    if len(posts) < FEWEST_POSTS:
        return CommonGround(len(posts))
    # What the case is about is no common ground: neither its words, nor a post that is largely made of them.
    others = {text: words - disputed for text, words in posts.items() if 2 * len(words & disputed) < len(words)}
    tagged = [{tag.casefold() for tag in _TAG.findall(text) if not tag.isdecimal()} - disputed for text in others]
    tags = _recurring(tagged)
    if topics := _topics(case, list(others.values())):
        return CommonGround(len(posts), topics=topics, tags=tags)
    language = Setup.objects.filter(project=case.project_id).values_list("language", flat=True).first() or "en"
    shortest = 0 if language == "en" else _SHORTEST_WITHOUT_STOP_WORDS
    untagged = (words - its_tags for words, its_tags in zip(others.values(), tagged, strict=True))
    words = _recurring({word for word in each if len(word) >= shortest and not word.isdecimal()} for each in untagged)
    return CommonGround(len(posts), words=words, tags=tags)


def _cited(case: Case) -> set[int]:
    """Without the ticks of a view that awaits its second review, whose absence would give them away."""
    decisions = Decision.objects.filter(case__account=case.account_id).exclude(case__stage=Case.Stage.SECOND)
    proposed = case.proposal.evidence.get("posts", []) if case.proposal else []
    ticked = {post for posts in decisions.values_list("posts", flat=True) for post in posts}
    return {*ticked, *(each["post"] for each in proposed), *pinned(case)}


def _recurring(posts: Iterable[set[str]], most: int = _WORDS_SHOWN) -> Counts:
    counts = Counter(word for words in posts for word in words)
    ranked = sorted(counts.items(), key=lambda each: (-each[1], each[0]))
    return [each for each in ranked[:most] if each[1] >= _RECURRING]


def _topics(case: Case, posts: Sequence[set[str]]) -> list[Topic]:
    """The topic model's other topics, matched by their top words, since the web process loads no model.

    Only words that the account itself used are given. Until the account model has named the subject's topics, any
    topic might be one, so none is offered.
    """
    if not (model := account_model(case.project)):
        return []
    top_words = {topic["id"]: topic["words"] for topic in model.topic_model.topics}
    subject = {word for topic in model.topics for word in top_words.get(topic, [])[:_WORDS_PER_TOPIC]}
    others = [set(words) for words in top_words.values() if subject.isdisjoint(words)]
    by_topic: list[list[set[str]]] = [[] for _ in others]
    for post in posts if others else ():
        shared = [post & words for words in others]
        if len(best := max(shared, key=len)) >= _WORDS_TO_MATCH:
            by_topic[shared.index(best)].append(best)
    found = [Topic([word for word, _ in _recurring(each, _WORDS_PER_TOPIC)], len(each)) for each in by_topic]
    return sorted((topic for topic in found if topic.words), key=lambda topic: -topic.posts)[:_TOPICS_SHOWN]
