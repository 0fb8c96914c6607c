"""Naming a community's measures."""

from dataclasses import asdict, dataclass

from django.db import transaction

from apps.audit import services as audit
from apps.core.errors import Refused, check_remark
from apps.people.models import User
from apps.projects.models import Project, Role
from apps.review.access import require_review
from apps.review.measures import choices
from apps.review.models import Measure, Outcome
from apps.review.models.cases import BREACHES

MOST = 6  # the keys 4 to 9 of the decision form
LONGEST_NAME, LONGEST_LABEL = 40, 128


@dataclass(frozen=True)
class Definition:
    name: str
    action: str
    outcome: str
    needs_two: bool = False
    label: str = ""


_ENGAGE = Definition("Engage", Measure.Action.NONE, Outcome.ENGAGE)
USUAL = {
    "mastodon": [
        _ENGAGE,
        Definition("Warn", Measure.Action.WARN, Outcome.ENGAGE),
        Definition("Limit", Measure.Action.LIMIT, Outcome.MUTE),
        Definition("Suspend", Measure.Action.SUSPEND, Outcome.BLOCK, needs_two=True),
    ],
    # Every Bluesky client knows these two labels, so a labeller need not declare any of its own.
    "ozone": [
        _ENGAGE,
        Definition("Warning label", Measure.Action.LABEL, Outcome.MUTE, label="!warn"),
        Definition("Hide", Measure.Action.LABEL, Outcome.BLOCK, needs_two=True, label="!hide"),
    ],
}


def definitions(project: Project) -> list[Definition]:
    return [Definition(m.name, m.action, m.outcome, m.needs_two, m.label) for m in choices.current(project)]


@transaction.atomic
def set_measures(
    *, actor: User, project: Project, measures: list[Definition], replaces: list[int] | None = None
) -> None:
    """Lightest first. One that is changed or left out is retired, since decisions keep what they were made under.

    `replaces` has the ids of the measures that the manager saw, so that another's change is not overwritten.
    """
    require_review(actor, project, Role.MANAGER)
    _check(measures)
    Project.objects.select_for_update(no_key=True).values_list("pk").get(pk=project.pk)
    if measures == definitions(project):
        return
    if replaces not in (None, [measure.pk for measure in choices.current(project)]):
        raise Refused("The measures were changed after this page was loaded. Open it again to see them.")
    Measure.objects.filter(project=project).update(is_retired=True)
    ids = []
    for rank, each in enumerate(reversed(measures)):
        in_use = {"rank": rank, "is_retired": False}
        ids.append(Measure.objects.update_or_create(project=project, **asdict(each), defaults=in_use)[0].pk)
    audit.record(actor, project, "measures.changed", measures=ids)


def offer_usual(*, actor: User, project: Project, server: str) -> None:
    """Only where there are none, so that one press cannot replace a community's own."""
    if server not in USUAL:
        raise Refused("Choose the usual measures of Mastodon or of Ozone.")
    set_measures(actor=actor, project=project, measures=USUAL[server], replaces=[])


def _check(measures: list[Definition]) -> None:
    if len(measures) > MOST:
        raise Refused(f"Name at most {MOST} measures.")
    for place, each in enumerate(measures):
        check_remark(each.name, if_empty="Give each measure a name.")
        if fault := _fault(each) or _clash(each, measures[:place]):
            raise Refused(f"“{each.name}” {fault}.")
    if measures and not measures[-1].needs_two:
        raise Refused(f"“{measures[-1].name}” comes last, so it is your heaviest measure, and needs two moderators.")


def _fault(each: Definition) -> str:
    if len(each.name) > LONGEST_NAME:
        return f"is longer than {LONGEST_NAME} characters"
    if each.name.casefold() in (outcome.label.casefold() for outcome in Outcome if outcome not in BREACHES):
        return "is already a choice in every case: give it another name"
    if each.action not in Measure.Action.values:
        return "must say what is done on the server"
    if each.outcome not in BREACHES:
        return "must count as engage, mute or block"
    if each.action != Measure.Action.LABEL and each.label:
        return "has a label's value, but sets no label"
    is_word = each.label.split() == [each.label] and each.label.isprintable()
    if each.action == Measure.Action.LABEL and not (is_word and len(each.label.encode()) <= LONGEST_LABEL):
        return f"needs its label's value: one word of at most {LONGEST_LABEL} bytes, such as !warn"
    if not each.needs_two and (each.outcome == Outcome.BLOCK or each.action == Measure.Action.SUSPEND):
        return "needs two moderators, as does every suspension and whatever counts as a block"
    return ""


def _clash(each: Definition, earlier: list[Definition]) -> str:
    for other in earlier:
        if other.name.casefold() == each.name.casefold():
            return "is named twice"
        if (other.outcome, other.action, other.label) == (each.outcome, each.action, each.label):
            return f"does the same as “{other.name}”"
        outweighs = BREACHES.index(Outcome(other.outcome)) > BREACHES.index(Outcome(each.outcome))
        if outweighs or (other.action == Measure.Action.SUSPEND and each.action != other.action):
            return f"is lighter than “{other.name}”, so it must come before it"
    return ""
