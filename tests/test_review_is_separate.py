"""Review is the top app: it adds itself to the others' registries, and none of them names it."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
# Its package, its task, its audit actions, its routes, and its templates and addresses.
NAMED = re.compile(r"""apps\.review|\bREVIEW\b|["']review["'./-]""")
# Here “review” is a word in other tools' files: a column of texts, or Prodigy's view.
OTHER_MEANING = ("apps/formats/",)
OWN = ("apps/review/", "templates/review/", "static/review.css")


def lines_that_name_it(path):
    name = path.relative_to(ROOT).as_posix()
    if name.startswith(OWN) or "/migrations/" in name:
        return []
    pattern = re.compile(r"apps\.review") if name.startswith(OTHER_MEANING) else NAMED
    return [f"{name}: {line.strip()}" for line in path.read_text().splitlines() if pattern.search(line)]


@pytest.mark.once
def test_no_other_app_names_review():
    patterns = ("apps/**/*.py", "templates/**/*.html", "static/**/*.js", "static/*.css")
    paths = [path for pattern in patterns for path in ROOT.glob(pattern)]
    assert len(paths) > 100
    assert [line for path in paths for line in lines_that_name_it(path)] == []
