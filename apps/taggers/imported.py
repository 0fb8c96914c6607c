"""Predictions that came from outside, in a file or through the API. Call these inside a service's transaction.

A tagger's newer predictions replace its older ones. Those that an import replaces wait in `FormerPrediction`, so that
undoing it brings them back. Only the latest few wait, since a model may be imported round after round.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from django.db.models import Exists, OuterRef

from apps.archiving.scrubbing import ERASED
from apps.core.db.expressions import among, without_index
from apps.core.db.inserting import insert_like
from apps.corpus.models import Item
from apps.formats import records as native
from apps.formats.records import Record
from apps.projects.models import Project
from apps.taggers import showing
from apps.taggers.models import SHARED_COLUMNS, FormerPrediction, Prediction, PrelabelChoice
from apps.taggers.services import move_to_former

Pair = tuple[Item, Record]
Given = dict[int, list[native.Prediction]]  # by item id
# In the order of `native.Prediction`.
NATIVE_COLUMNS = ("tagger", "answer", "score", "number", "probabilities", "rationale")
ROUNDS_KEPT = 3  # of a tagger's replaced predictions on an item


def drop_stored(known: Sequence[Pair]) -> int:
    """Strip the records of the taggers that bring nothing new. Returns how many stored predictions the rest replace."""
    made_here: Given = defaultdict(list)
    from_files: Given = defaultdict(list)
    of_items = among("item", [item.pk for item, record in known if record.prediction])
    for rows in (Prediction.objects.all(), FormerPrediction.objects.filter(replaced_by=None)):
        for item_id, version, *details in rows.filter(of_items).values_list("item", "version", *NATIVE_COLUMNS):
            (made_here if version else from_files)[item_id].append(native.Prediction(*details))
    replaced = 0
    for item, record in known:
        for each in record.predictions if item.text == ERASED else ():
            each.rationale = None  # or it could bring back what was erased
        given = [each for each in record.predictions if each not in made_here[item.pk]]
        taggers = {(each.tagger, *each.answer) for each in given if each not in from_files[item.pk]}  # with the key
        new = [each for each in given if (each.tagger, *each.answer) in taggers]
        replaced += sum((each.tagger, *each.answer) in taggers for each in from_files[item.pk])
        record.prediction, record.other_predictions = next(iter(new), None), new[1:]
    return replaced


def add(project: Project, pairs: Sequence[Pair], import_number: int = 0) -> int:
    """Returns how many were added. Without the number of an import's job, what they replace is gone for good."""
    given = {item.pk: record.predictions for item, record in pairs if record.prediction}
    added = 0
    for question in project.question_list if given else ():
        answering = {
            pk: own for pk, every in given.items() if (own := [it for it in every if question.key in it.answer])
        }
        added += _add(showing.lock(question), answering, import_number) if answering else 0
    return added


def _add(choice: PrelabelChoice, given: Given, import_number: int) -> int:
    taggers = {pk: [each.tagger[:200] for each in predictions] for pk, predictions in given.items()}
    replaced: list[int] = []
    shown: dict[int, str | None] = {}  # by item: the tagger whose pre-label is replaced, or None where it stays
    stored = Prediction.objects.filter(among("item", given), without_index("question", choice.pk))
    for pk, item, version, tagger, is_prelabel in stored.values_list("pk", "item", "version", "tagger", "is_prelabel"):
        if is_replaced := version is None and tagger in taggers[item]:
            replaced.append(pk)
        if is_prelabel:
            shown[item] = tagger if is_replaced else None
    if import_number:
        move_to_former(Prediction.objects.filter(among("pk", replaced)), replaced_by=import_number)
    else:
        Prediction.objects.filter(among("pk", replaced)).delete()
    if replaced:
        _forget_older(choice.pk, taggers, keep=ROUNDS_KEPT if import_number else 0)
    rows = []
    for item, predictions in given.items():
        positions, is_free = Counter[str](), shown.get(item, "") is not None
        for tagger, each in zip(taggers[item], predictions, strict=True):
            positions[tagger] += 1
            is_due = not choice.is_automatic or shown.get(item, tagger) == tagger
            is_shown = is_free and is_due and choice.allows(tagger, 0, positions[tagger], each.version)
            is_free = is_free and not is_shown
            details = (tagger, each.answer, each.score, each.version, each.probabilities, each.rationale)
            rows.append((item, *details, positions[tagger], is_shown))
    template = Prediction(question_id=choice.pk, import_number=import_number)
    insert_like(template, ("item", *NATIVE_COLUMNS, "position", "is_prelabel"), rows)
    return len(rows)


def _forget_older(question_id: int, taggers: dict[int, list[str]], *, keep: int) -> None:
    waiting = FormerPrediction.objects.filter(
        among("item", taggers), without_index("question", question_id), replaced_by__isnull=False
    )
    rounds, old = defaultdict[tuple[int, str], set[int | None]](set), []
    for pk, item, tagger, number in waiting.order_by("-pk").values_list("pk", "item", "tagger", "replaced_by"):
        rounds[item, tagger].add(number)
        if tagger in taggers[item] and len(rounds[item, tagger]) > keep:
            old.append(pk)
    FormerPrediction.objects.filter(among("pk", old)).delete()


def remove(project: Project, item_ids: Collection[int], import_number: int) -> None:
    """Take back what an import gave the items, and bring back what it replaced."""
    if not item_ids:
        return
    choices, of_items = [showing.lock(question) for question in project.question_list], among("item", item_ids)
    Prediction.objects.filter(of_items, position__gt=0, import_number=import_number).delete()
    replaced = FormerPrediction.objects.filter(of_items, replaced_by=import_number)
    beside = Prediction.objects.filter(item=OuterRef("item"), question=OuterRef("question"))
    # A pre-label that a tagger has made since the import stays, and so does a newer prediction under the same name.
    replaced.filter(Exists(beside.filter(is_prelabel=True))).update(is_prelabel=False)
    back = replaced.exclude(Exists(beside.filter(tagger=OuterRef("tagger"), position__gt=0)))
    Prediction.objects.bulk_create([Prediction(**row) for row in back.values(*SHARED_COLUMNS)])
    replaced.delete()
    for choice in choices:
        showing.apply(choice, item_ids)
