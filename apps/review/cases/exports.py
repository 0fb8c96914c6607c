"""Standing mutes and blocks, and their removals. Nothing else about an account has an export.

A tier holds the decisions of at least that severity, so that a member can choose their own comfort level (section 6 of
the paper). Each tier is a list of its own: what leaves it is among its removals, even while a wider tier still has it.
"""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any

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
from apps.review.models.cases import EXPORTED, TOOK_EFFECT, Severity
from apps.review.readers.names import in_address

MASTODON_ROWS = 20_000
# The widest also has the decisions with no severity. No other does, since nobody judged those to be that serious.
TIERS = {Severity.MILD.value: "All", Severity.SERIOUS.value: "Serious and severe", Severity.SEVERE.value: "Severe only"}
_WIDEST = min(TIERS)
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
    unrated: int = 0  # decisions that only the widest tier has, for want of a severity

    @property
    def parts(self) -> range:
        return range(1, 1 + (max(1, math.ceil(len(self.rows) / MASTODON_ROWS)) if self.format.mastodon else 1))


def _is_narrow(tier: int | None) -> bool:
    return tier not in (None, _WIDEST)


def ever_in_force(project: Project, tier: int | None = None) -> QuerySet[Decision]:
    # A view that no second moderator agreed to was never in force, so there is nothing to lift.
    decisions = Decision.objects.filter(TOOK_EFFECT, case__project=project, outcome__in=EXPORTED)
    return decisions.filter(severity__gte=tier) if _is_narrow(tier) else decisions


def exportable(project: Project, tier: int | None = None) -> QuerySet[Decision]:
    """Each account's latest mute and block in the tier. One that is no longer in force is exported as a removal.

    One in force goes before a later one that has ended, which an account can have if it was two before a merge.
    """
    stands = Q(status=Decision.Status.STANDING, lapses_on__gt=timezone.localdate())
    own = ever_in_force(project, tier)
    alike = own.filter(case__account=OuterRef("case__account"), outcome=OuterRef("outcome"))
    later = alike.filter(pk__gt=OuterRef("pk"))
    counts = (stands & ~Exists(later.filter(stands))) | (~Exists(later) & ~Exists(alike.filter(stands)))
    found = own.filter(counts).select_related("case__account", "rule")
    if tier is None:
        return found
    successor = Decision.objects.filter(case__account=OuterRef("case__account"), at=OuterRef("ended_at"))
    return found.annotate(is_softened=Exists(successor.filter(severity__lt=OuterRef("severity"))))


def unrated(project: Project, tier: int | None) -> list[Decision]:
    """The mutes and blocks in force that this tier leaves out because they have no severity."""
    without = exportable(project).filter(severity=None) if _is_narrow(tier) else ()
    return [decision for decision in without if decision.is_in_force]


def of_erased_accounts(project: Project, tier: int | None = None) -> list[ErasedMeasure]:
    """Their mutes and blocks, except those that a later decision about the same name has replaced in this tier.

    One that a milder decision has replaced is given as ending on that day, and is not saved so.
    """
    if not (measures := list(ErasedMeasure.objects.filter(project=project, tier=tier or _WIDEST).order_by("pk"))):
        return []
    replaced = _first_days(project, tier)
    milder = _first_days(project, None) if _is_narrow(tier) else {}
    kept = [each for each in measures if not any((each.outcome, digest) in replaced for digest in each.digests)]
    for each in kept:
        each.ends_on = min([each.ends_on, *(milder.get((each.outcome, digest), date.max) for digest in each.digests)])
    return kept


def _first_days(project: Project, tier: int | None) -> dict[tuple[str, str], date]:
    """When each name first entered the tier, by the outcome and the name's digest."""
    rows = ever_in_force(project, tier).order_by("-at")
    return {
        (outcome, digests.of_name(project, name)): at.date()
        for outcome, at, *both in rows.values_list("outcome", "at", "case__account__key", "case__account__handle")
        for name in both
        if name
    }


def as_row(decision: Decision, tier: int | None = None) -> dict[str, Any]:
    """For a decision of `exportable` with the same tier. A tier adds the severity, and the reason “softened”."""
    row: dict[str, Any] = dict(_untiered_row(decision))
    if tier is None:
        return row
    if row.get("reason") == "replaced" and vars(decision)["is_softened"]:
        row["reason"] = "softened"
    return row | {"severity": decision.severity}


def _untiered_row(decision: Decision) -> dict[str, str]:
    account = decision.case.account
    row = {"account": account.key, "handle": account.handle, "outcome": decision.outcome}
    if decision.is_in_force:
        dates = {"decided_on": str(decision.at.date()), "lapses_on": str(decision.lapses_on)}
        return row | {"rule": str(decision.rule)} | dates
    if decision.has_lapsed or not decision.ended_at:
        return row | {"reason": "lapsed", "removed_on": str(decision.lapses_on)}
    reason = "reversed" if decision.status == Decision.Status.REVERSED else "replaced"
    return row | {"reason": reason, "removed_on": str(decision.ended_at.date())}


