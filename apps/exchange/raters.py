"""How raters appear in a file that must not name them: under pseudonyms, and with only the traits that were chosen."""

import random
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from itertools import chain, count
from typing import TypeVar

from apps.annotation import traits
from apps.audit import services as audit
from apps.audit.models import Event
from apps.core.errors import Refused
from apps.core.wording import joined
from apps.formats.records import Annotation, Retest
from apps.people.models import User
from apps.projects.models import Project

Person = TypeVar("Person", bound=Hashable)
_SHARED = "traits.shared"


def pseudonyms(people: Iterable[Person]) -> Mapping[Person, str]:
    """Random for each file and never stored, so that they cannot be traced to people."""
    shuffled = list(people)
    random.SystemRandom().shuffle(shuffled)
    names = (f"annotator-{number:0{len(str(len(shuffled)))}}" for number in count(1))
    # Someone may give their first answer while the file is being made.
    return defaultdict(lambda: next(names), {person: next(names) for person in shuffled})


def under_pseudonym(annotation: Annotation, name: str) -> Annotation:
    """Only these fields, so that one added to exports later does not go out by accident."""
    return Annotation(
        name,
        annotation.answer,
        prelabel=annotation.prelabel,
        late=annotation.late,
        purpose=annotation.purpose,
        blind=annotation.blind,
        retests=[Retest(each.answer, prelabel=each.prelabel) for each in annotation.retests],
        shown_order=annotation.shown_order,
    )


def check_traits(project: Project, wanted: Sequence[str]) -> None:
    known = traits.names(project) if wanted else []
    if unknown := [name for name in wanted if name not in known]:
        raise Refused(f"The raters have no trait “{unknown[0][:80]}”. They have: {', '.join(known[:30]) or 'none'}.")


def shared_earlier(project: Project) -> list[str]:
    events = Event.objects.filter(project=project, action=_SHARED).order_by("pk")
    return list(dict.fromkeys(chain.from_iterable(data["names"] for data in events.values_list("data", flat=True))))


def shareable(project: Project, people: Collection[int], wanted: Sequence[str]) -> dict[int, traits.Traits]:
    """By user, for those whose traits may go out. `people` are all the raters in the file.

    A rater can be followed from one file to the next by their answers, so the traits that went out before count in
    each combination too.
    """
    if not wanted:
        return {}
    earlier = [name for name in shared_earlier(project) if name not in wanted]
    found = traits.shareable(project, people, [*wanted, *earlier])
    chosen = {person: {name: own[name] for name in wanted if name in own} for person, own in found.items()}
    if missing := [f"“{name}”" for name in wanted if not any(name in own for own in chosen.values())]:
        beside = f", beside {joined(f'“{name}”' for name in earlier)} from an earlier file," if earlier else ""
        raise Refused(
            f"Among the {len(people):,} raters in this file, {joined(missing)}{beside} would leave no two groups of "
            f"{traits.SMALLEST_GROUP} or more, and a smaller group could name someone. Choose fewer traits, or none."
        )
    return chosen


def record_sharing(actor: User, project: Project, names: Sequence[str], raters: int, where: str) -> None:
    audit.record(actor, project, _SHARED, names=list(names), raters=raters, where=where)
