import json
import os
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.servers import wait_for
from tests.site import Site

_CUSTOMISED = """
import os, resource, doubleread.settings
doubleread.settings.ROOT_URLCONF = "tests.serving.pages"
resource.setrlimit(resource.RLIMIT_NOFILE, (256, {most_files} or resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
def fork(real=os.fork):
    if (doubleread.settings.HOME / "no-forks").exists():
        raise BlockingIOError(11, "Resource temporarily unavailable")
    return real()
os.fork = fork
"""


class Served(Site):
    """With the pages of pages.py, and macOS's limit on open files. A file `no-forks` in the home makes forks fail."""

    def __init__(self, folder, *, most_files=0, **environment):
        # Python runs this before the command names its own settings.
        (folder / "sitecustomize.py").write_text(_CUSTOMISED.format(most_files=most_files))
        path = os.pathsep.join([str(folder), str(Path(__file__).parents[2])])
        super().__init__(folder / "home", PYTHONPATH=path, **environment)

    def connect(self):
        connection = HTTPConnection("127.0.0.1", urlsplit(self.url).port, timeout=60)
        connection.connect()
        return connection

    def send(self, path, method="GET", body=None, **headers):
        connection = self.connect()
        connection.request(method, path, body, headers)
        return connection

    def ask(self, *request, **headers):
        with closing(self.send(*request, **headers)) as connection:
            reply = connection.getresponse()
            return reply.status, reply.read()

    def json(self, *request, **headers):
        status, content = self.ask(*request, **headers)
        assert status < 300, content
        return json.loads(content)

    @contextmanager
    def blocking(self, name, callers, *, begun, prefix="/"):
        """A page for each caller's headers, of which `begun` have started. Afterwards they all get through."""
        (self.home / name).touch()
        with ExitStack() as stack:
            stack.callback((self.home / name).unlink, missing_ok=True)
            waiting = [stack.enter_context(closing(self.send(f"{prefix}blocked/{name}/", **each))) for each in callers]
            wait_for(lambda: len(list(self.home.glob(f"{name}-*"))) >= begun, "the pages to begin")
            yield
            (self.home / name).unlink()
            assert [each.getresponse().read() for each in waiting] == [b"through"] * len(waiting)


@pytest.fixture
def own(tmp_path):
    """Starts a server for one test."""
    with ExitStack() as stack:

        def start(*arguments, **options):
            site = Served(tmp_path, **options)
            stack.callback(site.stop)
            return site.up(*arguments, command="web")

        yield start
