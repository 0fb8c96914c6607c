"""Standing mutes and blocks, and their removals. Nothing else about an account has an export."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from apps.audit import services as audit
from apps.core.errors import Refused
from apps.formats.cells import join_row
from apps.formats.columns import escape
from apps.people.models import User
from apps.projects.models import Project, Role
from apps.review.access import require_review
from apps.review.data import digests
from apps.review.models import Account, Decision, ErasedMeasure, Outcome
from apps.review.models.cases import EXPORTED
from apps.review.readers.names import in_address

MASTODON_ROWS = 20_000
_COLUMNS = ["account", "handle", "outcome", "rule", "decided_on", "lapses_on"]
_REMOVAL_COLUMNS = ["account", "handle", "outcome", "reason", "removed_on"]
# No character that starts a formula can come first, so a Mastodon list needs no escapes, which Mastodon would not undo.
_ADDRESS = re.compile(r"@?(\w[\w.-]*@[\w-]+(?:\.[\w-]+)+)")


@dataclass(frozen=True)
class DecisionFormat:
    name: str
    title: str
    removals: bool = False
    mastodon: Outcome | None = None  # the list that it is for


FORMATS = {
    format.name: format
    for format in (
        DecisionFormat("csv", "Mutes and blocks"),
        DecisionFormat("removals", "Mutes and blocks to lift", removals=True),
        DecisionFormat("mastodon-blocks", "Mastodon block list", mastodon=Outcome.BLOCK),
        DecisionFormat("mastodon-mutes", "Mastodon mute list", mastodon=Outcome.MUTE),
        DecisionFormat("mastodon-block-removals", "Mastodon blocks to lift", removals=True, mastodon=Outcome.BLOCK),
        DecisionFormat("mastodon-mute-removals", "Mastodon mutes to lift", removals=True, mastodon=Outcome.MUTE),
    )
}


@dataclass(frozen=True)
class DecisionList:
    format: DecisionFormat
    header: list[str]
    rows: list[list[str]]
    left_out: int = 0  # accounts with no Mastodon address
    erased: int = 0  # accounts that would be in it, but for their erasure

    @property
    def parts(self) -> range:
        return range(1, 1 + (max(1, math.ceil(len(self.rows) / MASTODON_ROWS)) if self.format.mastodon else 1))


def ever_in_force(project: Project) -> QuerySet[Decision]:
    # A block that no second moderator agreed to was never in force, so there is nothing to lift.
    return Decision.objects.filter(
        Q(outcome=Outcome.MUTE) | Q(agreed_by__isnull=False), case__project=project, outcome__in=EXPORTED
    )


def exportable(project: Project) -> QuerySet[Decision]:
    """Each account's latest mute and latest block. One that is no longer in force is exported as a removal.

    One in force goes before a later one that has ended, which an account can have if it was two before a merge.
    """
    stands = Q(status=Decision.Status.STANDING, lapses_on__gt=timezone.localdate())
    alike = ever_in_force(project).filter(case__account=OuterRef("case__account"), outcome=OuterRef("outcome"))
    later = alike.filter(pk__gt=OuterRef("pk"))
    counts = (stands & ~Exists(later.filter(stands))) | (~Exists(later) & ~Exists(alike.filter(stands)))
    return ever_in_force(project).filter(counts).select_related("case__account", "rule")


def of_erased_accounts(project: Project) -> list[ErasedMeasure]:
    """Their mutes and blocks, except those that a later decision about the same name has replaced."""
    if not (measures := list(ErasedMeasure.objects.filter(project=project).order_by("pk"))):
        return []
    later = exportable(project).values_list("outcome", "case__account__key", "case__account__handle")
    replaced = {(outcome, digests.of_name(project, name)) for outcome, *both in later for name in both if name}
    return [each for each in measures if not any((each.outcome, digest) in replaced for digest in each.digests)]


def as_row(decision: Decision) -> dict[str, str]:
    account = decision.case.account
    row = {"account": account.key, "handle": account.handle, "outcome": decision.outcome}
    if decision.is_in_force:
        dates = {"decided_on": str(decision.at.date()), "lapses_on": str(decision.lapses_on)}
        return row | {"rule": str(decision.rule)} | dates
    if decision.has_lapsed or not decision.ended_at:
        return row | {"reason": "lapsed", "removed_on": str(decision.lapses_on)}
    reason = "reversed" if decision.status == Decision.Status.REVERSED else "replaced"
    return row | {"reason": reason, "removed_on": str(decision.ended_at.date())}


def listings(project: Project) -> dict[str, DecisionList]:
    decisions = sorted(exportable(project), key=lambda decision: (decision.case.account.key, decision.outcome))
    erased = of_erased_accounts(project)
    return {name: _listing(format, decisions, erased) for name, format in FORMATS.items()}


def export(*, actor: User, project: Project, format: str = "csv", part: int | None = None) -> Iterator[bytes]:
    """A Mastodon list that is too long for one file is refused unless `part`, from 1, names a piece of it."""
    require_review(actor, project, Role.MODERATOR, Role.MANAGER)
    if format not in FORMATS:
        raise Refused(f"There is no format “{format}” for decisions. Choose from: {', '.join(FORMATS)}.")
    listing = listings(project)[format]
    rows = listing.rows
    if part is None and len(listing.parts) > 1:
        raise Refused(
            f"Mastodon imports at most {MASTODON_ROWS:,} rows, and this list has {len(rows):,}. "
            f"Take it in {len(listing.parts)} parts, by giving the number of each part."
        )
    if part is not None and part not in listing.parts:
        raise Refused(f"This list has no part {part}: it has {len(listing.parts)}.")
    if part and listing.format.mastodon:
        rows = rows[(part - 1) * MASTODON_ROWS : part * MASTODON_ROWS]
    audit.record(actor, project, "decisions.exported", format=format, rows=len(rows), even_if_archived=True)
    return (join_row(row).encode() for row in ([listing.header, *rows] if listing.header else rows))


def _listing(format: DecisionFormat, decisions: list[Decision], erased: list[ErasedMeasure]) -> DecisionList:
    def belongs(each: Decision | ErasedMeasure) -> bool:
        return each.is_in_force != format.removals and format.mastodon in (None, each.outcome)

    chosen, missing = list(filter(belongs, decisions)), sum(map(belongs, erased))
    if not format.mastodon:
        rows = [list(map(escape, as_row(each).values())) for each in chosen]
        return DecisionList(format, _REMOVAL_COLUMNS if format.removals else _COLUMNS, rows, erased=missing)
    addresses, mutes = list(map(_address, chosen)), format.mastodon == Outcome.MUTE
    header = ["Account address", "Hide notifications"] if mutes else []
    rows = [[address, "true"] if mutes else [address] for address in addresses if address]
    return DecisionList(format, header, rows, left_out=addresses.count(""), erased=missing)


def _address(decision: Decision) -> str:
    account = decision.case.account
    found = _ADDRESS.fullmatch(in_address(account.key) or account.key) or _ADDRESS.fullmatch(account.handle)
    return found[1] if found else ""


def keep_for_erased(project: Project, accounts: Collection[Account], name_digests: set[str]) -> None:
    """Keep their mutes and blocks by digest, so that an operator can look them up. Call before they are deleted."""
    today = timezone.localdate()
    for decision in exportable(project).filter(case__account__in=accounts):
        ends_on = min(filter(None, (decision.lapses_on, decision.ended_at and decision.ended_at.date())), default=today)
        # An account can come back with new conduct, and be erased again.
        for earlier in ErasedMeasure.objects.filter(project=project, outcome=decision.outcome):
            if not name_digests.isdisjoint(earlier.digests):
                earlier.delete()
        ErasedMeasure.objects.create(
            project=project, digests=sorted(name_digests), outcome=decision.outcome, ends_on=ends_on
        )


def look_up_erased(project: Project, names: Iterable[str]) -> list[tuple[str, ErasedMeasure]]:
    by_digest = defaultdict[str, list[ErasedMeasure]](list)
    for measure in of_erased_accounts(project):
        for digest in measure.digests:
            by_digest[digest].append(measure)
    return [(name, each) for name in dict.fromkeys(names) for each in by_digest.get(digests.of_name(project, name), [])]
