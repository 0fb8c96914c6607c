"""Salted digests, by which a name or a post can be recognised again without being kept."""

import hashlib

from apps.projects.models import Project
from apps.review.readers.names import canonical
from apps.review.readers.rows import fold


def of_name(project: Project, name: str) -> str:
    return _digest(project, "erasure", canonical(name))


def of_any_spelling(project: Project, name: str) -> set[str]:
    """Also of the name as written, because some stored erasures are of a profile's URL and not its canonical name."""
    return {_digest(project, "erasure", each) for each in {canonical(name), fold(name)}}


def of_post(project: Project, key_or_address: str) -> str:
    return _digest(project, "post", key_or_address)


def of_report(project: Project, host: str, key: str) -> str:
    return _digest(project, "report", f"{host}/{key}")


def _digest(project: Project, kind: str, text: str) -> str:
    # Salted with the project's seed, not the site's secret key: changing that key must not let anyone back in.
    return hashlib.sha256(f"{kind}/{project.seed}/{text}".encode()).hexdigest()
