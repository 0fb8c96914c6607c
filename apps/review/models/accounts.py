from django.db import models
from django.utils import timezone

from apps.corpus.models import Item
from apps.jobs.models import Job
from apps.projects.models import Project


class Group(models.TextChoices):
    """The seed lists. Who is on one is never shown, exported or logged: `comparison` may identify trans people."""

    LISTED = "listed"
    COMPARISON = "comparison"
    CONTROL = "control"


class Account(models.Model):
    class Split(models.TextChoices):
        TRAIN = "train"
        TEST = "test"

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=300)  # the id that lasts: user@host, a DID, X's id, or a native file's name
    handle = models.CharField(max_length=300, blank=True)  # what people call it, where that is not the key
    aliases = models.JSONField(default=list)  # the names in a Mastodon account's addresses, in canonical form
    domain_is_assumed = models.BooleanField(default=False)  # the key has the server's web domain, for want of another
    group = models.CharField(max_length=20, choices=Group, blank=True)  # derived from its list entries
    also_on = models.CharField(max_length=20, choices=Group, blank=True, default="")  # besides the comparison list
    split = models.CharField(max_length=10, choices=Split, blank=True)  # given once, by the pipeline
    follows_known = models.BooleanField(default=False)
    needs_scoring = models.BooleanField(default=True)  # has new posts or follows
    score = models.FloatField(null=True)  # by the active model; never set for a seed account
    falls_short_of = models.FloatField(null=True)  # in place of a score on the comparison list: a threshold it misses

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_account_per_key")]

    def __str__(self) -> str:
        return self.handle or self.key


class ListEntry(models.Model):
    """A line of a list. It creates no `Account`, because one with no posts or follows would reveal a member."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    group = models.CharField(max_length=20, choices=Group)
    digest = models.CharField(max_length=64)  # of the name
    # A profile's address gives the web domain, and the handle may have the domain above it. This is of that handle.
    likely_digest = models.CharField(max_length=64, blank=True, default="")
    account = models.ForeignKey(Account, models.CASCADE, null=True, related_name="+")  # once another file names it

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "digest", "group"], name="each_list_entry_once")]


class PostContent(models.Model):
    """What a file says of a post, and a later one can mend.

    `context` is what it quotes, strikes out, offers in a poll or links to, which no model reads: a list of
    {"kind", "text", "url", "key", "author": [names], "at", "digests"}, as in `readers.rows.Context` and without the
    empty ones, or of {"kind", "erased": true}.
    """

    key = models.CharField(max_length=500)
    has_id = models.BooleanField(default=True)  # or else the key is a hash of its first copy
    created_at = models.DateTimeField(null=True)
    url = models.TextField(blank=True)  # http or https only
    replies_to = models.TextField(blank=True)  # the other post's id or address
    warning = models.TextField(blank=True)  # the author's content warning
    languages = models.JSONField(null=True)  # as declared; null where that was not kept
    text = models.TextField()
    context = models.JSONField(default=list)

    class Meta:
        abstract = True


class Post(PostContent):
    """An account's own public words, never a repost."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    account = models.ForeignKey(Account, models.CASCADE, related_name="+")
    # Mending leaves it alone, so that a mended post neither lives longer nor counts as newer than a decision.
    imported_at = models.DateTimeField(default=timezone.now)
    added_by = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")  # whose undoing removes it
    set_aside = models.BooleanField(default=False)  # in another language: kept and counted, but no model reads it

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_post_per_key")]
        indexes = [models.Index(fields=["project"], condition=models.Q(has_id=False), name="posts_without_ids")]


class FormerPost(PostContent):
    """A post as it was before an import mended it. Undoing needs it, and so does a decision that was made on it."""

    post = models.ForeignKey(Post, models.CASCADE, related_name="+", db_index=False)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")  # whose undoing restores it
    replaced_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["post", "job"], name="one_former_post_per_import")]


class Follow(models.Model):
    account = models.ForeignKey(Account, models.CASCADE, related_name="+", db_index=False)
    target = models.CharField(max_length=300, db_index=True)  # a key; most followed accounts have no row

    class Meta:
        constraints = [models.UniqueConstraint(fields=["account", "target"], name="each_follow_once")]


class Followed(models.Model):
    """The handle of an account that is followed by its id. Both are in canonical form."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=300)
    handle = models.CharField(max_length=300, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_handle_per_followed")]


class SampledPost(models.Model):
    """The hidden link from an item back to its post, by which erasure reaches it. It outlives the post's expiry."""

    item = models.OneToOneField(Item, models.CASCADE, primary_key=True, related_name="+")
    account = models.ForeignKey(Account, models.SET_NULL, null=True, related_name="+")
    post = models.OneToOneField(Post, models.SET_NULL, null=True, related_name="+")
