"""Moves a model's answers out of people's work, and back. Call inside a service's transaction."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.db.models import Max

from apps.adjudication.models import Ruling, Settlement
from apps.annotation import standing
from apps.annotation.models import Annotation, Retest, Rework
from apps.core.db.expressions import among, without_index
from apps.core.db.inserting import insert_like
from apps.corpus.models import OPEN, Final, Item
from apps.exchange.marking.effects import Effect, effects_on
from apps.exchange.models import MarkedItem, Marking, SetAsideAnnotation, SetAsideRetest
from apps.exchange.undoing.removing import mark_seen_by_staff
from apps.labels.models import Original
from apps.people.models import User
from apps.projects.models import Project
from apps.taggers import showing
from apps.taggers.models import FormerPrediction, Prediction

_SHELVES: dict[Any, Any] = {Annotation: SetAsideAnnotation, Retest: SetAsideRetest}
_OWN_COLUMNS = ("id", "item_id", "answer", "prelabel")


def _columns(row: Any, *but: str) -> dict[str, Any]:
    names = [field.attname for field in row._meta.concrete_fields if field.attname not in ("project_id", *but)]
    return {name: getattr(row, name) for name in names} | {"at": row.at and row.at.isoformat()}


def _fields(columns: dict[str, Any]) -> dict[str, Any]:
    return columns | {"at": columns["at"] and datetime.fromisoformat(columns["at"])}


def set_aside(project: Project, marking: Marking, placeholder: User, item_ids: Sequence[int]) -> Counter[str]:
    own = {"item__in": [item.pk for item in standing.lock(project, item_ids)], "annotator": placeholder}
    current = list(Annotation.objects.filter(**own, is_current=True))  # none, where another run has been first
    effects, counts = effects_on(project, placeholder, standing.lock(project, [each.item_id for each in current]))
    predictions, rework = _add_predictions(project, marking, current), defaultdict(list)
    for pk, item_id in (sent_back := Rework.objects.filter(**own, is_open=True)).values_list("pk", "item"):
        rework[item_id].append(pk)
    sent_back.update(is_open=False)
    MarkedItem.objects.bulk_create(
        _marked(marking, each, predictions[each.before.pk], rework[each.before.pk]) for each in effects
    )
    for model, shelf in _SHELVES.items():
        rows = [
            (row.pk, row.item_id, row.answer, row.prelabel, _columns(row, "annotator_id", *_OWN_COLUMNS))
            for row in model.objects.filter(**own)
        ]
        insert_like(shelf(marking=marking), ("id", "item", "answer", "prelabel", "columns"), rows)
        model.objects.filter(among("pk", [pk for pk, *_ in rows])).delete()
    Final.objects.filter(among("pk", [each.before.pk for each in effects if each.drops_final])).delete()
    reopened = [each.start for each in effects if each.before.state not in OPEN and each.start.state in OPEN]
    standing.refresh(project, [each.start for each in effects], answers_changed=True)
    mark_seen_by_staff(project, reopened := [item for item in reopened if item.state in OPEN])
    standing.refresh(project, reopened)
    project.count_label_change()  # cached figures assume that annotations are only ever added
    return counts


def _marked(marking: Marking, effect: Effect, predictions: list[int], rework: list[int]) -> MarkedItem:
    item, final = effect.before, effect.final if effect.rests_on_it else None
    return MarkedItem(
        marking=marking,
        item=item,
        state=item.state,
        was_gold=item.is_gold,
        was_reopened=item.reopened,
        final=final and final.answer,
        final_columns=final and _columns(final, "item_id", "answer"),
        predictions=predictions,
        closed_rework=rework,
    )


def _add_predictions(project: Project, marking: Marking, annotations: list[Annotation]) -> dict[int, list[int]]:
    """Returns their ids by item. None that is stored is replaced: they follow any that came under the same name."""
    imported = Prediction.objects.filter(among("item", [each.item_id for each in annotations]), position__gt=0)
    ids: dict[int, list[int]] = defaultdict(list)
    for question in project.question_list:
        if not (given := {each.item_id: each for each in annotations if question.key in each.answer}):
            continue
        choice = showing.lock(question)
        namesakes = imported.filter(without_index("question", question.pk), tagger=marking.name)
        taken = dict(namesakes.values_list("item").annotate(Max("position")))
        rows = [(pk, {question.key: each.answer[question.key]}, taken.get(pk, 0) + 1) for pk, each in given.items()]
        template = Prediction(question=question, tagger=marking.name, is_prelabel=False)
        made = dict(insert_like(template, ("item", "answer", "position"), rows, returning=("item", "id")))
        showing.apply(choice, list(made))
        _follow_merges(question.pk, {given[item].pk: pk for item, pk in made.items()}, list(made))
        for item, pk in made.items():
            ids[item].append(pk)
    return ids


def _follow_merges(question_id: int, predictions: dict[int, int], item_ids: list[int]) -> None:
    """So that undoing an earlier merge of labels reaches the prediction, which `predictions` has by its annotation."""
    originals = Original.objects.filter(among("item", item_ids), merge__question=question_id, place="annotation.answer")
    copies = [each for each in originals if each.row in predictions]
    for each in copies:
        each.pk, each.place, each.row, each.stamp = None, "prediction.answer", predictions[each.row], str(None)
    Original.objects.bulk_create(copies)


def bring_back(project: Project, marking: Marking, annotator_id: int, item_ids: Sequence[int]) -> int:
    """Returns how many answers are annotations again."""
    items = {item.pk: item for item in standing.lock(project, item_ids)}
    own = {"marking": marking, "item__in": list(items)}
    marked = list(MarkedItem.objects.filter(**own))
    for model, shelf in _SHELVES.items():
        model.objects.bulk_create(
            model(
                project=project,
                annotator_id=annotator_id,
                **{name: getattr(row, name) for name in _OWN_COLUMNS},
                **_fields(row.columns),
            )
            for row in shelf.objects.filter(**own)
        )
        shelf.objects.filter(**own).delete()
    choices = [showing.lock(question) for question in project.question_list]
    for model in (Prediction, FormerPrediction):  # a later import may have replaced some
        model.objects.filter(among("pk", [pk for each in marked for pk in each.predictions])).delete()
    for choice in choices:
        showing.apply(choice, list(items))
    ruled = set(Ruling.objects.filter(item__in=list(items), at__gte=marking.at).values_list("item", flat=True))
    _restore_items(project, [each for each in marked if each.item_id not in ruled], items)
    MarkedItem.objects.filter(**own).delete()
    standing.refresh(project, list(items.values()), answers_changed=True)
    project.count_label_change()
    return len(marked)


def _restore_items(project: Project, marked: list[MarkedItem], items: dict[int, Item]) -> None:
    """`standing.refresh` then drops whatever the answers that were given meanwhile contradict."""
    stored = Final.objects.filter(among("pk", [each.item_id for each in marked]))
    settled = {final.pk for final in stored if not final.follows_annotations}
    undone = set(Settlement.objects.filter(project=project).exclude(undone_at=None).values_list("number", flat=True))
    finals = []
    for each in (each for each in marked if each.item_id not in settled):
        item = items[each.item_id]
        item.reopened = each.was_reopened
        if item.state in OPEN and not item.in_open_round:
            item.state = each.state
        if each.final is not None and each.final_columns and each.final_columns["settlement"] not in undone:
            finals.append(Final(project=project, item=item, answer=each.final, **_fields(each.final_columns)))
            item.is_gold |= each.was_gold
    Final.objects.filter(among("pk", [final.pk for final in finals])).delete()
    Final.objects.bulk_create(finals)
    rework = [pk for each in marked if each.item_id not in settled for pk in each.closed_rework]
    Rework.objects.filter(among("pk", rework)).update(is_open=True)
