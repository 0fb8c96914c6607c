"""Large synthetic projects, written by set-based SQL as the product would have left them. Needs Django set up."""

import json
import time
import uuid
from typing import Any

from django.db import connection, transaction
from django.db.models import Model

from apps.annotation.models import Annotation, Flag, Lease
from apps.audit.models import Event
from apps.core.db import searching
from apps.core.db.indexes import install_indexes
from apps.corpus.models import Final, Item
from apps.gazetteer.models import Change, Entry, Step
from apps.jobs.models import Job, Queue
from apps.people.models import User
from apps.projects.models import Member, Project
from apps.projects.presets import Task
from apps.projects.services.projects import create_project
from apps.review.models import Account, Case, Decision, Post, Proposal
from apps.taggers.models import Prediction, Version
from benchmarks.speed.texts import LABELS, name_span, texts

_STEMS = 20_011  # a prime, so that a text's words have nothing to do with its state
_SYLLABLES = "ba ke li mo nu pa re si to vu da fe gi ho ju la me ni po ru sa te vi wo zu ca de fi go hu ma ne"
_TWO_MONTHS = 60 * 86_400


class _Sql(str):
    """An expression, as opposed to a value."""


def _run(sql: str, parameters: list[Any] | None = None) -> None:
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)


def _insert(model: type[Model], source: str, /, **given: Any) -> None:
    """A row for each one of `source`. Fields that are not given take their defaults."""
    columns, selected, parameters = [], [], []
    for field in model._meta.concrete_fields:
        if field is model._meta.auto_field:
            continue
        value = given.pop(field.name) if field.name in given else field.get_default()
        columns.append(connection.ops.quote_name(str(field.column)))
        expression = value if isinstance(value, _Sql) else "%s"
        is_strict = connection.vendor == "postgresql"
        selected.append(f"CAST({expression} AS {field.db_type(connection)})" if is_strict else expression)
        if not isinstance(value, _Sql):
            parameters.append(field.get_db_prep_save(getattr(value, "pk", value), connection))
    assert not given, given
    table = model._meta.db_table
    _run(f"INSERT INTO {table} ({', '.join(columns)}) SELECT {', '.join(selected)} FROM {source}", parameters)


def _numbers(count: int) -> str:
    if connection.vendor == "postgresql":
        return f"generate_series(0, {count - 1}) AS numbers (n)"
    return f"(WITH RECURSIVE up (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM up LIMIT {count}) SELECT n FROM up)"


def _time(seconds: str) -> _Sql:
    epoch = f"{int(time.time()) - _TWO_MONTHS} + {seconds}"
    return _Sql(f"to_timestamp({epoch})" if connection.vendor == "postgresql" else f"datetime({epoch}, 'unixepoch')")


def _stem(column: str, number: str = "n") -> _Sql:
    return _Sql(f"(SELECT {column} FROM stems WHERE place = ({number}) %% {_STEMS})")


def _make_stems(count: int) -> None:
    """Sentences without their numbers, with a right and a wrong answer for each."""
    _run("DROP TABLE IF EXISTS stems")
    _run("CREATE TEMPORARY TABLE stems (place INTEGER PRIMARY KEY, words TEXT, good TEXT, bad TEXT)")
    rows: list[tuple[Any, ...]] = []
    for place, text in enumerate(texts(min(count, _STEMS))):
        answers = (json.dumps({"spans": [name_span(text) | {"label": label}]}) for label in LABELS[:2])
        rows.append((place, text[: text.rindex(" ") + 1], *answers))
    with connection.cursor() as cursor:
        cursor.executemany("INSERT INTO stems VALUES (%s, %s, %s, %s)", rows)


def _person(name: str) -> User:
    return User.objects.get_or_create(username=name, defaults={"is_superuser": name == "bench"})[0]


def _project(slug: str, task: str, labels: tuple[str, ...] = ()) -> Project:
    project = create_project(actor=_person("bench"), slug=slug, task=task, labels=labels)
    for name in ("bench", "colleague"):
        for role in project.offered_roles:
            Member.objects.get_or_create(project=project, user=_person(name), role=role)
    return project