def tier_named(name: str | int | None) -> int | None:
    """By its number, or by the least severity that it holds. Anything else is refused, lest it be read as “all”."""
    if name in (None, ""):
        return None
    for severity in Severity:
        if str(name).casefold() in (str(severity.value), severity.name.casefold()):
            return severity.value
    choices = ", ".join(f"{number} ({title.lower()})" for number, title in TIERS.items())
    raise Refused(f"There is no tier “{name}”. Choose from: {choices}.")


def listings(project: Project, tier: int | None = None) -> dict[str, DecisionList]:
    decisions = sorted(exportable(project, tier), key=lambda decision: (decision.case.account.key, decision.outcome))
    erased, without_severity = of_erased_accounts(project, tier), unrated(project, tier)
    return {name: _listing(format, tier, decisions, erased, without_severity) for name, format in FORMATS.items()}


def export(
    *, actor: User, project: Project, format: str = "csv", part: int | None = None, tier: int | None = None
) -> Iterator[bytes]:
    """A Mastodon list that is too long for one file is refused unless `part`, from 1, names a piece of it."""
    require_review(actor, project, Role.MODERATOR, Role.MANAGER)
    if format not in FORMATS:
        raise Refused(f"There is no format “{format}” for decisions. Choose from: {', '.join(FORMATS)}.")
    listing = listings(project, tier := tier_named(tier))[format]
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
    record_export(actor, project, format=format, rows=len(rows), tier=tier)
    return (join_row(row).encode() for row in ([listing.header, *rows] if listing.header else rows))


def record_export(actor: User, project: Project, *, format: str, rows: int, tier: int | None) -> None:
    which = f"{format}, tier {tier}" if tier else format
    audit.record(actor, project, "decisions.exported", format=which, rows=rows, even_if_archived=True)


def _listing(
    format: DecisionFormat,
    tier: int | None,
    decisions: list[Decision],
    erased: list[ErasedMeasure],
    without_severity: list[Decision],
) -> DecisionList:
    def belongs(each: Decision | ErasedMeasure) -> bool:
        return each.is_in_force != format.removals and format.mastodon in (None, each.outcome)

    chosen = list(filter(belongs, decisions))
    missing = {"erased": sum(map(belongs, erased)), "unrated": sum(map(belongs, without_severity))}
    if not format.mastodon:
        rows = [[escape(str(value or "")) for value in as_row(each, tier).values()] for each in chosen]
        columns = _REMOVAL_COLUMNS if format.removals else _COLUMNS
        return DecisionList(format, [*columns, "severity"] if tier else columns, rows, **missing)
    addresses, mutes = list(map(_address, chosen)), format.mastodon == Outcome.MUTE
    header = ["Account address", "Hide notifications"] if mutes else []
    rows = [[address, "true"] if mutes else [address] for address in addresses if address]
    return DecisionList(format, header, rows, left_out=addresses.count(""), **missing)


def _address(decision: Decision) -> str:
    account = decision.case.account
    found = _ADDRESS.fullmatch(in_address(account.key) or account.key) or _ADDRESS.fullmatch(account.handle)
    return found[1] if found else ""


def keep_for_erased(project: Project, accounts: Collection[Account], name_digests: set[str]) -> None:
    """Keep their mutes and blocks by digest, so that an operator can look them up. Call before they are deleted."""
    today = timezone.localdate()
    for tier in TIERS:
        # An account can come back with new conduct, and be erased again. Its decisions will then be gone.
        earlier = [each for each in of_erased_accounts(project, tier) if not name_digests.isdisjoint(each.digests)]
        ErasedMeasure.objects.bulk_update(earlier, ["ends_on"])
        for decision in exportable(project, tier).filter(case__account__in=accounts):
            ends = (decision.lapses_on, decision.ended_at and decision.ended_at.date())
            kept = {"project": project, "tier": tier, "outcome": decision.outcome}
            for replaced in ErasedMeasure.objects.filter(**kept):
                if not name_digests.isdisjoint(replaced.digests):
                    replaced.delete()
            ends_on = min(filter(None, ends), default=today)
            ErasedMeasure.objects.create(**kept, digests=sorted(name_digests), ends_on=ends_on)


def look_up_erased(project: Project, names: Iterable[str], tier: int | None = None) -> list[tuple[str, ErasedMeasure]]:
    by_digest = defaultdict[str, list[ErasedMeasure]](list)
    for measure in of_erased_accounts(project, tier):
        for digest in measure.digests:
            by_digest[digest].append(measure)
    return [(name, each) for name in dict.fromkeys(names) for each in by_digest.get(digests.of_name(project, name), [])]
