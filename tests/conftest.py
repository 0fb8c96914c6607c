import os

import pytest
from django.core.cache import caches

from doubleread import logs
from tests import tiny_models
from tests.cast import Cast
from tests.servers import ON_POSTGRESQL
from tests.site import Site

_ON_A_DATABASE = {"db", "transactional_db", "site", "running", "served"}


# Of the files that drive real processes or try many inputs, those on which the database has the most bearing.
_SLOW = ("browser", "commands", "misread")
_REPEATED = (
    *("test_whole_path.py", "test_commands.py", "test_new_home.py"),
    *("test_importing_again.py", "test_importing_answers.py", "test_no_text.py", "test_traits.py"),
    "test_accounts_and_lists.py",
)
_LONGEST_FIRST = ("browser", "safety", "ops", "faults", "tests", "commands", "tasks", "serving", "seams", "pipeline")
# Nothing in these has a database, and merely collecting them takes a while.
collect_ignore = ["workers/nlp", "apps/formats", "apps/agreement/measures"] if ON_POSTGRESQL else []


def _is_repeated_on_postgresql(item):
    return (
        (_ON_A_DATABASE & set(item.fixturenames) or item.get_closest_marker("django_db"))
        and not any(map(item.get_closest_marker, ("once", "weights")))
        and (item.path.parent.name not in _SLOW or item.path.name in _REPEATED)
    )


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config, items):
    if ON_POSTGRESQL:
        config.hook.pytest_deselected(items=[item for item in items if not _is_repeated_on_postgresql(item)])
        items[:] = filter(_is_repeated_on_postgresql, items)
    for item in items:
        if {"tiny_lm", "tiny_ner"} & set(item.fixturenames):
            item.add_marker(pytest.mark.tiny_model)
    # A file's tests stay in one process, and so do all the browser's, which share a server.
    for item in items:
        item.add_marker(
            pytest.mark.xdist_group(
                "browser" if item.path.parent.name == "browser" else f"{item.path.parent.name}.{item.path.stem}"
            )
        )
    yield
    # The longest first, so that no process is left alone with them at the end.
    ranks = {name: rank for rank, name in enumerate(_LONGEST_FIRST)}
    items.sort(key=lambda item: ranks.get(item.path.parent.name, len(ranks)))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI a skip is a failure, unless the hardware is the cause. Those few are listed at the end of the run."""
    report = yield
    if report.skipped and os.environ.get("DOUBLEREAD_TEST_EVERYTHING") and "This machine " not in report.longrepr[2]:
        report.outcome, report.longrepr = "failed", f"Nothing may be skipped here. {report.longrepr[2]}"
    return report


@pytest.fixture
def caplog(caplog):
    """Its `text` is what the product's log would hold."""
    caplog.handler.setFormatter(logs.formatter())
    return caplog


@pytest.fixture
def cast(db):
    caches["default"].clear()
    caches["local"].clear()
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
