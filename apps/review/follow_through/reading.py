"""Ticking the steps that the server's own state shows to be done. Every pull ends with it."""

import random
from collections import defaultdict
from contextlib import suppress

from django.utils import timezone

from apps.core.errors import Refused
from apps.jobs.running import Run
from apps.review.follow_through import finding, steps, ticking
from apps.review.follow_through.steps import Kind, Step
from apps.review.models import Account, StateReading
from apps.review.servers.server import Server, ServerError

MOST_ACCOUNTS = 100  # in one pull, of the 300 requests in five minutes that Mastodon allows


def can_show(server: Server, step: Step) -> bool:
    """An action that the server never reports is absent from every state, which must not count as lifted."""
    return bool(step.account and step.effect and step.effect.action in server.actions)


def read_state(run: Run, server: Server) -> str:
    """Ask only about accounts with something to apply or lift. Return why it stopped early, or ""."""
    project, due = run.job.project, defaultdict[Account, list[Step]](list)
    for step in steps.steps_of(project, finding.unsettled(project)):
        if step.account and can_show(server, step):
            due[step.account].append(step)
    # By chance, so that steps which nobody does cannot keep the others from being read.
    asked = random.sample(list(due), min(len(due), MOST_ACCOUNTS))
    unreadable, failure = [], ""
    try:
        for account in asked:
            run.progress(0, 0, "Reading the state of accounts")
            if (state := server.state(account)) is None:
                unreadable.append(account.pk)
                continue
            for step in due[account]:
                if (str(step.effect) in state) == (step.kind == Kind.APPLY):
                    with suppress(Refused):  # it was erased or unticked meanwhile
                        ticking.tick_as_seen(actor=run.job.actor, project=project, key=step.key)
    except ServerError as error:
        failure = str(error)
    result = {"at": timezone.now(), "unreadable": unreadable, "failure": failure}
    StateReading.objects.update_or_create(project=project, defaults=result)
    return failure
