"""Keeping the profiles that a file of posts gives."""

from collections.abc import Iterable

from apps.core.db.expressions import among
from apps.review.models import AccountProfile, Post
from apps.review.readers.rows import PostRow


class ProfileWriter:
    """For one import. Each account's profile hangs from its first post in the file, and so expires with that."""

    def __init__(self, project_id: int) -> None:
        self._posts = Post.objects.filter(project=project_id)
        self._done: set[int] = set()

    def write(self, rows: Iterable[tuple[int, PostRow]]) -> None:
        """Call in the transaction that saved these posts, each of which comes with its account."""
        first: dict[int, PostRow] = {}
        for account, row in rows:
            if row.about and account not in self._done:
                first.setdefault(account, row)
        if not first:
            return
        stored = self._posts.filter(among("key", [row.key for row in first.values()]))
        profiles = []
        for pk, account, key in stored.values_list("pk", "account", "key"):
            if account in first and first[account].key == key:
                profiles.append(
                    AccountProfile(post_id=pk, name=first[account].about.name, bio=first[account].about.bio)
                )
                self._done.add(account)
        AccountProfile.objects.bulk_create(
            profiles, update_conflicts=True, unique_fields=["post"], update_fields=["name", "bio", "seen_at"]
        )
