"""Saving imported posts: new ones are added, and stored ones are mended where the file says more.

No count depends on whose posts they are, so none can reveal who is on a list.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from functools import cache

from django.db.models import F, QuerySet
from django.utils import timezone

from apps.archiving.scrubbing import ERASED
from apps.core.db.expressions import among
from apps.core.db.inserting import insert_like
from apps.core.language import is_foreign
from apps.core.wording import counted
from apps.jobs.models import Job
from apps.review.context.profiles import ProfileWriter
from apps.review.data import context
from apps.review.data.accounts import AMBIGUOUS, ERASED_ROWS, AccountIndex
from apps.review.data.posts.copies import PARTS, Copy, changed_parts, merged
from apps.review.data.posts.matching import Matcher
from apps.review.data.writing import chunks, mark_for_scoring
from apps.review.models import Account, Case, FormerPost, Post, Setup
from apps.review.readers import rows
from apps.review.readers.names import with_address
from apps.review.readers.rows import PostRow

OTHER_ACCOUNT = "posts left out, whose id is stored with another account"
OTHER_WORDS = "posts left out, whose id is stored with other words; to take them, undo the import that brought those"
POORER = "posts kept as they were, since this file has a poorer copy"
UNCHANGED = "posts that were there already"
_READ_BY_MODERATORS = {"text", "context", "warning", "replies_to"}
_READ_BY_MODELS = {"text", "created_at", "languages"}


@dataclass(slots=True)
class _Held:
    """A post as it is stored, or as it will be."""

    pk: int | None
    account: int
    added_by: int | None
    key: str
    has_id: bool
    copy: Copy
    set_aside: bool = False


def write_posts(*, job: Job, posts: Iterable[PostRow], notes: Counter[str]) -> str:
    """Return the message. As with the other writers, the caller checks the role and records the event."""
    writer = _Writer(job, notes)
    for chunk in chunks(posts):
        writer.write(chunk)
    mended = Counter[str]()
    for former in FormerPost.objects.filter(job=job).select_related("post").iterator(2000):
        mended.update(["post", *changed_parts(former, former.post)])
    notes.update({f"posts mended in their {words}": mended[part] for part, words in PARTS.items() if mended[part]})
    added = Post.objects.filter(added_by=job)
    notes["posts set aside, in another language"] += added.filter(set_aside=True).count()
    return f"Added {counted(added.count(), 'post')}" + (f", and mended {mended['post']:,}." if mended else ".")


def overwrite(posts: list[Post]) -> None:
    """Call under the project's lock, which keeps them from going. As an upsert, since `bulk_update` is far slower."""
    changing = ["key", "has_id", "set_aside", *Copy._fields]
    Post.objects.bulk_create(posts, update_conflicts=True, unique_fields=["pk"], update_fields=changing)


def outdate_open_cases(accounts: Collection[int]) -> None:
    """Refuse decisions from pages that show these accounts' posts as they were."""
    # Deciding locks these rows too, so a decision comes before the change or is refused.
    list(Account.objects.select_for_update(no_key=True).filter(among("pk", accounts)).order_by("pk").values_list("pk"))
    cases = Case.objects.filter(among("account", accounts)).exclude(stage=Case.Stage.CLOSED)
    cases.update(revision=F("revision") + 1, posts_changed_in=F("revision") + 1)


def forget_scores(accounts: Collection[int]) -> None:
    Account.objects.filter(among("pk", accounts)).update(score=None, needs_scoring=True)


