"""Checks of the installed plug-ins. Unlike the web server, this imports their taggers' modules."""

from collections.abc import Iterator
from importlib import import_module

from apps.core.plugins import FAILURES
from apps.formats import registry
from apps.taggers import catalogue
from doubleread.ops.doctor.findings import Finding, cause, fault, ok

_REMEDY = "Update or uninstall that package, then restart Doubleread."


def check() -> Iterator[Finding]:
    taggers, formats = catalogue.plugins(), registry.plugins()
    yield from map(_tagger, taggers.entries.values())
    yield from (ok(f"{each.package} adds the format {each.name}.") for each in formats.entries.values())
    yield from (fault(f"{cause(Exception(sentence))}.", _REMEDY) for _, sentence in taggers.faults + formats.faults)
    if not (taggers.entries or taggers.faults or formats.entries or formats.faults):
        yield ok("No plug-in is installed.")


def _tagger(tagger: catalogue.Tagger) -> Finding:
    subject = f"The tagger “{tagger.name}” of the plug-in {tagger.package}"
    try:
        module = import_module(tagger.module)
    except FAILURES as error:
        return fault(f"{subject} cannot import {tagger.module}: {cause(error)}.", _REMEDY)
    if lacking := [name for name in ("train", "load") if not callable(getattr(module, name, None))]:
        return fault(f"{subject} has no `{lacking[0]}` in {tagger.module}.", _REMEDY)
    return ok(f"{tagger.package} adds the tagger {tagger.name}.")
