"""Where uploads, releases, models and checkpoints are kept: the home's disk, or an S3-compatible store."""

import re
from collections.abc import Mapping
from typing import Any

from django.core.exceptions import ImproperlyConfigured

VARIABLE = "DOUBLEREAD_STORAGE_URL"
_URL = re.compile(r"s3://(?P<bucket>[\w.-]{1,255})(?:/(?P<prefix>[\w./-]*))?", re.ASCII)
_ENDPOINT = re.compile(r"https?://[^\s/@?#]+(/\S*)?")


def storages(environment: Mapping[str, str]) -> dict[str, dict[str, Any]]:
    """Django's STORAGES. A backend is named and not imported, so that boto3 loads only where it is used."""
    given = {name: value.strip() for name, value in environment.items() if value.strip()}
    on_disk = {"BACKEND": "django.core.files.storage.FileSystemStorage"}
    return {
        "default": {"BACKEND": "doubleread.s3.PrivateStorage", "OPTIONS": _s3(given)} if VARIABLE in given else on_disk,
        "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
    }


def _s3(given: Mapping[str, str]) -> dict[str, Any]:
    # No message shows a value, since someone may have put a secret into it.
    url = _URL.fullmatch(given[VARIABLE])
    parts = [part for part in (url["prefix"] or "").split("/") if part] if url else []
    if not url or {".", ".."} & set(parts):
        raise ImproperlyConfigured(f"{VARIABLE} must look like s3://BUCKET or s3://BUCKET/PREFIX.")
    # Given no keys, boto3 would search for some, and in the end ask a cloud's metadata address.
    if lacking := [name for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY") if name not in given]:
        raise ImproperlyConfigured(
            f"{VARIABLE} needs the store's keys. Set {' and '.join(lacking)}: they are looked for nowhere else."
        )
    endpoint = given.get("AWS_ENDPOINT_URL_S3") or given.get("AWS_ENDPOINT_URL")
    if endpoint and not _ENDPOINT.fullmatch(endpoint):
        raise ImproperlyConfigured("AWS_ENDPOINT_URL must look like https://HOST or http://HOST:PORT.")
    return {
        "bucket_name": url["bucket"],
        "location": "/".join(parts),
        "access_key": given["AWS_ACCESS_KEY_ID"],
        "secret_key": given["AWS_SECRET_ACCESS_KEY"],
        "security_token": given.get("AWS_SESSION_TOKEN"),
        "region_name": given.get("AWS_REGION") or given.get("AWS_DEFAULT_REGION") or "us-east-1",
        "endpoint_url": endpoint,
    }
