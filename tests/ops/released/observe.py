"""Run by the released code and by today's: print what users get from a home, and its rows."""

import hashlib
import json
import tempfile
from pathlib import Path

from django.core.management import call_command
from django.db import connection

from apps.projects.models import Project
from apps.taggers.models import Version
from workers.nlp.contract import Example
from workers.tasks import predicting


def written(*arguments):
    with tempfile.TemporaryDirectory() as folder:
        call_command(*arguments, "-o", f"{folder}/file")
        return Path(folder, "file").read_bytes()


def predicted(version):
    guesses = predicting.loaded(version.key).predict([Example("hi Sam and you", (3, 6)), Example("Mira is", (0, 4))])
    return [[guess.answer, round(guess.score, 4)] for guess in guesses]


def rows(table):
    with connection.cursor() as cursor:
        cursor.execute(f'SELECT * FROM "{table}"')
        return [dict(zip([column[0] for column in cursor.description], row, strict=True)) for row in cursor.fetchall()]


call_command("migrate")
seen = {"rows": {table: rows(table) for table in connection.introspection.django_table_names(only_existing=True)}}
seen["predictions"] = {f"{each.project} {each}": predicted(each) for each in Version.objects.filter(base__regex="^/")}
seen["exports"] = {"review": written("review", "export", "review").decode()}
seen["releases"] = {}
for project in Project.objects.exclude(task="review"):
    seen["exports"][project.slug] = [json.loads(line) for line in written("export", project.slug).splitlines()]
for project in Project.objects.filter(pk__in=[row["project_id"] for row in seen["rows"]["exchange_release"]]):
    seen["releases"][project.slug] = hashlib.sha256(written("release", "export", project.slug, "v1")).hexdigest()
seen["exports"]["gazetteer"] = written("gazetteer", "export", "spans").decode()
print("\n" + json.dumps(seen, default=str))
