"""Which comparison accounts a training learns from, and which test it, chosen so that no figure answers for a name."""

import math
import random
from collections.abc import Sequence

from django.db.models import Q

from apps.audit.models import Event
from apps.jobs.models import Job
from apps.review.models import Account, AccountModel, Group
from apps.review.pipeline import queries, split

_TEST_SIZES = (2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000)
_LEFT_OUT_SHARE = 0.1
_CHANGES = Q(action__in=["review.imported", "account.erased", "erasure.found-nothing"]) | Q(action__startswith="list.")


def sides(job: Job) -> dict[int, str]:
    """By account, of those on no other list. One that is missing takes no part in this training.

    The split ignores the list, so it can leave the list too few test accounts. Training accounts make up the number,
    and the model does not learn from those.
    """
    members = queries.seeds(job.project).filter(group=Group.COMPARISON, also_on="").exclude(split="")
    ordered = sorted(members.only("key", "split"), key=lambda each: (each.split != "test", split.lot(each.key)))
    size = _test_size(len(ordered))
    training = [each.pk for each in ordered[size:] if each.split == Account.Split.TRAIN]
    return {
        **dict.fromkeys((each.pk for each in ordered[:size]), Account.Split.TEST),
        **dict.fromkeys(set(training) - _left_out(job, training), Account.Split.TRAIN),
    }


def _test_size(members: int) -> int:
    """The round number nearest to a tenth. It is shown, and an exact tenth would count the list."""
    if members < 2:
        return 0
    return min(members // 2, min(_TEST_SIZES, key=lambda size: abs(math.log(size / (members * split.TEST_SHARE)))))


def _left_out(job: Job, training: Sequence[int]) -> set[int]:
    """Training is repeatable, so someone could add or erase one name, train again and see whether a figure had moved.

    Each import or erasure after the first training therefore leaves out another tenth, and the figures move whoever
    the name was. With nothing changed in between, or from a backup, a training still repeats.
    """
    earlier = AccountModel.objects.filter(project=job.project).order_by("number")
    change = Event.objects.filter(_CHANGES, project=job.project).order_by("pk").last()
    if not change or len(training) < 2 or not earlier.filter(job__created_at__lt=change.at).exists():
        return set()
    # Drawn by the first training since, so that imports during a long one do not spoil its checkpoint again and again.
    drawn_by = earlier.filter(job__created_at__gte=change.at).values_list("job", flat=True).first() or job.pk
    chance = random.Random(f"{job.project.seed}/{drawn_by}")
    return set(chance.sample(training, math.ceil(_LEFT_OUT_SHARE * len(training))))
