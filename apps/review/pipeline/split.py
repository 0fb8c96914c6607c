"""The 90:10 split of the accounts, into training and test, which every stage uses.

The comparison list has a split of its own, made so that no figure reveals who is on it.
"""

import hashlib
import math
import random
from collections.abc import Container, Iterable, Sequence

from django.db import transaction
from django.db.models import Q

from apps.audit import services as audit
from apps.audit.models import Event
from apps.core.db.expressions import among
from apps.jobs.models import Job
from apps.people.models import User
from apps.projects.models import Project
from apps.review.models import Account, AccountModel, Group
from apps.review.pipeline import queries

TEST_SHARE = 0.1
_TEST_SIZES = (2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000)
_LEFT_OUT_SHARE = 0.1
_CHANGES = Q(action__in=["review.imported", "account.erased", "erasure.found-nothing"]) | Q(action__startswith="list.")


@transaction.atomic
def assign(*, actor: User, project: Project, strata: Iterable[str] = queries.STRATA) -> None:
    """Give a split to each account that has posts and none yet, stratum by stratum. A split never changes."""
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)
    placed = 0
    for stratum in strata:
        accounts = list(queries.accounts_with_posts(project, stratum).values_list("pk", "key", "split"))
        new = [pk for _, pk in sorted((sort_key(key), pk) for pk, key, split in accounts if not split)]
        held_out = sum(split == Account.Split.TEST for _, _, split in accounts)
        wanted = max(0, round(TEST_SHARE * len(accounts)) - held_out)
        Account.objects.filter(among("pk", new[:wanted])).update(split=Account.Split.TEST)
        Account.objects.filter(among("pk", new[wanted:])).update(split=Account.Split.TRAIN)
        placed += len(new)
    if placed:
        audit.record(actor, project, "review.split", accounts=placed)


def sort_key(key: str) -> bytes:
    """A hash, so that the same lists give the same split, whatever order they were imported in."""
    return hashlib.sha256(key.encode()).digest()


def of_comparison_list(job: Job, taught_by: Container[int] = ()) -> dict[int, str]:
    """The split of each account that is on the comparison list and no other. Missing accounts are not used.

    The project's own split ignores this list, and so may give it too few test accounts. Training accounts then make up
    the number, and are not trained on. Those in `taught_by`, whose marked posts are learned from, are taken last.
    """
    members = queries.seeds(job.project).filter(group=Group.COMPARISON, also_on="").exclude(split="")
    ordered = sorted(
        members.only("key", "split"), key=lambda each: (each.split != "test", each.pk in taught_by, sort_key(each.key))
    )
    size = _test_size(len(ordered))
    training = [each.pk for each in ordered[size:] if each.split == Account.Split.TRAIN]
    return {
        **dict.fromkeys((each.pk for each in ordered[:size]), Account.Split.TEST),
        **dict.fromkeys(set(training) - _left_out(job, training), Account.Split.TRAIN),
    }


def _test_size(members: int) -> int:
    """The round number nearest to a tenth. It is shown, and an exact tenth would reveal the list's size."""
    if members < 2:
        return 0
    return min(members // 2, min(_TEST_SIZES, key=lambda size: abs(math.log(size / (members * TEST_SHARE)))))


def _left_out(job: Job, training: Sequence[int]) -> set[int]:
    """Training is repeatable, so someone could add or erase one name, train again and see whether a figure had moved.

    Each import or erasure after the first training therefore leaves out another tenth, so the figures move whether
    or not the name was on the list. With no change in between, training is still repeatable.
    """
    earlier = AccountModel.objects.filter(project=job.project).order_by("number")
    change = Event.objects.filter(_CHANGES, project=job.project).order_by("pk").last()
    if not change or len(training) < 2 or not earlier.filter(job__created_at__lt=change.at).exists():
        return set()
    # Drawn by the first training since, so that imports during a long one do not spoil its checkpoint again and again.
    drawn_by = earlier.filter(job__created_at__gte=change.at).values_list("job", flat=True).first() or job.pk
    chance = random.Random(f"{job.project.seed}/{drawn_by}")
    return set(chance.sample(training, math.ceil(_LEFT_OUT_SHARE * len(training))))
