import hashlib
import json
import unicodedata
from typing import Any

from django.db import migrations
from django.db.models.functions import Length


def mark_posts_without_ids(apps: Any, schema_editor: Any) -> None:
    """Their keys are hashes of their account, text and date."""
    posts = apps.get_model("review", "Post").objects
    likely = posts.annotate(length=Length("key")).filter(length=24)
    found = [
        pk
        for pk, key, text, created_at, *names in likely.values_list(
            "pk", "key", "text", "created_at", "account__key", "account__handle"
        ).iterator(2000)
        if any(key == _hash(name, text, created_at) for name in names)
    ]
    for start in range(0, len(found), 900):
        posts.filter(pk__in=found[start : start + 900]).update(has_id=False)


def _hash(account: str, text: str, created_at: Any) -> str:
    name = unicodedata.normalize("NFC", account.strip().lstrip("@")).lower()
    return hashlib.blake2b(json.dumps([name, text, str(created_at)]).encode(), digest_size=12).hexdigest()


class Migration(migrations.Migration):
    dependencies = [("review", "0006_mended_posts")]

    operations = [migrations.RunPython(mark_posts_without_ids, migrations.RunPython.noop)]
