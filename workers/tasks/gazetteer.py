from collections.abc import Sequence
from functools import partial
from itertools import islice
from typing import Any

from django.db.models import Q

from apps.core.wording import counted
from apps.corpus.models import Item
from apps.formats.gazetteer import EntryRow
from apps.gazetteer import inbox, lookup
from apps.gazetteer.services import changes, files, tagging
from apps.jobs import uploads
from apps.jobs.running import Outcome, Run
from apps.taggers import queries
from apps.taggers.models import Prediction, Version
from workers.tasks import predicting

Row = dict[str, Any]

# Someone is waiting, so the model's work is bounded and its first results are shown early.
_ITEMS_FOUND = 2000
_ITEMS_AT_FIRST = 2
_ITEMS_AT_ONCE = 8
_PREVIEWED = 64
_RETAGGED_HERE = 128


def import_entries(run: Run) -> Outcome:
    job = run.job
    options = {name: job.arguments.get(name) for name in ("name", "encoding", "sheet", "skip_bad")}
    outcome = uploads.consume(
        run,
        lambda path: files.import_file(
            actor=job.actor, project=job.project, path=path, progress=run.progress, **options
        ),
    )
    if job.arguments["then_retag"] and queries.active_trained(job.project):
        tagging.start_check(actor=job.actor, project=job.project)
    return outcome


def _row(key: str, item: Item, before: Prediction | None, after: Prediction) -> Row:
    return {
        "item": item.pk,
        "text": None if item.pk else item.text,
        "before": before.answer[key] if before else None,
        "after": after.answer[key],
        "matches": after.matches,
    }


def _pasted(run: Run) -> list[Item]:
    return [Item(text=sentence)] if (sentence := run.job.arguments["sentence"]) else []


def try_sentence(run: Run) -> Outcome:
    version, items = predicting.active_version(run), _pasted(run)
    predicting.loaded(version.key)
    made = zip(items, predicting.current(version, items)[0], strict=True)
    rows = [_row(version.question.key, item, None, after) for item, after in made]
    run.confirm(result={"keys": [], "rows": rows})
    return Outcome("")


def _affected(run: Run, keys: Sequence[str]) -> list[Item]:
    """The items that hold the names: first those that were on screen, then those that people have answered."""
    items = list(islice(lookup.items_holding(run.job.project, keys), _ITEMS_FOUND))
    judged = inbox.human_answers(run.job.project, [item.pk for item in items], blind=False)
    first = set(run.job.arguments["first"])
    # Finals come before the rest, since someone who also labels is shown nothing else.
    return sorted(items, key=lambda item: (item.pk not in first, item.state != Item.State.FINAL, item.pk not in judged))


def _report(run: Run, keys: Sequence[str], rows: list[Row], found: int, **more: int) -> None:
    run.confirm(result={"keys": keys, "rows": rows, "found": found, "or_more": found == _ITEMS_FOUND, **more})


def _batches(items: list[Item]) -> list[list[Item]]:
    starts = range(_ITEMS_AT_FIRST, len(items), _ITEMS_AT_ONCE)
    return [items[:_ITEMS_AT_FIRST], *(items[start : start + _ITEMS_AT_ONCE] for start in starts)]


def preview(run: Run) -> Outcome:
    version, arguments = predicting.active_version(run), run.job.arguments
    edit = changes.edit_of(run.job.project, EntryRow(**arguments["row"]), arguments["replaces"])
    keys = [entry.key for entry in edit]
    items = _affected(run, keys)
    rows: list[Row] = []
    for batch in _batches(_pasted(run) + items[:_PREVIEWED]):
        after = predicting.predict(version, batch, lookup.matches(version, batch, edit))
        rows += map(partial(_row, version.question.key), batch, predicting.current(version, batch)[0], after)
        _report(run, keys, rows, len(items))
    return Outcome("")


def retag(run: Run) -> Outcome:
    version, keys = predicting.active_version(run), run.job.arguments["keys"]
    items = _affected(run, keys)
    rows: list[Row] = []
    for batch in _batches(_pasted(run) + items[:_RETAGGED_HERE]):
        rows += _retagged(run, version, batch)
        _report(run, keys, rows, len(items))
    if len(items) > _RETAGGED_HERE:
        rest = tagging.hand_over_retagging(actor=run.job.actor, project=run.job.project, keys=keys)
        _report(run, keys, rows, len(items), rest=rest.pk)
    return Outcome("")


def _retagged(run: Run, version: Version, items: list[Item]) -> list[Row]:
    saved = [item for item in items if item.pk]
    # The tagger's own answer, or where it has none the pre-label.
    stored = Prediction.objects.filter(Q(line=version.line) | Q(is_prelabel=True), question=version.question)
    rows = sorted(stored.filter(item__in=saved), key=lambda each: each.line == version.line)
    before = {each.item_id: each for each in rows}
    predicting.update(run, version, saved)
    after = predicting.current(version, items)[0]
    key = version.question.key
    return [_row(key, item, before.get(item.pk), made) for item, made in zip(items, after, strict=True)]


def retag_rest(run: Run) -> Outcome:
    version, seen = predicting.active_version(run), 0
    items = lookup.items_holding(run.job.project, run.job.arguments["keys"])
    while batch := list(islice(items, predicting.ITEMS_PER_BATCH)):
        run.progress(seen, 0, "Re-tagging")
        predicting.update(run, version, batch)
        seen += len(batch)
    return Outcome(f"The name is up to date in {counted(seen, 'item')}.")
