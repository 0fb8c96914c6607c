from dataclasses import dataclass
from datetime import datetime
from string import ascii_uppercase

from django.db.models import Exists, Max, OuterRef, Q, QuerySet

from apps.adjudication import disputes
from apps.adjudication.models import Comment, Ruling
from apps.annotation.models import Annotation, Flag, Lease, Purpose, Rework
from apps.core.db.expressions import without_index
from apps.corpus.models import Item
from apps.people.models import User
from apps.projects.models import Project, Role
from apps.projects.services.people import annotators_of

_DECIDED = (Item.State.FINAL, Item.State.DISCARDED)


def _disputes(project: Project) -> QuerySet[Item]:
    return Item.objects.filter(project=project, state=Item.State.DISPUTE)


def _open_flags(project: Project) -> QuerySet[Flag]:
    return Flag.objects.filter(project=project, is_open=True)


def waiting_count(project: Project) -> int:
    flagged = _open_flags(project).exclude(item__state=Item.State.DISPUTE).values("item").distinct()
    return _disputes(project).count() + flagged.count()


def next_waiting(project: Project, after: int = 0) -> int | None:
    """The id of the next disputed or flagged item, starting over after the last."""
    candidates = [
        *_disputes(project).filter(pk__gt=after).order_by("pk").values_list("pk", flat=True)[:1],
        *_open_flags(project).filter(item__gt=after).order_by("item").values_list("item", flat=True)[:1],
    ]
    return min(candidates) if candidates else next_waiting(project) if after else None


def next_disputed_on(project: Project, key: str, after: int) -> int | None:
    """As `next_waiting`, among the disputes about one question."""
    found = next((pk for pk, _ in disputes.with_questions(project, key, after=after)), None)
    return found or (next_disputed_on(project, key, 0) if after else None)


def ruling_since(item: Item, revision: int) -> Ruling | None:
    return Ruling.objects.filter(item=item, revision__gt=revision).select_related("by").order_by("pk").last()


def decisions() -> QuerySet[Ruling]:
    """All rulings but dismissed flags, oldest first, so that an item's last one is the one in force."""
    return Ruling.objects.exclude(outcome=Ruling.Outcome.RETURNED).order_by("pk")


def _letter(position: int) -> str:
    rounds, letter = divmod(position, len(ascii_uppercase))
    return ascii_uppercase[letter] + (str(rounds + 1) if rounds else "")


def lettered_annotations(item: Item) -> dict[str, Annotation]:
    """By letter. Letters hide the annotators' names and are shuffled per item, so that a ruling is about the answer."""
    annotations = Annotation.objects.counted().filter(item=item)
    shuffled = sorted(annotations, key=lambda each: hash((item.pk, each.annotator_id)))
    return {_letter(position): annotation for position, annotation in enumerate(shuffled)}


@dataclass(frozen=True)
class ThreadEntry:
    author: str
    text: str
    at: datetime | None
    is_flag: bool
    is_open_flag: bool
    shown_order: list[str] | None  # of the candidates, at the desk where a flag was written


def thread(item: Item, reader: User) -> list[ThreadEntry]:
    """Flags and comments in order, with the annotators under their letters."""
    flags = list(Flag.objects.filter(item=item).select_related("author"))
    late = Annotation.objects.filter(item=item, is_late=True).values_list("annotator", flat=True)
    names = dict.fromkeys([*late, *(flag.author_id for flag in flags)], "An annotator")
    names |= {each.annotator_id: f"Annotator {letter}" for letter, each in lettered_annotations(item).items()}
    names[reader.pk] = "You"
    rows: list[Flag | Comment] = [*flags, *Comment.objects.filter(item=item).select_related("author").order_by("pk")]
    orders = dict(Lease.objects.filter(item=item).values_list("annotator", "shown_order")) if item.parts else {}
    posts = []
    for row in rows:
        author, is_open_flag = names.get(row.author_id, row.author.username), isinstance(row, Flag) and row.is_open
        order = orders.get(row.author_id) if isinstance(row, Flag) else None
        posts.append(ThreadEntry(author, row.text, row.at, isinstance(row, Flag), is_open_flag, order))
    return sorted(posts, key=lambda post: post.at.timestamp() if post.at else 0)


def has_reachable_annotator(project: Project, item: Item) -> bool:
    """Whether any annotator would find a comment on the item. Those only named in an imported file have no login."""
    answered = Annotation.objects.filter(item=item).exclude(purpose=Purpose.GOLD).values("annotator")
    flagged = Flag.objects.filter(item=item).values("author")
    return annotators_of(project).filter(Q(pk__in=answered) | Q(pk__in=flagged)).exists()


def _commented(project: Project) -> QuerySet[Item]:
    return Item.objects.filter(without_index("project", project.pk), pk__in=Comment.objects.values("item"))


def discussions(user: User, project: Project) -> QuerySet[Item]:
    """Items that the person annotated or flagged and that have comments, those that await a reply first.

    An item `awaits_reply` while it is undecided and its last comment is someone else's.
    """
    # An earlier discussion of an item would give away that it was served as gold.
    answered = Annotation.objects.filter(item=OuterRef("pk"), annotator=user).exclude(purpose=Purpose.GOLD)
    mine = Exists(answered) | Exists(Flag.objects.filter(item=OuterRef("pk"), author=user))
    latest = Comment.objects.filter(item=OuterRef("pk")).values("item").annotate(latest=Max("pk")).values("latest")
    last_word = Comment.objects.filter(pk=OuterRef("latest_comment"), author=user)
    awaits_reply = Q(~Q(state__in=_DECIDED), ~Exists(last_word))
    items = _commented(project).filter(mine).annotate(latest_comment=latest).annotate(awaits_reply=awaits_reply)
    return items.order_by("-awaits_reply", "-latest_comment")


def awaiting_reply(user: User, project: Project) -> int:
    if not _commented(project).exclude(state__in=_DECIDED).exists():
        return 0
    return discussions(user, project).filter(Q(awaits_reply=True)).count()


def may_discuss(user: User, roles: set[str], item: Item) -> bool:
    if roles & {Role.ADJUDICATOR, Role.MANAGER}:
        return True
    is_from_a_round = bool(item.round) and not item.in_open_round
    return Role.ANNOTATOR in roles and (is_from_a_round or discussions(user, item.project).filter(pk=item.pk).exists())


@dataclass(frozen=True)
class SendBackOption:
    letter: str
    annotation: Annotation
    rework: Rework | None  # the latest


def send_back_options(project: Project, item: Item) -> list[SendBackOption]:
    """The answers by people who could be asked to look again."""
    annotators = set(annotators_of(project).values_list("pk", flat=True))
    reworks = {each.annotator_id: each for each in Rework.objects.filter(item=item).order_by("pk")}
    return [
        SendBackOption(letter, annotation, reworks.get(annotation.annotator_id))
        for letter, annotation in lettered_annotations(item).items()
        if annotation.annotator_id in annotators
    ]
