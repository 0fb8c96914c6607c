import hashlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import islice

from django.db.models import Max, Q, QuerySet

from apps.core.cache import cache
from apps.corpus.models import Item
from apps.jobs.models import ACTIVE, Job
from apps.projects.models import Project
from apps.splits.drawing import DEV, TEST, Entry, Plan, groups_in, text_digest
from apps.splits.models import Holdout, Publication, Removal
from apps.splits.removed import Name, Removed, ids_among
from apps.taggers import catalogue
from apps.taggers.models import Version

_KEYS_PER_QUERY = 900


def stamp(project: Project) -> tuple[int | None, ...]:
    """Moves with every release and training. A draw holds only while it has not."""
    return tuple(
        rows.filter(project=project).aggregate(last=Max("pk"))["last"]
        for rows in (Publication.objects.all(), Holdout.objects.all())
    )


def reads_only_texts(version: Version) -> bool:
    """As an adapter on a frozen model does."""
    return not version.learned_from and catalogue.find(version.project.task, version.tagger).reads_texts


def learned_by(version: Version | None, holdout: Holdout) -> list[str]:
    """With no version, the training is still under way and may learn from all that it has."""
    if version is None or reads_only_texts(version):
        return [*holdout.finals, *holdout.texts]
    return holdout.finals if version.learned_from else []


def _teaching(project: Project, but: Job | None = None) -> Iterator[tuple[Holdout, list[str]]]:
    """Latest first, the trainings that have learned anything or still may. One that failed binds nothing."""
    made = {each.job_id: each for each in Version.objects.filter(project=project).select_related("project")}
    holdouts = Holdout.objects.filter(Q(job__in=made) | Q(job__state__in=ACTIVE), project=project).order_by("-pk")
    for holdout in holdouts.iterator(chunk_size=1):
        if not (but and holdout.job_id == but.pk) and (learned := learned_by(made.get(holdout.job_id), holdout)):
            yield holdout, learned


@dataclass
class History:
    """What earlier releases and trainings have done with the items."""

    removed: Removed = field(default_factory=Removed)
    released: dict[Name, str] = field(default_factory=dict)
    tested: set[Name] = field(default_factory=set)  # in the test split of any release
    # Releases that were drawn independently disagree on these, and the latest decides.
    contested: set[Name] = field(default_factory=set)
    release_plan: Plan | None = None  # the latest one's
    learned: set[Name] = field(default_factory=set)
    drawn: dict[Name, str] = field(default_factory=dict)  # dev or test, by the latest training
    training_plan: Plan | None = None

    @classmethod
    def of(cls, project: Project, but: Job | None = None) -> "History":
        history = cls(Removed.of(project))
        for publication in Publication.objects.filter(project=project).order_by("at", "pk").iterator(chunk_size=1):
            history._add_release(publication)
        for holdout, keys in _teaching(project, but):
            history._add_training(holdout, keys)
        return history

    def _add_release(self, publication: Publication) -> None:
        self.release_plan = Plan(**publication.options)
        for split, keys in publication.splits.items():
            names = list(self.removed.names_in(publication, keys))
            self.tested.update(names if split == TEST else ())
            self.contested.update(name for name in names if self.released.get(name, split) != split)
            self.released.update(dict.fromkeys(names, split))

    def _add_training(self, holdout: Holdout, learned: list[str]) -> None:
        """Latest first."""
        self.learned.update(self.removed.names_in(holdout, learned))
        if self.training_plan is None:
            self.training_plan = Plan(**holdout.options)
            for split, keys in ((DEV, holdout.dev), (TEST, holdout.test)):
                self.drawn.update(dict.fromkeys(self.removed.names_in(holdout, keys), split))

    def is_among(self, entry: Entry, names: Collection[Name]) -> bool:
        return any(name in names for name in self.removed.names_of(entry.key, entry.text))

    def knows(self, item: Item) -> bool:
        names = self.removed.names_of(item.key, text_digest(item.text)) if self.removed else (item.key,)
        return any(name in self.released or name in self.learned or name in self.drawn for name in names)

    def entry(self, project: Project, item: Item, group: str) -> Entry:
        """It takes no part until the caller says so."""
        text = text_digest(item.text)
        key, other = self.removed.names_of(item.key, text)
        return Entry(
            item.key,
            text,
            groups_in(item.meta.get(group)) if group else (),
            is_random=project.has_served_uncertain and project.is_in_random_share(item.key),
            takes_part=False,
            fixed=self.released.get(key) or self.released.get(other, ""),
            drawn=self.drawn.get(key) or self.drawn.get(other, ""),
            is_learned=key in self.learned or other in self.learned,
        )


def by_keys(rows: QuerySet[Item], keys: Collection[str]) -> Iterator[Item]:
    waiting = iter(keys)
    while chunk := list(islice(waiting, _KEYS_PER_QUERY)):
        yield from rows.filter(key__in=chunk)


def _tested(project: Project) -> set[Name]:
    """The test items. Cached, since every batch of finals that is tagged asks."""

    def find() -> set[Name]:
        history = History.of(project)
        return history.tested | {key for key, split in history.drawn.items() if split == TEST} - history.released.keys()

    # A training counts while it runs, and afterwards only if it made a version.
    last = Holdout.objects.filter(project=project).order_by("pk").values_list("job__state", "job__attempt").last()
    made = Version.objects.filter(project=project).count()
    removals = Removal.objects.filter(project=project).count()
    rests_on = ascii((project.pk, project.seed, stamp(project), last, made, removals))
    return cache.get_or_set(f"tested/{hashlib.sha256(rests_on.encode()).hexdigest()}", find) or set()


def tested_keys(project: Project) -> set[str]:
    return ids_among(_tested(project))


def tested_texts(project: Project) -> set[bytes]:
    """The `text_digest` of every text that no tagger may learn from."""
    tested = _tested(project)
    items = by_keys(Item.objects.filter(project=project).only("text"), ids_among(tested))
    return {text_digest(item.text) for item in items} | {name for name in tested if isinstance(name, bytes)}
