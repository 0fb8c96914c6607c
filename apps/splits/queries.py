import hashlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import islice

from django.db.models import Max, Q, QuerySet

from apps.core.cache import cache
from apps.corpus.models import Item
from apps.jobs.models import ACTIVE, Job
from apps.projects.models import Project
from apps.splits.assignment import DEV, TEST, SplitItem, SplitOptions, groups_in, text_digest
from apps.splits.models import Holdout, Publication, Removal
from apps.splits.removed import Reference, RemovedItems, ids_among
from apps.taggers import catalogue
from apps.taggers.models import Version

_KEYS_PER_QUERY = 900


def latest_ids(project: Project) -> tuple[int | None, ...]:
    """The ids of the latest release and training. Splits that were assigned before these changed are stale."""
    return tuple(
        rows.filter(project=project).aggregate(last=Max("pk"))["last"]
        for rows in (Publication.objects.all(), Holdout.objects.all())
    )


def reads_only_texts(version: Version) -> bool:
    """Whether it learns from texts but not from labels, as an adapter on a frozen model does."""
    return not version.learned_from and catalogue.named(version.tagger).reads_texts


def learned_by(version: Version | None, holdout: Holdout) -> list[str]:
    """With no version, the training is still under way and may learn from all that it has."""
    if version is None or reads_only_texts(version):
        return [*holdout.finals, *holdout.texts]
    return holdout.finals if version.learned_from else []


def _trainings(project: Project, but: Job | None = None) -> Iterator[tuple[Holdout, list[str]]]:
    """Each training that has learned or still may, latest first, with its items' ids. Failed ones do not count."""
    made = {each.job_id: each for each in Version.objects.filter(project=project).select_related("project")}
    holdouts = Holdout.objects.filter(Q(job__in=made) | Q(job__state__in=ACTIVE), project=project).order_by("-pk")
    for holdout in holdouts.iterator(chunk_size=1):
        if not (but and holdout.job_id == but.pk) and (learned := learned_by(made.get(holdout.job_id), holdout)):
            yield holdout, learned


@dataclass
class SplitHistory:
    """What earlier releases and trainings have done with the items."""

    removed: RemovedItems = field(default_factory=RemovedItems)
    released: dict[Reference, str] = field(default_factory=dict)
    tested: set[Reference] = field(default_factory=set)  # in the test split of any release
    # Releases that were drawn independently disagree on these, and the latest decides.
    contested: set[Reference] = field(default_factory=set)
    release_plan: SplitOptions | None = None  # the latest one's
    learned: set[Reference] = field(default_factory=set)
    training_split: dict[Reference, str] = field(default_factory=dict)  # dev or test, by the latest training
    training_plan: SplitOptions | None = None

    @classmethod
    def of(cls, project: Project, but: Job | None = None) -> "SplitHistory":
        history = cls(RemovedItems.of(project))
        for publication in Publication.objects.filter(project=project).order_by("at", "pk").iterator(chunk_size=1):
            history._add_release(publication)
        for holdout, keys in _trainings(project, but):
            history._add_training(holdout, keys)
        return history

    def _add_release(self, publication: Publication) -> None:
        self.release_plan = SplitOptions(**publication.options)
        for split, keys in publication.splits.items():
            names = list(self.removed.references_in(publication, keys))
            self.tested.update(names if split == TEST else ())
            self.contested.update(name for name in names if self.released.get(name, split) != split)
            self.released.update(dict.fromkeys(names, split))

    def _add_training(self, holdout: Holdout, learned: list[str]) -> None:
        """Call with the latest training first."""
        self.learned.update(self.removed.references_in(holdout, learned))
        if self.training_plan is None and holdout.options:  # a prompt has none, since it draws no splits
            self.training_plan = SplitOptions(**holdout.options)
            for split, keys in ((DEV, holdout.dev), (TEST, holdout.test)):
                self.training_split.update(dict.fromkeys(self.removed.references_in(holdout, keys), split))

    def is_among(self, entry: SplitItem, names: Collection[Reference]) -> bool:
        return any(name in names for name in self.removed.references_of(entry.key, entry.text))

    def knows(self, item: Item) -> bool:
        names = self.removed.references_of(item.key, text_digest(item.text)) if self.removed else (item.key,)
        return any(name in self.released or name in self.learned or name in self.training_split for name in names)

    def entry(self, project: Project, item: Item, group: str) -> SplitItem:
        """The caller sets `is_included` and the labels."""
        text = text_digest(item.text)
        key, other = self.removed.references_of(item.key, text)
        return SplitItem(
            item.key,
            text,
            groups_in(item.meta.get(group)) if group else (),
            is_random=project.has_served_uncertain and project.is_in_random_share(item.key),
            is_included=False,
            fixed=self.released.get(key) or self.released.get(other, ""),
            training_split=self.training_split.get(key) or self.training_split.get(other, ""),
            is_learned=key in self.learned or other in self.learned,
        )


def by_keys(rows: QuerySet[Item], keys: Collection[str]) -> Iterator[Item]:
    waiting = iter(keys)
    while chunk := list(islice(waiting, _KEYS_PER_QUERY)):
        yield from rows.filter(key__in=chunk)


def _tested(project: Project) -> set[Reference]:
    """The test items. Cached, since every batch of finals that is tagged asks."""

    def find() -> set[Reference]:
        history = SplitHistory.of(project)
        return (
            history.tested
            | {key for key, split in history.training_split.items() if split == TEST} - history.released.keys()
        )

    # A training counts while it runs, and afterwards only if it made a version.
    last = Holdout.objects.filter(project=project).order_by("pk").values_list("job__state", "job__attempt").last()
    made = Version.objects.filter(project=project).count()
    removals = Removal.objects.filter(project=project).count()
    depends_on = ascii((project.pk, project.seed, latest_ids(project), last, made, removals))
    return cache.get_or_set(f"tested/{hashlib.sha256(depends_on.encode()).hexdigest()}", find) or set()


def tested_keys(project: Project) -> set[str]:
    return ids_among(_tested(project))


def tested_texts(project: Project) -> set[bytes]:
    """The `text_digest` of every text that no tagger may learn from."""
    tested = _tested(project)
    items = by_keys(Item.objects.filter(project=project).only("text"), ids_among(tested))
    return {text_digest(item.text) for item in items} | {name for name in tested if isinstance(name, bytes)}
