import pytest
from django.core.cache import cache

from tests import tiny_models
from tests.cast import Cast
from tests.site import Site


@pytest.fixture
def cast(db):
    cache.clear()
    return Cast()


@pytest.fixture
def site(tmp_path):
    site = Site(tmp_path / "home")
    yield site
    site.stop()


@pytest.fixture(scope="session")
def tiny_lm(tmp_path_factory):
    return tiny_models.masked_lm(tmp_path_factory.mktemp("masked-lm"))


@pytest.fixture(scope="session")
def tiny_ner(tmp_path_factory):
    return tiny_models.ner_model(tmp_path_factory.mktemp("ner"))