def _numbered(model: type[Model], project: Project) -> str:
    """The project's rows, each with its `id` and its place `n`."""
    first = model._default_manager.filter(project=project).order_by("pk").values_list("pk", flat=True)[0]
    return f"(SELECT id, id - {first} AS n FROM {model._meta.db_table} WHERE id >= {first}) AS numbered"


def spans(slug: str, count: int) -> Project:
    """The first half was read twice, and a tenth of that is in dispute. There are pre-labels around the middle."""
    project, half = _project(slug, Task.SPANS, LABELS), count // 2
    _make_stems(count)
    _insert(
        Item,
        _numbers(count),
        project=project,
        key=_Sql("'item-' || n"),
        text=_Sql(f"{_stem('words')} || n || '.'"),
        state=_Sql(f"CASE WHEN n >= {half} THEN 'new' WHEN n %% 10 = 9 THEN 'dispute' ELSE 'final' END"),
        turn=_Sql(f"CASE WHEN n >= {half} THEN {Item.Turn.UNREAD} END"),
        revision=_Sql(f"CASE WHEN n >= {half} THEN 0 ELSE 2 END"),
    )
    items = _numbered(Item, project)
    done, on_item = f"{items} WHERE n < {half}", {"project": project, "item": _Sql("id")}
    disputed = _Sql(f"CASE WHEN n %% 10 = 9 THEN {_stem('bad')} ELSE {_stem('good')} END")
    for name, answer in (("bench", _stem("good")), ("colleague", disputed)):
        reading = {**on_item, "annotator": _person(name)}
        times = {"served_at": _time("n - 1"), "expires_at": _time("n + 1800")}
        _insert(Lease, done, **reading, **times, state=Lease.State.ANSWERED, submissions=1)
        _insert(Annotation, done, **reading, answer=answer, seconds=1.0, at=_time("n"))
    _insert(
        Event,
        f"{Annotation._meta.db_table} WHERE project_id = {project.pk}",
        project=project,
        actor=_Sql("annotator_id"),
        action="annotation.saved",
        item_id=_Sql("item_id"),
        data=_Sql("""'{"annotation": ' || id || '}'"""),
        at=_Sql("at"),
    )
    _insert(Final, f"{done} AND n %% 10 < 9", **on_item, answer=_stem("good"), source="unanimous", at=_time("n"))
    _insert(Flag, f"{done} AND n %% 1000 = 500", **on_item, author=_person("colleague"), text="Is this a name?")
    _insert(
        Prediction,
        f"{items} WHERE n BETWEEN {count * 45 // 100} AND {count * 60 // 100}",
        item=_Sql("id"),
        question=project.question,
        version=_version(project),
        position=0,
        tagger="tybert",
        number=1,
        answer=_Sql(f"CASE WHEN n %% 7 = 0 THEN {_stem('bad')} ELSE {_stem('good')} END"),
        score=0.9,
    )
    return project


def _version(project: Project) -> Version:
    """It has no files, so no worker can load it."""
    actor = _person("bench")
    job = Job.objects.create(project=project, actor=actor, name="train", queue=Queue.PREVIEWS, state=Job.State.DONE)
    fields = {"number": 1, "tagger": "tybert", "seed": 0, "learned_from": 0, "types": LABELS, "is_active": True}
    return Version.objects.create(project=project, question=project.question, job=job, key=uuid.uuid4(), **fields)


def gazetteer(project: Project, count: int) -> None:
    """One imported file of names such as "Bake Limonu"."""
    syllables = _SYLLABLES.split()

    def word(*places: int) -> str:
        starts = (f"CAST(1 + 3 * (n / {len(syllables) ** at} %% {len(syllables)}) AS INTEGER)" for at in places)
        lists = (_SYLLABLES.title(), *[_SYLLABLES] * len(places))
        return " || ".join(f"substr('{each}', {start}, 2)" for each, start in zip(lists, starts, strict=False))

    names = f"(SELECT {word(3, 2)} || ' ' || {word(1, 0, 4)} AS name FROM {_numbers(count)}) AS names"
    forms = dict.fromkeys(("text", "key", "head"), _Sql("name"))
    _insert(Entry, names, project=project, **forms, folded=_Sql("lower(name)"), label="PER", state="hint")
    change = Change.objects.create(project=project, author=_person("bench"), title="Imported names.csv")
    _insert(Step, _numbered(Entry, project), change=change, entry=_Sql("id"), before="absent", after="hint")


