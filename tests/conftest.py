import pytest
from django.core.cache import cache

from tests import tiny_models
from tests.cast import Cast
from tests.servers import ON_POSTGRESQL
from tests.site import Site

_ON_A_DATABASE = {"db", "transactional_db", "site", "running", "served"}


def pytest_collection_modifyitems(config, items):
    """The second run, on PostgreSQL, repeats only what a database can change."""
    if ON_POSTGRESQL:
        kept = [
            item
            for item in items
            if (_ON_A_DATABASE & set(item.fixturenames) or item.get_closest_marker("django_db"))
            and not any(map(item.get_closest_marker, ("once", "weights")))
        ]
        config.hook.pytest_deselected(items=list(set(items) - set(kept)))
        items[:] = kept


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