class _Writer:
    def __init__(self, job: Job, notes: Counter[str]) -> None:
        self.job, self.notes = job, notes
        self.index, self.matcher = AccountIndex(job.project), Matcher(job)
        self.posts = Post.objects.filter(project=job.project)
        self.profiles = ProfileWriter(job.project_id)
        self.seen: set[int] = set()  # hashes of keys

    def write(self, chunk: list[PostRow]) -> None:
        known = self.posts.filter(among("key", [row.key for row in chunk]))
        # Detection is slow, so it fills this cache before the lock is taken.
        detect, language = cache(is_foreign), Setup.of(self.job.project).language
        texts = dict(known.values_list("key", "text"))
        for row in chunk:
            if texts.get(row.key) != row.text:
                detect(row.text, row.languages, language)
        with self.index.writing() as setup:
            placed = self._with_accounts(chunk)
            held = {each.key: each for each in _held(known)}
            unknown = [(account, row) for account, row in placed if row.key not in held]
            if matched := self.matcher.match(unknown, taken=[each.pk for each in held.values() if each.pk]):
                by_pk = {each.pk: each for each in (*_held(self.posts.filter(pk__in=matched.values())), *held.values())}
                held |= {key: by_pk[pk] for key, pk in matched.items() if pk in by_pk}
            new: list[_Held] = []
            changes: dict[int, tuple[_Held, _Held]] = {}
            for account, row in placed:
                if not (post := held.get(row.key)):
                    post = held[row.key] = _Held(None, account, self.job.pk, row.key, row.has_id, self._copy(row))
                    new.append(post)
                elif post.account != account:
                    self.notes[OTHER_ACCOUNT] += 1
                elif (before := self._mend(post, row)) and post.pk:
                    changes.setdefault(post.pk, (before, post))
                self.seen.add(hash(row.key))

            def is_set_aside(copy: Copy) -> bool:
                return detect(copy.text, tuple(copy.languages or ()), setup.language)

            insert_like(
                Post(project=self.job.project, added_by=self.job),
                ["account", "key", "has_id", "set_aside", *Copy._fields],
                [(each.account, each.key, each.has_id, is_set_aside(each.copy), *each.copy) for each in new],
            )
            self.profiles.write(placed)
            mark_for_scoring({each.account for each in new})
            if changes:
                self._save(changes.values(), is_set_aside)

    def _with_accounts(self, chunk: list[PostRow]) -> list[tuple[int, PostRow]]:
        for row in chunk:
            row.author = with_address(row.author, row.url)
        kept = [row for row in chunk if not self._was_erased(row)]
        accounts = self.index.accounts(row.author for row in kept)
        placed = [(account.pk, row) for row in kept if (account := accounts.get(row.author))]
        self.notes[ERASED_ROWS] += len(chunk) - len(kept)
        self.notes[AMBIGUOUS] += len(kept) - len(placed)
        return placed

    def _was_erased(self, row: PostRow) -> bool:
        """A post dated after its author's erasure is new conduct, and is imported."""
        if not (erased_at := self.index.erased_at(row.author)):
            return False
        is_new = row.created_at and erased_at < row.created_at <= timezone.now()
        return not is_new or self.index.is_erased_post(row.key)

    def _copy(self, row: PostRow) -> Copy:
        return Copy(
            text=row.text,
            context=context.as_stored(self.index, row.context) if row.context else [],
            created_at=row.created_at,
            url=rows.link(row.url),
            replies_to=ERASED if self.index.is_reply_to_erased(row.replies_to) else row.replies_to,
            warning=row.warning,
            languages=list(row.languages),
        )

    def _mend(self, post: _Held, row: PostRow) -> _Held | None:
        """Change the post in place, and return it as it was. None if the row changes nothing."""
        given, gains_id = self._copy(row), row.has_id and not post.has_id
        # Only a file's first copy corrects a value, or one that has two would change the post at every import.
        may_correct = hash(row.key) not in self.seen
        best = given if given == post.copy else merged(post.copy, given, may_correct=may_correct)
        if best is None or (best == post.copy and not gains_id):
            self.notes[OTHER_WORDS if best is None else UNCHANGED if given.text == best.text else POORER] += 1
            return None
        before, post.copy = replace(post), best
        if gains_id:
            post.key, post.has_id = row.key, True
        if post.added_by == self.job.pk:
            self.notes["rows that complete an earlier row's post"] += 1
        return before

    def _save(self, changes: Iterable[tuple[_Held, _Held]], is_set_aside: Callable[[Copy], bool]) -> None:
        posts, formers, reread, rescored = [], [], set(), set()
        for before, after in changes:
            parts = changed_parts(before.copy, after.copy, Copy._fields)
            if {"text", "languages"}.intersection(parts):
                after.set_aside = is_set_aside(after.copy)
            stays = {"pk": after.pk, "project_id": self.job.project_id, "account_id": after.account}
            marks = {"key": after.key, "has_id": after.has_id, "set_aside": after.set_aside}
            posts.append(Post(**stays, **marks, **after.copy._asdict()))
            if before.added_by != self.job.pk:
                formers.append((after.pk, before.key, before.has_id, *before.copy))
            reread.update([after.account] if _READ_BY_MODERATORS.intersection(parts) else [])
            rescored.update([after.account] if _READ_BY_MODELS.intersection(parts) else [])
        overwrite(posts)
        # Where this import has mended the post before, the copy from before that stays.
        insert_like(FormerPost(job=self.job), ["post", "key", "has_id", *Copy._fields], formers, skip_existing=True)
        outdate_open_cases(reread)
        forget_scores(rescored)


def _held(posts: QuerySet[Post]) -> list[_Held]:
    values = posts.values_list("pk", "account", "added_by", "key", "has_id", *Copy._fields, "set_aside")
    return [_Held(pk, who, by, key, has_id, Copy(*copy), aside) for pk, who, by, key, has_id, *copy, aside in values]
