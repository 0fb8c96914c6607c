"""Whether the review demo, with its real models, proposes the right accounts. It trains for a few minutes.

python -m benchmarks.review_demo

It must propose some of those who use the rhetoric, and neither the account that rebuts it nor the one that only
follows its sources. It needs the development requirements.
"""

import json
import sys
import tempfile
from pathlib import Path

from tests.site import Site

RUN_DEMO = """
import json
from apps.projects.access import system_actor
from apps.review.hooks.demo import create
from apps.review.models import Case, Decision
from tests.apps.working import work

create(system_actor())
job = work()
proposed = dict(Case.objects.exclude(proposal=None).values_list("account__key", "account__group"))
print(json.dumps([job.state, job.message, proposed, Decision.objects.count()]))
"""
INNOCENT = {"synthetic-rebutter@example.org", "synthetic-follower@example.org"}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        printed = Site(Path(folder) / "home").python(RUN_DEMO)
    state, message, proposed, decisions = json.loads(printed.splitlines()[-1])
    checks = {
        "The job ended well": state == "done",
        "At least three accounts are proposed": len(proposed) >= 3,
        "Neither the rebutter nor the follower is": INNOCENT.isdisjoint(proposed),
        "No account on a list is": not any(proposed.values()),
        "Nothing is decided": not decisions,
    }
    print(message)
    for claim, holds in checks.items():
        print(f"{claim}: {'yes' if holds else 'NO'}")
    sys.exit(not all(checks.values()))


if __name__ == "__main__":
    main()
