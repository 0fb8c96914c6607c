"""Review's events in the audit log. No sentence may name an account or a case's outcome."""

from apps.audit.pages.lines import LOOKUPS, Lookup, Viewer, Words
from apps.audit.sentences import TASK_SENTENCES, Either, Sentences
from apps.projects.models import Role
from apps.review.models import Case
from apps.review.preset import TASK

_SENTENCES: Sentences = {
    ("cases", "Cases"): {
        "case.proposed": "ran the model that proposed {case}",
        "case.opened": "opened {case}",
        "report.received": "took in a report for {case}",
        "reports.dismissed": "dismissed {reports:report} that had joined the decision in {case}",
        "reports.moved": "moved waiting reports to {case}",
        "account.fetched": "fetched {posts:new post} from the server for {case}",
        "case.claimed": "took {case}",
        "context.fetched": "fetched the context of {posts:post} for {case}",
        "case.passed": "passed on {case}",
        "case.decided": Either("appeal", "heard the appeal in {case}", "decided {case}"),
        "rules.teaching": "chose {rules:rule} as being about the rhetoric",
        "post.marked": "marked a post in {case}",
        "post.unmarked": "took back a mark in {case}",
        "opinion.given": "gave a second opinion on a post",
        "opinion.passed": "passed on a second opinion",
        "opinion.withdrawn": "took back a second opinion",
        "case.dismissed": "dismissed {case}",
        "case.discussed": "wrote to the other reviewer of {case}",
        "case.settled": "took up the other reviewer's view of {case}",
        "case.referred": "called a third moderator to {case}",
        "interim.imposed": "set an interim measure in {case}",
        "interim.withdrawn": "withdrew an interim measure in {case}",
        "step.ticked": Either("case", "ticked a step that follows from {case}", "ticked a step for an erased account"),
        "step.unticked": Either("case", "unticked a step of {case}", "unticked a step for an erased account"),
        "step.seen": "read from the server that a step of {case} is done",
        "case.appealed": "recorded an appeal in {case}",
        "engagement.taken": "took on what follows from {case}",
        "engagement.released": "freed what follows from {case} for anyone to take",
        "engagement.said": "added to the log of {case}",
        "engagement.heard": "added an answer to the log of {case}",
        "engagement.corrected": "corrected their entry in the log of {case}",
        "engagement.struck": "removed their entry from the log of {case}",
        "engagement.ended": "closed the log of {case}",
        "engagement.reopened": "reopened the log of {case}",
    },
    ("models", "Models"): {
        "review.split": "split {accounts:account} into training and test",
        "review.fitted": "fitted {model}",
        "review.scoring": "began scoring accounts with {model}",
        "posts.sampled": "sampled {posts:post} for annotation in {into:q}",
    },
    ("imports", "Imports"): {
        "review.imported": "imported {rows:row} of the kind {kind:q}",
        "list.extended": "added to the {list} list",
        "list.replaced": "replaced the {list} list",
        "list.emptied": "emptied the {list} list",
    },
    ("exports", "Exports and releases"): {"decisions.exported": "exported {rows:row} of decisions as {format}"},
    ("removals", "Removals"): {
        "account.erased": "erased an account",
        "erasure.asked": "asked for an account to be erased, which takes two people",
        "erasure.withdrawn": "withdrew a request to erase an account",
        "erasure.found-nothing": "asked to erase an account, of which nothing was held",
        "erasure.repeated": "erased again what a restored backup had brought back",
        "posts.taken-back": "removed {removed:post} that came from {job}, and put back {restored:mended post}",
        "engagement.expired": "removed {entries:expired note} from the logs of cases",
        "reports.expired": "removed {texts:expired text} of reports, and of reasons for opening cases",
        "context.expired": "removed the context of {cases:ended case}",
        "posts.expired": "removed {posts:expired post}",
    },
    ("guidelines", "Guidelines and rules"): {
        "measures.changed": "changed the measures, leaving {measures:measure}",
        "rules.changed": "changed the rules, leaving {rules:rule}",
        "reply.saved": "saved one of the team's replies",
        "reply.deleted": "deleted one of the team's replies",
    },
    ("settings", "Settings"): {
        "server.opted-in": Either(
            "minutes",
            "had the project read the server at {host}, every {minutes:minute}",
            "had the project read the server at {host}",
        ),
        "server.opted-out": "stopped the project from reading the server",
        "mail.chosen": Either("wanted", "turned their daily mail on", "turned their daily mail off"),
        "review.changed": "changed the set-up",
    },
}
TASK_SENTENCES.add((TASK, _SENTENCES))


def _cases(viewer: Viewer, ids: set[int]) -> dict[int, Words]:
    is_moderator = Role.MODERATOR in viewer.roles

    def named(case: int, stage: str) -> Words:
        # A number leads to an account, and undecided or cleared accounts must not leave in an export.
        text = "a case" if viewer.is_exporting else f"case {case}"
        url = viewer.url("case", case) if is_moderator else ""
        return Words(text, url, hides_event=is_moderator and stage == Case.Stage.SECOND)

    stages = Case.objects.filter(project=viewer.project, pk__in=ids).values_list("pk", "stage")
    return {case: named(case, stage) for case, stage in stages}


_BLIND = (
    "You also moderate here, so what others did in a case that awaits its second review is left out until it closes."
)
LOOKUPS.add(Lookup("case", _cases, if_missing="a case", notices={Role.MODERATOR: _BLIND}))
