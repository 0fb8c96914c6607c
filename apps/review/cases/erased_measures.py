"""Mutes and blocks of erased accounts, kept by digest, so that an operator can look up the names that they hold."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from django.utils import timezone

from apps.projects.models import Project
from apps.review.cases import exports
from apps.review.data import digests
from apps.review.models import Account, ErasedMeasure


def keep(project: Project, accounts: Collection[Account], name_digests: set[str]) -> None:
    """Call before the accounts' decisions are deleted."""
    today = timezone.localdate()
    for decision in exports.exportable(project).filter(case__account__in=accounts):
        ends_on = min(filter(None, (decision.lapses_on, decision.ended_at and decision.ended_at.date())), default=today)
        # An account can come back with new conduct, and be erased again.
        for earlier in ErasedMeasure.objects.filter(project=project, outcome=decision.outcome):
            if not name_digests.isdisjoint(earlier.digests):
                earlier.delete()
        ErasedMeasure.objects.create(
            project=project, digests=sorted(name_digests), outcome=decision.outcome, ends_on=ends_on
        )


def look_up(project: Project, names: Iterable[str]) -> list[tuple[str, ErasedMeasure]]:
    by_digest = defaultdict[str, list[ErasedMeasure]](list)
    for measure in exports.of_erased_accounts(project):
        for digest in measure.digests:
            by_digest[digest].append(measure)
    return [(name, each) for name in dict.fromkeys(names) for each in by_digest.get(digests.of_name(project, name), [])]
