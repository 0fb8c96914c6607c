"""Which models learned from which agreed posts, so that their errors are counted apart and erasure finds them."""

from collections.abc import Collection

from apps.core.db.expressions import among
from apps.review.marks.queries import Lesson
from apps.review.models import Account, AccountModel, Case, LessonResult
from apps.taggers.models import Version

Model = Version | AccountModel


def of_model(model: Model) -> dict[str, Model]:
    """The field by which a `LessonResult` names this model."""
    return {"version" if isinstance(model, Version) else "account_model": model}


def record(model: Model, learned: Collection[Lesson]) -> None:
    """Call in the transaction that saves the model, under the review project's `Setup.lock`."""
    held = set(Case.objects.filter(among("pk", {each.case_id for each in learned})).values_list("pk", flat=True))
    rows = {(each.case_id, each.digest) for each in learned if each.case_id in held}
    LessonResult.objects.bulk_create(
        [LessonResult(case_id=case, digest=digest, was_learned=True, **of_model(model)) for case, digest in rows],
        batch_size=100,
    )
    if any(each.case_id not in held for each in learned):  # erased during the training
        model.saw_erased = True
        type(model).objects.filter(pk=model.pk).update(saw_erased=True)


def mark_for_erasure(accounts: Collection[Account]) -> None:
    learned = LessonResult.objects.filter(case__account__in=accounts, was_learned=True)
    Version.objects.filter(pk__in=learned.values("version")).update(saw_erased=True)
    AccountModel.objects.filter(pk__in=learned.values("account_model")).update(saw_erased=True)
