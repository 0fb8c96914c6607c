"""Public corpora are read in place and never committed."""

import os
from pathlib import Path

import pytest

FOLDER = Path(os.environ.get("DOUBLEREAD_TEST_DATA") or Path(__file__).parents[2] / "shared" / "data")


def shared(name):
    path = FOLDER / name
    if not path.exists():
        pytest.skip(f"{name} is not there: set DOUBLEREAD_TEST_DATA to the folder of public corpora")
    return path
