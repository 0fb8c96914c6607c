"""Recognising a Prodigy file, and gathering the rows of each text into one item."""

import json
import pickle
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import groupby, islice
from operator import itemgetter

from apps.formats import documents, objects, values
from apps.formats.format import Match, column_options
from apps.formats.objects import JsonRow
from apps.formats.prodigy.tasks import VERDICTS, Judgment, ProdigyTask, asks_for_verdicts, fitted, read_task
from apps.formats.records import Annotation, BadRow, Final, FormatError, ReadOptions, Record, tally
from apps.formats.source import Source

_MARKS = ("_input_hash", "_task_hash", "_view_id")
_NATIVE = ("annotations", "final", "prediction", "adjudication", "comments", "calibration_round", "annotator", "labels")
_SCHEMA = "CREATE TABLE item (key TEXT PRIMARY KEY); CREATE TABLE task (item INTEGER, task BLOB);"


def match(source: Source, options: ReadOptions) -> Match:
    rows = documents.first_objects(source)
    if _names_other_answers(options) or any(row.get(key) for row in rows for key in _NATIVE):
        return Match.NO
    is_marked = any(key in row for row in rows for key in _MARKS)
    verdicts = [row["answer"] for row in rows if row.get("answer") is not None]
    is_answered = all(each in VERDICTS for each in verdicts) and any(map(_answers_a_question, rows))
    is_spacy = any(map(_has_categories, rows)) and not any("label" in row or row.get("spans") for row in rows)
    return Match.CERTAIN if is_marked or is_answered or is_spacy else Match.NO


def read(source: Source, options: ReadOptions, notes: Counter[str]) -> Iterator[Record | BadRow]:
    if _names_other_answers(options):
        raise FormatError(
            "Prodigy has its own places for answers. Leave out --label-column and --annotator-columns, "
            "or give --format jsonl."
        )
    objects.require_keys(source, column_options(options))
    tasks = objects.read_each(objects.entries(source, notes), partial(read_task, options=options, notes=notes))
    # A text's rows may be far apart, so they are grouped on disk. The file is private, so pickle is safe.
    with closing(sqlite3.connect("", check_same_thread=False)) as database:
        database.executescript(_SCHEMA)
        for task in islice(tasks, options.most_rows):
            if isinstance(task, BadRow):
                yield task
            elif task.is_whole_item:
                yield item_of([task], options, notes)
            else:
                _store(task, database)
        for _, rows in groupby(database.execute("SELECT item, task FROM task ORDER BY item, rowid"), itemgetter(0)):
            yield item_of([pickle.loads(task) for _, task in rows], options, notes)


def _names_other_answers(options: ReadOptions) -> bool:
    return bool(options.annotator_columns or (options.label_column and not asks_for_verdicts(options)))


def _answers_a_question(row: JsonRow) -> bool:
    keys = ("spans", "accept", "label", "tokens", "_annotator_id", "_session_id")
    return row.get("answer") in VERDICTS and any(key in row for key in keys)


def _has_categories(row: JsonRow) -> bool:
    cats = row.get("cats")
    return bool(cats) and isinstance(cats, dict) and all(isinstance(each, int | float) for each in cats.values())


def _store(task: ProdigyTask, database: sqlite3.Connection) -> None:
    record = task.record
    # The id depends only on the content, so that a second person's file adds to the same items.
    content = values.digest(record.text, record.mention, task.question)
    record.id = content if record.id is None else f"{record.id}:{content}" if task.question else record.id
    key = [content + record.id]
    database.execute("INSERT OR IGNORE INTO item VALUES (?)", key)
    database.execute("INSERT INTO task SELECT rowid, ? FROM item WHERE key = ?", [pickle.dumps(task), *key])


def item_of(tasks: list[ProdigyTask], options: ReadOptions, notes: Counter[str]) -> Record:
    record = tasks[0].record
    for later in (task.record for task in tasks[1:]):
        notes["rows joined to an earlier row of the same item"] += 1
        differing = sum(record.meta.get(key, value) != value for key, value in later.meta.items())
        tally(notes, "metadata values not kept, differing from an earlier row's", differing)
        if record.prediction and later.prediction not in (None, record.prediction):
            notes["further predictions not kept"] += 1
        record.meta = later.meta | record.meta
        record.prediction = record.prediction or later.prediction
    by_person: dict[str | None, list[Judgment]] = {}
    for task in tasks:
        for judgment in task.judgments:
            by_person.setdefault(judgment.by, []).append(judgment)
    for person, judgments in by_person.items():
        last = _one_answer(judgments, options, notes)
        if person is None:
            record.final = Final(last.answer)
        else:
            record.annotations.append(Annotation(person, last.answer, at=last.at))
    return record


def _one_answer(judgments: list[Judgment], options: ReadOptions, notes: Counter[str]) -> Judgment:
    """One person's answer: the last that was given whole, or else all the parts that they accepted."""
    if all(each.at for each in judgments):
        judgments = sorted(judgments, key=lambda each: each.at or "")
    if whole := [each for each in judgments if not each.is_partial]:
        if replaced := sum(each.answer != whole[-1].answer for each in judgments):
            who = "the same person" if whole[-1].by else "no named person"
            notes[f"answers replaced by a later one from {who}"] += replaced
        return whole[-1]
    last = judgments[-1]
    [key] = last.answer
    parts = {json.dumps(part): part for each in judgments for part in each.answer.get(key, [])}
    tally(notes, "answers to another kind of question not kept", sum(key not in each.answer for each in judgments))
    answer = fitted({key: list(parts.values())}, options)
    if key in answer:
        notes["answers put together from yes-or-no questions, which may lack what was never asked"] += 1
    return last._replace(answer=answer)
