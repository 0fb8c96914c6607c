"""Removing an erased account's name from its followers' evidence and from models. `erased` holds name digests."""

import json
from collections.abc import Container
from typing import Any

from django.core.files.storage import default_storage

from apps.archiving.scrubbing import ERASED
from apps.jobs import folders
from apps.projects.models import Project
from apps.review.data import digests
from apps.review.models import AccountModel, Erasure, Proposal
from apps.review.models.pipeline import REGRESSION_FILE

_REDACTED = {"account": None, "words": "Whether it follows an account that has since been erased"}


def redacted(project: Project, evidence: dict[str, Any], erased: Container[str] | None = None) -> dict[str, Any]:
    """The weight stays, so that the contributions still add up to the score."""
    contributions = evidence.get("contributions", [])
    named = {
        at: digests.of_name(project, name) for at, each in enumerate(contributions) if (name := each.get("account"))
    }
    if erased is None:
        erased = set(
            Erasure.objects.filter(project=project, digest__in=named.values()).values_list("digest", flat=True)
        )
    if not (gone := {at for at, digest in named.items() if digest in erased}):
        return evidence
    return evidence | {
        "contributions": [each | _REDACTED if at in gone else each for at, each in enumerate(contributions)]
    }


def redact_evidence(project: Project, erased: Container[str]) -> None:
    for pk, evidence in list(Proposal.objects.filter(project=project).values_list("pk", "evidence")):
        if (changed := redacted(project, evidence, erased)) != evidence:
            Proposal.objects.filter(pk=pk).update(evidence=changed)


def redact_models(project: Project, erased: Container[str]) -> None:
    """A model has a named feature for each much-followed account. The weight stays, but no follow matches it."""
    for model in AccountModel.objects.filter(project=project):
        if not default_storage.exists(name := f"{model.stored_as}/{REGRESSION_FILE}"):
            continue
        with default_storage.open(name) as file:
            saved = json.load(file)
        targets = (saved.get("combined") or {}).get("targets", [])
        kept = [ERASED if digests.of_name(project, target) in erased else target for target in targets]
        if kept != targets:
            targets[:] = kept
            with folders.draft() as folder:
                (folder / REGRESSION_FILE).write_text(json.dumps(saved), encoding="utf-8")
                folders.put(name, folder / REGRESSION_FILE)
