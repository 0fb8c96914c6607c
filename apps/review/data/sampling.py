"""Drawing posts for annotation (the paper's section 5), so that no reader can tell whose they are."""

import random
import re
import secrets
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from itertools import count as numbers
from itertools import islice

from django.db import transaction

from apps.annotation.sampling.services import take_in
from apps.audit import services as audit
from apps.core.errors import Refused
from apps.core.wording import counted
from apps.corpus.models import Item
from apps.people.models import User
from apps.projects.access import require
from apps.projects.models import Member, Project, Role
from apps.projects.presets import Task
from apps.projects.services.projects import create_project
from apps.review.access import require_review
from apps.review.models import Account, Post, SampledPost, Setup
from apps.review.pipeline.queries import STRATA, training_posts
from apps.review.readers.rows import fold

_POSTS_PER_QUERY = 900
# Bluesky shortens a link in the text to its host and the start of its path.
_LINK = re.compile(
    r"(?:\b(?:https?|at)://|\bwww\.|(?<![\w.@-])(?:[\w-]+\.)+[a-z]{2,}/)\S*[^\s.,;:!?)\]\"'”’]", re.IGNORECASE
)
_MENTION = re.compile(r"(?<![\w.+-])(?:[\w.+-]*\w)?[@＠]\w(?:[\w.@-]*\w)?|(?<=[.+-])[@＠]\w(?:[\w.@-]*\w)?")
_random = random.SystemRandom()  # with a seed that could be known, the order would give the groups away


@transaction.atomic
def sample_posts(*, actor: User, project: Project, in_topic: Collection[int], count: int) -> str:
    """`in_topic` holds post ids. The same number is taken from each stratum, so the smallest sets the limit.

    A verbatim post can be traced to its author, so the comparison list is not a stratum of its own: that would
    reveal its members.
    """
    require_review(actor, project, Role.MANAGER)
    if count < len(STRATA):
        raise Refused(f"Sample at least {len(STRATA)} posts: of a listed, a control and another account.")
    setup = Setup.lock(project)
    rhetoric = setup.rhetoric or _new_rhetoric_project(actor, setup)
    require(actor, rhetoric, Role.MANAGER)
    # By text too, since a post that expired and came again has lost its link.
    taken = set(Item.objects.filter(project=rhetoric).values_list("text", flat=True))
    share, spare = divmod(count, len(STRATA))
    wanted = set(in_topic)
    drawn = {
        stratum: list(islice(_unsampled(_shuffled_by_account(project, stratum, wanted), taken), share + 1))
        for stratum in STRATA
    }
    fewest = min(len(posts) for posts in drawn.values())
    if not fewest:
        empty = " or ".join(group for group, posts in drawn.items() if not posts)
        raise Refused(
            f"An even sample needs posts of listed, control and other accounts, and the {empty} training accounts "
            "have none in this topic that is not sampled already. Import more posts, or pick another topic."
        )
    chosen = [each for posts in drawn.values() for each in posts[: min(share, fewest)]]
    if fewest >= share:
        extras = [posts[share] for posts in drawn.values() if len(posts) > share]
        chosen += _random.sample(extras, min(spare, len(extras)))
    _random.shuffle(chosen)
    items = Item.objects.bulk_create(Item(project=rhetoric, key=secrets.token_hex(8), text=text) for _, text in chosen)
    take_in(rhetoric, [item.pk for item in items])
    SampledPost.objects.bulk_create(
        SampledPost(item=item, account_id=post.account_id, post=post)
        for item, (post, _) in zip(items, chosen, strict=True)
    )
    audit.record(actor, project, "posts.sampled", posts=len(items), into=rhetoric.slug)
    audit.record(actor, rhetoric, "items.imported", added=len(items), extended=0)
    message = (
        f"Sampled {counted(len(items), 'post')} into “{rhetoric.name}”, evenly from listed, control and other accounts."
    )
    if len(items) < count:
        message += f" One of the three has no more in this topic, so there are fewer than {count:,}."
    return message


def _new_rhetoric_project(actor: User, setup: Setup) -> Project:
    project = setup.project
    slugs = (f"{project.slug[:65]}-rhetoric{f'-{number}' if number > 1 else ''}" for number in numbers(1))
    slug = next(slug for slug in slugs if not Project.objects.filter(slug=slug).exists())
    rhetoric = create_project(actor=actor, slug=slug, task=Task.RHETORIC, name=f"{project.name[:105]}: rhetoric")
    managers = Member.objects.filter(project=project, role=Role.MANAGER).values_list("user", flat=True)
    Member.objects.bulk_create(
        [Member(project=rhetoric, user_id=user, role=Role.MANAGER) for user in managers], ignore_conflicts=True
    )
    setup.rhetoric = rhetoric
    setup.save(update_fields=["rhetoric"])
    return rhetoric


def _shuffled_by_account(project: Project, stratum: str, wanted: Collection[int]) -> list[int]:
    """In a random order that gives every account a turn before any has two."""
    posts = training_posts(project, stratum).exclude(
        pk__in=SampledPost.objects.filter(post__isnull=False).values("post")
    )
    candidates = [pair for pair in posts.values_list("pk", "account").iterator(5000) if pair[0] in wanted]
    _random.shuffle(candidates)
    turns, rounds = Counter[int](), defaultdict[int, list[int]](list)
    for post, account in candidates:
        rounds[turns[account]].append(post)
        turns[account] += 1
    return [post for each in rounds.values() for post in each]


def _unsampled(post_ids: list[int], taken: set[str]) -> Iterator[tuple[Post, str]]:
    for start in range(0, len(post_ids), _POSTS_PER_QUERY):
        chunk = post_ids[start : start + _POSTS_PER_QUERY]
        posts = Post.objects.select_related("account").in_bulk(chunk)
        for post in map(posts.__getitem__, chunk):
            if (text := masked(post.text, post.account)) not in taken:
                taken.add(text)
                yield post, text


def masked(text: str, author: Account) -> str:
    text = _MENTION.sub("@user", _LINK.sub("[link]", text))
    for name in filter(None, (fold(author.key), fold(author.handle))):
        # A name of letters alone may be an ordinary word, and masking that would change what the post says.
        if not name.isalpha() and len(name) > 3:
            text = re.sub(rf"(?<![\w@]){re.escape(name)}(?!\w)", "@user", text, flags=re.IGNORECASE)
    return text