def address(slug: str, count: int) -> Project:
    """Half have an imported final, and a twentieth of those are set apart."""
    project, half = _project(slug, Task.ADDRESS), count // 2
    _insert(
        Item,
        _numbers(count),
        project=project,
        key=_Sql("'item-' || n"),
        text="Dear Mira",
        mention_start=5,
        mention_end=9,
        state=_Sql(f"CASE WHEN n >= {half} THEN 'new' ELSE 'final' END"),
        turn=_Sql(f"CASE WHEN n >= {half} THEN {Item.Turn.UNREAD} END"),
    )
    apart, usual = (
        json.dumps({"label": names[0]}) for names in (project.question.set_apart_labels, project.question.label_names)
    )
    answer = _Sql(f"CASE WHEN n %% 20 = 0 THEN '{apart}' ELSE '{usual}' END")
    done = f"{_numbered(Item, project)} WHERE n < {half}"
    _insert(Final, done, project=project, item=_Sql("id"), answer=answer, source="imported", at=_time("n"))
    return project


def review(slug: str, posts: int) -> Project:
    """Twenty posts to an account. A tenth of the accounts have a case, and a fifth of the cases are closed."""
    project = _project(slug, "review")
    _make_stems(posts)
    _insert(Account, _numbers(posts // 20), project=project, key=_Sql("'user' || n || '@example.org'"))
    accounts = _numbered(Account, project)
    first = Account.objects.filter(project=project).order_by("pk")[0].pk
    post = {"key": _Sql("'post-' || n"), "text": _Sql(f"{_stem('words')} || n || '.'"), "created_at": _time("n")}
    _insert(Post, _numbers(posts), project=project, account=_Sql(f"{first} + n / 20"), **post)
    first_post = Post.objects.filter(project=project).order_by("pk")[0].pk
    cited = " || ', ' || ".join(
        f"""'{{"post": ' || ({first_post + place} + 20 * n) || ', "category": null}}'""" for place in range(3)
    )
    rest = '"contrary": [], "baseline": null, "contributions": [], "cautions": [], "other_topics": []'
    _insert(
        Proposal,
        f"{accounts} WHERE n %% 10 = 0",
        project=project,
        account=_Sql("id"),
        model="account model v1",
        score=_Sql("0.9 + n * 7919 %% 997 / 10000.0"),
        evidence=_Sql(f"""'{{"posts": [' || {cited} || '], {rest}}}'"""),
    )
    proposals = f"{Proposal._meta.db_table} WHERE project_id = {project.pk}"
    stage = _Sql("CASE WHEN id %% 5 = 0 THEN 'closed' ELSE 'first' END")
    _insert(Case, proposals, project=project, account=_Sql("account_id"), proposal=_Sql("id"), stage=stage)
    closed = f"{Case._meta.db_table} WHERE project_id = {project.pk} AND stage = 'closed'"
    verdict = {"stage": "first", "outcome": "no-action", "status": "standing", "revision": 0}
    _insert(Decision, closed, case=_Sql("id"), author=_person("colleague"), **verdict)
    return project


def home(count: int, *, everything: bool) -> None:
    """Fill a new database with the spans project "letters" and, if asked, with the other things of that size."""
    if connection.vendor == "sqlite":
        for setting in ("journal_mode = OFF", "synchronous = OFF", "foreign_keys = OFF", "cache_size = -500000"):
            _run(f"PRAGMA {setting}")
    else:
        _run("SET session_replication_role = replica; SET maintenance_work_mem = '500MB'")  # no foreign key checks
        _run(f"DROP INDEX IF EXISTS {searching.ITEMS.name}")
    with transaction.atomic():
        letters = spans("letters", count)
        if everything:
            gazetteer(letters, count)
            address("greetings", count)
            review("accounts", count)
    install_indexes()
    while searching.ITEMS.step(100_000) or searching.ENTRIES.step(100_000):
        pass
    # What PostgreSQL does by itself within minutes, and would otherwise do during the measurement.
    for sql in ["VACUUM ANALYZE", "CHECKPOINT"] if connection.vendor == "postgresql" else ["PRAGMA journal_mode = WAL"]:
        _run(sql)
