"""Predictions that came in a file. They cannot be made again, so none is overwritten.

Importing a tagger's predictions again moves its earlier ones to `FormerPrediction`. The imports that gave an item
predictions are numbered from 0, and are undone latest first, so an undo takes back those with the highest number.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import partial

from django.db.models import Exists, Max, OuterRef, QuerySet

from apps.core.db.inserting import insert_like
from apps.corpus.models import Item
from apps.formats import records as native
from apps.formats.records import Record
from apps.projects.models import Project
from apps.questions.models import Question
from apps.taggers import showing
from apps.taggers.models import SHARED_COLUMNS, FormerPrediction, Prediction
from apps.taggers.services import move_to_former

Pair = tuple[Item, Record]
NATIVE_COLUMNS = ("tagger", "answer", "score", "number")  # in the order of `native.Prediction`


def drop_stored(known: Sequence[Pair]) -> int:
    """Strip the records of the taggers that bring nothing new. Returns how many stored predictions the rest replace."""
    made_here: dict[int, list[native.Prediction]] = defaultdict(list)
    from_files: dict[int, list[native.Prediction]] = defaultdict(list)
    item_ids = [item.pk for item, record in known if record.prediction]
    for rows in (Prediction.objects.all(), FormerPrediction.objects.filter(replaced_by=None)):
        for item_id, version, *details in rows.filter(item__in=item_ids).values_list(
            "item", "version", *NATIVE_COLUMNS
        ):
            (made_here if version else from_files)[item_id].append(native.Prediction(*details))
    replaced = 0
    for item, record in known:
        given = [each for each in record.predictions if each not in made_here[item.pk]]
        taggers = {(each.tagger, *each.answer) for each in given if each not in from_files[item.pk]}  # with the key
        new = [each for each in given if (each.tagger, *each.answer) in taggers]
        replaced += sum((each.tagger, *each.answer) in taggers for each in from_files[item.pk])
        record.prediction, record.other_predictions = next(iter(new), None), new[1:]
    return replaced


def add(project: Project, pairs: Sequence[Pair]) -> int:
    """Call inside the import's transaction. Another tagger's pre-label stays. Returns how many were added."""
    given = {item.pk: record.predictions for item, record in pairs if record.prediction}
    by_question = {
        question: {pk: own for pk, every in given.items() if (own := [it for it in every if question.key in it.answer])}
        for question in project.question_list
    }
    stored = {q: Prediction.objects.filter(question=q, item__in=own) for q, own in by_question.items() if own}
    for question in stored:
        showing.lock(question)
    numbers = {pk: latest + 1 for pk, latest in _latest_imports(list(given)).items()}
    return sum(_add(question, by_question[question], rows, numbers) for question, rows in stored.items())


def _add(
    question: Question, given: dict[int, list[native.Prediction]], stored: QuerySet[Prediction], numbers: dict[int, int]
) -> int:
    taggers = {pk: [each.tagger[:200] for each in predictions] for pk, predictions in given.items()}
    # Which of an item's new predictions becomes its pre-label: the first, where it has none yet.
    prelabel_at: dict[int, int | None] = dict.fromkeys(given, 0)
    replaced: dict[int, list[int]] = defaultdict(list)
    for pk, item_id, version, tagger, is_prelabel in stored.values_list(
        "pk", "item", "version", "tagger", "is_prelabel"
    ):
        if is_replaced := version is None and tagger in taggers[item_id]:
            replaced[numbers[item_id]].append(pk)
        if is_prelabel:
            prelabel_at[item_id] = taggers[item_id].index(tagger) if is_replaced else None
    for number, ids in replaced.items():
        move_to_former(Prediction.objects.filter(pk__in=ids), replaced_by=number)
    rows = []
    for pk, predictions in given.items():
        positions = Counter[str]()
        for at, (tagger, each) in enumerate(zip(taggers[pk], predictions, strict=True)):
            positions[tagger] += 1
            details = (tagger, each.answer, each.score, each.version)
            rows.append((pk, *details, positions[tagger], numbers.get(pk, 0), at == prelabel_at[pk]))
    columns = ("item", *NATIVE_COLUMNS, "position", "import_number", "is_prelabel")
    insert = partial(insert_like, Prediction(question=question), columns, skip_existing=True)
    if len(insert(rows, returning=["id"])) < len(rows):
        # A job has just given some of the items their first pre-label, which stays.
        insert([(*row[:-1], False) for row in rows])
    return len(rows)


def _latest_imports(item_ids: Collection[int]) -> dict[int, int]:
    """By item, for those that have imported predictions."""
    imported = Prediction.objects.filter(item__in=item_ids, position__gt=0)
    return dict(imported.values_list("item").annotate(Max("import_number")))


def remove(item_ids: Collection[int]) -> None:
    """Take back what the latest import gave each item, and bring back what that replaced."""
    by_import = defaultdict(list)
    for pk, number in _latest_imports(item_ids).items():
        by_import[number].append(pk)
    for number, ids in by_import.items():
        Prediction.objects.filter(item__in=ids, position__gt=0, import_number=number).delete()
        replaced = FormerPrediction.objects.filter(item__in=ids, replaced_by=number)
        # A pre-label that a tagger has made since the import stays.
        prelabel = Prediction.objects.prelabels(OuterRef("question")).filter(item=OuterRef("item"))
        replaced.filter(Exists(prelabel)).update(is_prelabel=False)
        Prediction.objects.bulk_create(Prediction(**row) for row in replaced.values(*SHARED_COLUMNS))
        replaced.delete()
