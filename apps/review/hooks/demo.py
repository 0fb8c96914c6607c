"""A queue of invented accounts: two reports, and the cases that the real pipeline proposes.

It holds no decision, and so no engagement, until a visitor makes one.
"""

import io
import json
from datetime import timedelta

from django.utils import timezone

from apps.audit import services as audit
from apps.demo import DEMOS, Demo
from apps.jobs import running
from apps.people.models import User
from apps.projects.models import Project
from apps.projects.services.projects import create_project
from apps.review.cases.rules import set_rules
from apps.review.data.importing import run_import, start_import
from apps.review.invented_accounts import REPORTS, InventedAccount, InventedReport, invent
from apps.review.measures.defining import offer_usual
from apps.review.models import Case, Group, Post, PostContext, Report
from apps.review.pipeline.services import start_topics
from apps.review.preset import TASK
from apps.taggers.catalogue import MINILM

SLUG = "demo-review"
_RULES = (
    "Do not deny or mock anyone's gender identity.",
    "Do not call for a group of people to be shut out of this community's activities.",
)


def create(actor: User) -> Project:
    project = create_project(actor=actor, slug=SLUG, name="Account queue (synthetic demo)", task=TASK)
    set_rules(actor=actor, project=project, texts=list(_RULES))
    offer_usual(actor=actor, project=project, server="mastodon")
    accounts = [*invent(), *(report.account for report in REPORTS)]
    files = {
        "posts": [line for account in accounts for line in _post_lines(account)],
        "follows": ["account,follows", *(f"{each.name},{target}" for each in accounts for target in each.follows)],
        **{group: [each.name for each in accounts if each.group == group] for group in Group.values},
    }
    for kind, lines in files.items():
        content = io.BytesIO("\n".join(lines).encode())
        job = start_import(actor=actor, project=project, kind=kind, content=content, send=False)
        running.run(job.pk, {job.name: run_import})
    for report in REPORTS:
        _receive(actor, project, report)
    start_topics(actor=actor, project=project, topics=5, then={"word": "trans", "base": MINILM, "settings": {}})
    return project


def _receive(actor: User, project: Project, report: InventedReport) -> None:
    """As a pull would leave it. The demo has no server."""
    post = Post.objects.get(project=project, key=f"{report.account.name}/0")
    case = Case.objects.create(project=project, account=post.account)
    about = {"comment": report.comment, "category": "violation", "rules": [_RULES[report.rule]], "posts": [post.pk]}
    Report.objects.create(
        project=project, account=post.account, case=case, host="example.org", key=str(case.pk), **about
    )
    PostContext.objects.create(case=case, post=post, parents=[{"text": report.answers, "is_own": False, "digests": []}])
    audit.record(actor, project, "report.received", case=case.pk)


def _post_lines(account: InventedAccount) -> list[str]:
    dates = [(timezone.now() - timedelta(hours=31 * age)).isoformat() for age in range(1, len(account.posts) + 1)]
    shared = {"account": account.name, "language": "en"}  # declared, so that the web process loads no language model
    return [
        json.dumps({"id": f"{account.name}/{n}", "text": text, "created_at": date, **shared})
        for n, (text, date) in enumerate(zip(account.posts, dates, strict=True))
    ]


DEMOS.add(Demo(SLUG, create, order=2))
