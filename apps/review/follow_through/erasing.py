"""An erased account's measures stay on the server, and so they stay to be lifted, under digests of its names."""

from collections.abc import Collection

from django.utils import timezone

from apps.projects.models import Project
from apps.review.follow_through import effects, steps
from apps.review.models import Account, Applied, Source


def keep_to_lift(project: Project, accounts: Collection[Account], name_digests: set[str]) -> None:
    """Call before the accounts are deleted, which takes the rest of their ticks along."""
    today = timezone.localdate()
    for history in steps.histories(project, [account.pk for account in accounts]).values():
        live = {effects.of_applied(each): each for each in history.applied if not each.lifted_at}
        for spell in history.spells:
            # Somebody may have applied it without ticking it, and from here on nobody can say.
            if spell.is_in_force and (effect := effects.of_spell(spell)) and effect not in live:
                live[effect] = Applied(project=project, name=spell.name, source=Source.UNKNOWN, **effect._asdict())
        for effect, applied in live.items():
            if effect.lasts:
                # An interim measure ends with its case.
                own = (each for each in history.spells if effects.of_spell(each) == effect)
                ends = (each.ended_on or (today if each.interim else each.lapses_on) for each in own)
                applied.case, applied.digests, applied.ends_on = None, sorted(name_digests), max(ends, default=today)
                for earlier in Applied.objects.filter(project=project, case=None, lifted_at=None, **effect._asdict()):
                    if not name_digests.isdisjoint(earlier.digests):  # it came back, and is erased again
                        applied.ends_on = max(filter(None, (applied.ends_on, earlier.ends_on)))
                        earlier.delete()
                applied.save()
