import hashlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice

from django.core.cache import cache
from django.db.models import Max, Q, QuerySet

from apps.corpus.models import Item
from apps.jobs.models import ACTIVE, Job
from apps.projects.models import Project
from apps.splits.drawing import DEV, TEST, Entry, Plan, groups_in, text_digest
from apps.splits.models import Holdout, Publication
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


@dataclass(frozen=True)
class History:
    """What earlier releases and trainings have done with the items, by their ids."""

    released: dict[str, str]
    tested: set[str]  # in the test split of any release
    contested: set[str]  # releases that were drawn independently disagree on them, and the latest decides
    release_plan: Plan | None  # the latest one's
    learned: set[str]
    drawn: dict[str, str]  # dev or test, by the latest training
    training_plan: Plan | None

    @classmethod
    def of(cls, project: Project, but: Job | None = None) -> "History":
        released, tested, contested, release_plan = dict[str, str](), set[str](), set[str](), None
        for publication in Publication.objects.filter(project=project).order_by("at", "pk").iterator(chunk_size=1):
            release_plan = Plan(**publication.options)
            tested.update(publication.splits.get(TEST, ()))
            for split, keys in publication.splits.items():
                contested.update(key for key in keys if released.get(key, split) != split)
                released.update(dict.fromkeys(keys, split))
        learned, drawn, training_plan = set[str](), dict[str, str](), None
        for holdout, keys in _teaching(project, but):
            learned.update(keys)
            if training_plan is None:
                training_plan = Plan(**holdout.options)
                drawn = dict.fromkeys(holdout.dev, DEV) | dict.fromkeys(holdout.test, TEST)
        return cls(released, tested, contested, release_plan, learned, drawn, training_plan)

    def knows(self, key: str) -> bool:
        return key in self.released or key in self.learned or key in self.drawn

    def entry(self, project: Project, item: Item, group: str) -> Entry:
        """It takes no part until the caller says so."""
        return Entry(
            item.key,
            text_digest(item.text),
            groups_in(item.meta.get(group)) if group else (),
            is_random=project.serves_uncertain and project.is_in_random_share(item.key),
            takes_part=False,
            fixed=self.released.get(item.key, ""),
            drawn=self.drawn.get(item.key, ""),
            is_learned=item.key in self.learned,
        )


def by_keys(rows: QuerySet[Item], keys: Collection[str]) -> Iterator[Item]:
    waiting = iter(keys)
    while chunk := list(islice(waiting, _KEYS_PER_QUERY)):
        yield from rows.filter(key__in=chunk)


def tested_keys(project: Project) -> set[str]:
    """The ids of the test items. Cached, since every batch of finals that is tagged asks."""

    def find() -> set[str]:
        history = History.of(project)
        return history.tested | {key for key, split in history.drawn.items() if split == TEST} - history.released.keys()

    # A training counts while it runs, and afterwards only if it made a version.
    last = Holdout.objects.filter(project=project).order_by("pk").values_list("job__state", "job__attempt").last()
    made = Version.objects.filter(project=project).count()
    rests_on = ascii((project.pk, project.seed, stamp(project), last, made))
    return cache.get_or_set(f"tested/{hashlib.sha256(rests_on.encode()).hexdigest()}", find) or set()


def tested_texts(project: Project) -> set[bytes]:
    """The `text_digest` of every text that no tagger may learn from."""
    items = by_keys(Item.objects.filter(project=project).only("text"), tested_keys(project))
    return {text_digest(item.text) for item in items}
