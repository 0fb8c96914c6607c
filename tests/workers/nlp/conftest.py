import pytest

from tests import tiny_models
from workers.nlp.contract import Training, VersionSpec


@pytest.fixture(scope="session")
def tiny_masked_lm(tiny_lm):
    return str(tiny_lm)


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return str(tiny_models.encoder(tmp_path_factory.mktemp("encoder")))


@pytest.fixture(scope="session")
def tiny_ner(tmp_path_factory):
    return str(tiny_models.ner_model(tmp_path_factory.mktemp("ner")))


@pytest.fixture
def make_training(tiny_masked_lm, tmp_path_factory):
    cache = tmp_path_factory.mktemp("home") / "cache"

    def make(finals=(), *, base=tiny_masked_lm, settings=None, progress=lambda done, total, message: None):
        version = VersionSpec(base, settings or {}, tmp_path_factory.mktemp("version"))
        return Training(version, 0, ["address", "reference"], finals, cache, progress)

    return make
