"""A program's predictions for items that the project has, stored at once and with no file."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from django.db import transaction

from apps.audit import services as audit
from apps.core.db.expressions import without_index
from apps.core.errors import Refused
from apps.corpus.models import Item
from apps.exchange.importing.cleaning import Cleaner
from apps.exchange.importing.losses import Losses
from apps.exchange.importing.options import ImportOptions
from apps.formats import native
from apps.formats.records import Record
from apps.formats.shapes import nested_shapes
from apps.formats.values import RowError
from apps.people.models import User
from apps.projects.access import require
from apps.projects.models import Project, Role
from apps.taggers import imported, showing

_MOST_FAULTS = 10


class Stored(NamedTuple):
    """Predictions are counted a question at a time."""

    added: int
    replaced: int
    unchanged: int


def put_predictions(
    *, actor: User, project: Project, tagger: str, predictions: Sequence[Mapping[str, Any]], version: int | None = None
) -> Stored:
    """All or none. Each is shaped as in the native file, and names its item by "item" (its number) or "key"."""
    require(actor, project, Role.MANAGER)
    project.require_question()
    with transaction.atomic():
        keyed = Item.objects.filter(project=project, key__in=[each["key"] for each in predictions if "key" in each])
        ids = [*keyed.values_list("pk", flat=True), *(each["item"] for each in predictions if "item" in each)]
        named = Item.objects.filter(without_index("project", project.pk), pk__in=ids)
        # Locked before the labels are read, so that a rename either has happened or will find these.
        items = list(named.select_for_update(no_key=True).order_by("pk"))
        project.forget_labels()
        pairs = _checked(project, items, [{**each, "tagger": tagger, "version": version} for each in predictions])
        given = sum(len(record.predictions) for _, record in pairs)
        replaced = imported.drop_stored(pairs)
        if written := imported.add(project, pairs):
            audit.record(actor, project, "predictions.put", tagger=tagger, predictions=written)
    if written:
        showing.changed(actor, project)
    return Stored(max(0, written - replaced), min(written, replaced), given - written)


def _checked(project: Project, items: list[Item], predictions: list[dict[str, Any]]) -> list[imported.Pair]:
    options = ImportOptions(question=project.focus.key if project.focus else None)
    notes, shapes = Counter[str](), nested_shapes(options.for_reader(project))
    cleaner = Cleaner(project, options, notes, Losses())
    for labels in cleaner.labels.values():
        labels.may_grow = False  # nobody reads a report here, so a model's typo would become a label unseen
    by_name = {name: item for item in items for name in (("item", item.pk), ("key", item.key))}
    pairs: dict[int, imported.Pair] = {}
    faults = []
    for place, given in enumerate(predictions):
        names = [(field, given.pop(field)) for field in ("item", "key") if field in given]
        try:
            if len(found := {by_name.get(name) for name in names}) != 1:
                raise Refused("Name one item, by “item” or by “key”.")
            if (item := found.pop()) is None:
                raise Refused(f"The project has no such {names[0][0]}: “{str(names[0][1])[:80]}”.")
            if item.pk in pairs:
                raise Refused(f"The item “{item.key}” is in the list twice.")
            record = Record(item.text, item.key, parts=item.parts)
            record.prediction = native.to_prediction(given, item.text, notes, shapes)
            if cause := cleaner.clean(record):
                raise Refused(cause)
            if not any(each.answer for each in record.predictions):
                raise Refused(f"It has no answer to “{project.focus.key}”." if project.focus else "It has no answer.")
            pairs[item.pk] = item, record
        except (Refused, RowError) as error:
            faults.append(f"predictions.{place}: {str(error).removesuffix('.')}.")
            if len(faults) == _MOST_FAULTS:
                break
    if faults:
        raise Refused(f"Nothing was stored. {' '.join(faults)}")
    return list(pairs.values())
