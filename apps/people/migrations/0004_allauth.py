"""Move confirmed email addresses and OIDC identities to django-allauth's tables."""

import hashlib
from typing import Any

from django.db import migrations


def move_rows(apps: Any, schema_editor: Any) -> None:
    addresses, accounts = apps.get_model("account.EmailAddress"), apps.get_model("socialaccount.SocialAccount")
    for user in apps.get_model("people.User").objects.filter(is_email_confirmed=True).exclude(email=""):
        addresses.objects.create(user_id=user.pk, email=user.email.lower(), verified=True, primary=True)
    for each in apps.get_model("people.Identity").objects.order_by("pk"):
        provider, uid = _fitted(each.issuer.rstrip("/")), _fitted(each.subject)
        accounts.objects.get_or_create(provider=provider, uid=uid, defaults={"user_id": each.user_id})


def _fitted(value: str) -> str:
    return value if len(value) <= 191 else hashlib.sha256(value.encode()).hexdigest()


class Migration(migrations.Migration):
    dependencies = [
        ("people", "0003_shared_cache"),
        ("account", "0009_emailaddress_unique_primary_email"),
        ("socialaccount", "0006_alter_socialaccount_extra_data"),
    ]
    operations = [migrations.RunPython(move_rows, migrations.RunPython.noop)]
