from collections.abc import Sequence

from apps.exchange.services import run_import
from apps.jobs.running import Outcome, Run


def import_items(run: Run) -> Outcome:
    return run_import(run, find_names=_find_names)


def _find_names(texts: Sequence[str], base: str) -> list[list[tuple[int, int]]]:
    from workers.nlp.persons import find_persons

    return find_persons(texts, base)
