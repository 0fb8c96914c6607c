import json
from io import StringIO

import pytest
from django.core.management import call_command

from apps.jobs import running
from apps.jobs.models import Job
from apps.review.models import Case, Report
from apps.review.reports import pulling
from doubleread.management import base
from tests.apps.review.cases.conftest import Desk
from tests.mastodon_server import DOMAIN, MastodonServer
from workers.tasks import HANDLERS


class ServerDesk(Desk):
    """A review project, with no lists and no model, beside a stand-in for the operator's Mastodon."""

    def __init__(self, cast, server):
        super().__init__(cast)
        self.server, self.waits = server, []

    def command(self, action, *flags):
        out = StringIO()
        call_command("review", action, self.project.slug, *flags, stdout=out, stderr=out)
        return out.getvalue()

    def pull(self, *flags):
        return self.command("pull", *flags)

    def counts(self):
        return json.loads(self.command("report", "--json"))

    def reported(self, acct="kit", *texts, **fields):
        """The case of a new report, of new posts with these texts."""
        posts = [self.server.post(acct, text) for text in texts or ["Invented unkind words."]]
        key = self.server.report(acct, posts, **fields)["id"]
        self.pull()
        return Report.objects.get(key=key).case

    def case_of(self, acct):
        return Case.objects.filter(account__key=f"{acct}@{DOMAIN}").latest("pk")

    def work(self):
        """As a worker would. Returns the last job."""
        for job in Job.objects.filter(state=Job.State.QUEUED).order_by("pk"):
            running.run(job.pk, HANDLERS)
        return Job.objects.latest("pk")


@pytest.fixture
def server(monkeypatch):
    with MastodonServer() as server:
        server.set_environment(monkeypatch)
        yield server


@pytest.fixture
def desk(cast, server, monkeypatch):
    desk = ServerDesk(cast, server)
    monkeypatch.setattr(pulling, "sleep", desk.waits.append)
    monkeypatch.setattr(base, "migrate", lambda: None)  # the test's database has been
    return desk
