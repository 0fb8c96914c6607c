"""How often each model is wrong about the posts on which two moderators agree."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from apps.core.db.expressions import among
from apps.core.intervals import wilson
from apps.core.wording import counted
from apps.corpus.models import Final
from apps.projects.models import Project
from apps.review.marks import queries
from apps.review.marks.learning import Model
from apps.review.marks.queries import Lesson
from apps.review.marks.rhetoric import as_sampled
from apps.review.models import AccountModel, LessonResult, Mark, Setup
from apps.review.models.marks import IN_DEFENCE
from apps.taggers.models import Version
from apps.taggers.queries import versions

KINDS = (*IN_DEFENCE, Mark.Kind.BREACH)
SIDES = {"unseen": "New to it", "learned": "Learned from"}


def account_models(project: Project) -> list[AccountModel]:
    return list(AccountModel.objects.filter(project=project).order_by("-number"))


def classifiers(project: Project) -> list[Version]:
    """Without language models: these posts go into no prompt."""
    if not (rhetoric := Setup.of(project).rhetoric):
        return []
    own = versions(rhetoric.about(rhetoric.preset.kind)).order_by("-number")
    return [version for version in own if not version.is_prompted]


def all_models(project: Project) -> list[Model]:
    return [*account_models(project), *classifiers(project)]


def report(project: Project, models: Sequence[Model] | None = None) -> list[dict[str, Any]]:
    """For each model, newest first, and empty until two people have agreed on a post.

    {"model", "unchecked": posts that it has not been run on, "unseen": errors, "learned": errors}, where errors are
    {kind: {"count", "n", "value", "ci"}} for the kinds that have posts. An error is to flag a marked post, or not to
    flag a ticked one.
    """
    if not (lessons := queries.lessons(project)):
        return []
    models = all_models(project) if models is None else models
    flags, learned = _results(project)
    settled = _settled(project, lessons)
    rows = []
    for model in models:
        key, wrong = _key(model), defaultdict[tuple[bool, str], list[bool]](list)
        for each in lessons:
            if (is_flagged := flags.get((key, each.digest))) is not None:
                was_final = isinstance(model, Version) and each in settled and _is_before(settled[each], model)
                wrong[was_final or (key, each.digest) in learned, each.kind].append(is_flagged != each.is_breach)
        row = {"model": str(model), "unchecked": len(lessons) - sum(map(len, wrong.values()))}
        for name, side in (("unseen", False), ("learned", True)):
            row[name] = {kind.value: _share(wrong[side, kind]) for kind in KINDS if wrong[side, kind]}
        rows.append(row)
    return rows


def report_lines(rows: Sequence[dict[str, Any]]) -> list[str]:
    lines = ["", "Errors on the posts that moderators agree on (marked and flagged, or ticked and missed):"]
    for row in rows:
        for side, title in SIDES.items():
            shares = (
                f"{kind} {of['count']:,} of {of['n']:,} ({of['ci'][0]:.0%} to {of['ci'][1]:.0%})"
                for kind, of in row[side].items()
            )
            lines += [f"  {row['model']}, {title.lower()}: {', '.join(shares)}"] if row[side] else []
        if row["unchecked"]:
            lines.append(f"  {row['model']}: not checked on {counted(row['unchecked'], 'post')}. Run `review check`.")
    return lines if rows else []


def unchecked(project: Project, models: Sequence[Model]) -> list[tuple[Model, list[Lesson]]]:
    lessons, (flags, _) = queries.lessons(project), _results(project)
    lacking = ((model, [each for each in lessons if (_key(model), each.digest) not in flags]) for model in models)
    return [(model, posts) for model, posts in lacking if posts]


_Key = tuple[int | None, int | None]  # a version's id and an account model's, of which one is null


def _key(model: Model) -> _Key:
    return (model.pk, None) if isinstance(model, Version) else (None, model.pk)


def _results(project: Project) -> tuple[dict[tuple[_Key, str], bool], set[tuple[_Key, str]]]:
    """By text and not by post: a model that learned a text knows every copy of it."""
    flags, learned = dict[tuple[_Key, str], bool](), set[tuple[_Key, str]]()
    results = LessonResult.objects.filter(case__project=project)
    for version, model, digest, was_learned, is_flagged in results.values_list(
        "version", "account_model", "digest", "was_learned", "is_flagged"
    ):
        if was_learned:
            learned.add(((version, model), digest))
        if is_flagged is not None:
            flags[(version, model), digest] = is_flagged
    return flags, learned


def _settled(project: Project, lessons: Sequence[Lesson]) -> dict[Lesson, datetime | None]:
    """Those that are also finals of the rhetoric project, and since when. An imported final may have no time."""
    if not (rhetoric := Setup.of(project).rhetoric_id):
        return {}
    texts = as_sampled(lessons)
    is_one = among("item__text", {*texts.values(), *(each.text for each in texts)})
    finals = dict(Final.objects.filter(is_one, item__project=rhetoric).values_list("item__text", "at"))
    return {each: finals[text] for each in texts for text in (texts[each], each.text) if text in finals}


def _is_before(at: datetime | None, version: Version) -> bool:
    return at is None or at <= version.created_at


def _share(wrong: Sequence[bool]) -> dict[str, Any]:
    count, n = sum(wrong), len(wrong)
    return {"count": count, "n": n, "value": count / n, "ci": list(wilson(count / n, n))}
