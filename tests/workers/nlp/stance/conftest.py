import pytest

from tests import tiny_models
from workers.nlp import stance


@pytest.fixture(scope="session")
def stance_model(tmp_path_factory):
    return str(tiny_models.stance_model(tmp_path_factory.mktemp("stance")))


@pytest.fixture
def reader(stance_model, monkeypatch):
    from workers.nlp.stance.reader import load_reader

    monkeypatch.setenv(stance.VARIABLE, stance_model)
    return load_reader(stance_model)
