import pytest

from tests import tiny_models


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return str(tiny_models.encoder(tmp_path_factory.mktemp("encoder")))
