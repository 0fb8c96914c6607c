"""Which models learned from which agreed posts, so that their errors are counted apart and erasure finds them."""

from collections.abc import Collection, Mapping
from typing import Any

from apps.core.db.expressions import among
from apps.review.marks.queries import Lesson
from apps.review.models import Account, AccountModel, Case, LessonResult
from apps.taggers.models import Version

Model = Version | AccountModel


def of_model(model: Model) -> dict[str, Any]:
    """The field by which a `LessonResult` names this model."""
    return {"version" if isinstance(model, Version) else "account_model": model}


def record(model: Model, learned: Collection[Lesson]) -> None:
    """Call in the transaction that saves the model, under the review project's `Setup.lock`."""
    held = _still_held(learned)
    _store(model, {(each.case_id, each.digest): True for each in held}, "was_learned")
    if len(held) < len(learned):  # erased during the training
        model.saw_erased = True
        type(model).objects.filter(pk=model.pk).update(saw_erased=True)


def save_flags(model: Model, flags: Mapping[Lesson, bool]) -> None:
    """Whether the model flags each of these posts. Call under the review project's `Setup.lock`."""
    _store(model, {(each.case_id, each.digest): flags[each] for each in _still_held(flags)}, "is_flagged")


def _still_held(lessons: Collection[Lesson]) -> list[Lesson]:
    cases = set(Case.objects.filter(among("pk", {each.case_id for each in lessons})).values_list("pk", flat=True))
    return [each for each in lessons if each.case_id in cases]


def _store(model: Model, values: Mapping[tuple[int, str], bool], field: str) -> None:
    named = of_model(model)
    LessonResult.objects.bulk_create(
        [
            LessonResult(case_id=case, digest=digest, **named, **{field: value})
            for (case, digest), value in values.items()
        ],
        batch_size=100,
        update_conflicts=True,
        unique_fields=[*named, "case", "digest"],
        update_fields=[field],
    )


def mark_for_erasure(accounts: Collection[Account]) -> None:
    learned = LessonResult.objects.filter(case__account__in=accounts, was_learned=True)
    Version.objects.filter(pk__in=learned.values("version")).update(saw_erased=True)
    AccountModel.objects.filter(pk__in=learned.values("account_model")).update(saw_erased=True)
