from django.db import transaction

from apps.audit import services as audit
from apps.core.errors import check_remark
from apps.people.models import User
from apps.projects.models import Project, Role
from apps.review.access import require_review
from apps.review.cases.queries import rules
from apps.review.engaging.rewording import note_rewordings
from apps.review.models import Rule


@transaction.atomic
def set_rules(*, actor: User, project: Project, texts: list[str]) -> None:
    """A rule that is left out is retired, not deleted: decisions keep the wording that they were made under."""
    require_review(actor, project, Role.MANAGER)
    check_remark("".join(texts), if_empty="Write at least one rule.")
    Project.objects.select_for_update(no_key=True).values_list("pk").get(pk=project.pk)
    known = {rule.text: rule for rule in Rule.objects.filter(project=project)}
    before, after = list(rules(project)), []
    Rule.objects.filter(project=project).update(is_retired=True)
    for position, text in enumerate(dict.fromkeys(text.strip() for text in texts if text.strip())):
        rule = known.get(text) or Rule(project=project, text=text)
        rule.position, rule.is_retired = position, False
        rule.save()
        after.append(rule)
    note_rewordings(before, after)
    audit.record(actor, project, "rules.changed", rules=[rule.pk for rule in after])


@transaction.atomic
def add_rules(*, actor: User, project: Project, texts: list[str]) -> int:
    """After the present ones, leaving out any that one of those says already. Return how many were added."""
    require_review(actor, project, Role.MANAGER)
    Project.objects.select_for_update(no_key=True).values_list("pk").get(pk=project.pk)
    ours = [rule.text for rule in rules(project)]
    known = set(map(gist, ours))
    if new := [text for words, text in {gist(text): text for text in texts}.items() if words not in known]:
        set_rules(actor=actor, project=project, texts=[*ours, *new])
    return len(new)


def gist(text: str) -> str:
    """Two rules match if they differ only in case, spacing or the mark that ends them."""
    return " ".join(text.casefold().replace("’", "'").split()).rstrip(".!。")
