"""Who may reach each route. A new route needs a line in ROUTES, and a new URL parameter one in `objects_of`."""

import uuid
from functools import lru_cache
from io import BytesIO

import pytest
from django.db import transaction
from django.test import Client
from django.urls import get_resolver, reverse

from apps.adjudication.models import Comment, Settlement
from apps.annotation.models import Round
from apps.audit.models import Event
from apps.exchange.models import Upload
from apps.formats.gazetteer import EntryRow
from apps.gazetteer.models import Entry
from apps.gazetteer.services.changes import save_entry
from apps.jobs import running, uploads
from apps.jobs.models import Job
from apps.labels.services import merge_labels
from apps.people.models import User
from apps.people.passwords import make_reset_link
from apps.projects.models import GuidelinesRevision, Invitation, Member
from apps.projects.services.people import invite
from apps.prompts.drafts import current
from apps.prompts.models import FrozenPrompt
from apps.releases.models import Release
from apps.releases.options import ReleaseOptions
from apps.releases.services import start_release
from apps.review.models import Account, Case, PostsUpload
from apps.taggers.models import Version
from tests.servers import ON_POSTGRESQL
from workers.tasks import HANDLERS

MANAGERS, ANNOTATORS, ADJUDICATORS = {"manager", "administrator"}, {"ann"}, {"judge"}
ADMINISTRATORS = {"administrator"}
STAFF = MANAGERS | ADJUDICATORS
MODERATORS = {"mod"}
MEMBERS = STAFF | ANNOTATORS | MODERATORS
SIGNED_IN = MEMBERS | {"outsider"}
EVERYONE = SIGNED_IN | {"anonymous"}

GAZETTEER = [
    *["inbox", "inbox-train", "look-for-errors", "entries", "harvest", "export-entries", "save-entry", "remove-entry"],
    *["entry-editor", "preview-entry", "tagging-outcome", "try-sentence", "tag-sentence", "changes", "revert-change"],
]
SETUP = ["data", "keeping", "topics", "fit", "evaluation", "propose", "rhetoric", "link", "empty", "undo"]
SETUP += ["preview", "discard"]
CASES = ["next", "open", "posts", "claim", "pass", "decide", "appeal", "hear", "again"]
CASES += ["interim", "interim-withdraw", "discuss", "settle", "third"]
LABELS = ["finish", "edit", "merge", "move", "retire", "undo"]
QUESTIONS = ["new", "download", "edit", "move", "retire", "delete"]
REVIEW_ROUTES = {
    **dict.fromkeys([f"setup-{step}" for step in SETUP], MANAGERS),
    **dict.fromkeys(["review-queue", "case", "cases-closed", "cases-dismiss", "case-erase"], MODERATORS),
    **dict.fromkeys([f"case-{action}" for action in CASES], MODERATORS),
    **dict.fromkeys(["case-context", "case-context-fetch"], MODERATORS),
    **dict.fromkeys(["rules", "oversight", "decisions-export", "account-erase"], MANAGERS | MODERATORS),
    **dict.fromkeys([f"case-engagement{step}" for step in ("", "-take", "-log", "-end")], MODERATORS),
    "replies": MANAGERS | MODERATORS,
    **dict.fromkeys(["case-mark", "opinions", "opinion-give", "opinion-withdraw"], MODERATORS),
    **dict.fromkeys(["marks-check", "rules-teaching"], MANAGERS),
    **dict.fromkeys([f"follow-{step}" for step in ("case", "tick", "untick", "read", "mail")], MODERATORS),
    **dict.fromkeys(["follow", "case-statement"], MODERATORS),
    "erased-measures": MANAGERS | MODERATORS,
    "measures": MANAGERS | MODERATORS,
    **dict.fromkeys(["setup-server", "server-rules"], MANAGERS),
    **dict.fromkeys(["server-pull", "server-job"], MANAGERS | MODERATORS),
    **dict.fromkeys(["case-fetch", "case-timeline", "case-dismiss-reports"], MODERATORS),
}
ROUTES = {
    **REVIEW_ROUTES,
    **dict.fromkeys(GAZETTEER, STAFF),
    **dict.fromkeys(["health", "sign-in", "sign-out", "join", "api-schema", "api-docs"], EVERYONE),
    **dict.fromkeys(["forgotten-password", "reset-password", "provider-begin", "provider-return"], EVERYONE),
    **dict.fromkeys(["home", "tokens", "account", "confirm-email"], SIGNED_IN),
    **dict.fromkeys(["everyone", "person-reset-link", "person-administrator", "person-remove"], ADMINISTRATORS),
    "sign-in-code": EVERYONE,
    "second-factor": SIGNED_IN,
    "person-clear-second-factor": ADMINISTRATORS,
    "require-second-factor": MANAGERS,
    **dict.fromkeys(["audit", "audit-export", "audit-job"], MANAGERS),
    **dict.fromkeys(["new-project", "archive", "archive-delete"], MANAGERS),
    **dict.fromkeys(["overview", "guidelines", "own-limits"], MEMBERS),
    "discussion": STAFF | ANNOTATORS,
    **dict.fromkeys(["items", "item", "reopen", "agreement", "agreement-headline", "jobs"], STAFF),
    **dict.fromkeys(["settings", "edit-guidelines", "people", "set-roles", "withdraw-invitation"], MANAGERS),
    **dict.fromkeys(["import", "roster", "export", "cancel-job", "retry-job"], MANAGERS),
    **dict.fromkeys(["taggers-shown", "taggers-delete"], MANAGERS),
    **dict.fromkeys(["taggers", "prelabel", "version", "activate-version", "compare-versions"], MANAGERS),
    **dict.fromkeys(["prompt", "prompt-sending", "prompt-trial", "prompt-version"], MANAGERS),
    **dict.fromkeys(["verdict", "verdict-items", "verdict-fill"], MANAGERS),
    **dict.fromkeys(["label", "revisit", "submit", "skip", "flag", "bring-back-skipped", "discussions"], ANNOTATORS),
    **dict.fromkeys(["draft", "own-answers"], ANNOTATORS),
    **dict.fromkeys(["questions", *(f"questions-{part}" for part in QUESTIONS)], MANAGERS),
    **dict.fromkeys([f"agreement-{part}" for part in ("labels", "pairs", "groups", "time", "anchoring")], STAFF),
    **dict.fromkeys([f"guidelines-{part}" for part in ("history", "changes", "read", "revision")], MEMBERS),
    **dict.fromkeys(["labels", *(f"labels-{part}" for part in LABELS), "guidelines-restore", "serving"], MANAGERS),
    **dict.fromkeys(["calibration", "calibration-round"], STAFF | ANNOTATORS),
    **dict.fromkeys(["calibration-start", "calibration-end", "gold-share", "doubts-search"], MANAGERS),
    **dict.fromkeys(["gold", "gold-add", "gold-item", "send-back", "doubts", "doubts-dismiss"], STAFF),
    "doubts-accept": ADJUDICATORS,
    **dict.fromkeys(["annotators", "annotators-person", "analyses", "analyses-number", "analyses-errors"], MANAGERS),
    **dict.fromkeys(["releases", *(f"releases-{part}" for part in ("new", "show", "download", "delete"))], MANAGERS),
    **dict.fromkeys(["estimate", "estimate-sample", "estimate-stop", "estimate-fill"], MANAGERS),
    "similar-items": STAFF,
    "set-refitting": MANAGERS,
    "disputes": STAFF,
    **dict.fromkeys(["settle", "settle-preview", "settle-apply", "settle-undo"], MANAGERS),
    "likely-label": ADJUDICATORS,
    "annotators-models": MANAGERS,
    **dict.fromkeys(["import-preview", "import-discard", "import-undo", "import-forget"], MANAGERS),
    **dict.fromkeys(["adjudicate", "adjudicate-item", "adjudicate-next", "rule", "ruling-draft"], ADJUDICATORS),
}
READ_ONLY = {("rules", "mod"), ("measures", "mod")}
# The API's nameless routes have their table in tests/apps/api, and the other two have tests of their own.
ELSEWHERE = (None, "tokens-revoke", "archive-finish")
PARAMETERS = {
    route.name: set(route.pattern.converters)
    for app in get_resolver().url_patterns
    for route in app.url_patterns
    if route.name not in ELSEWHERE
}
CLIENT = Client()  # shared, since each new one loads the middleware again
JUNK = ["", "\0", "-1", "9" * 4300, "[(%😀"]
FIELDS = (
    "q state label labels after cell done total based_on text revision outcome reason note roles name task scale "
    "readings overlap_percent unassisted_percent shown_meta username password next spans decided submissions "
    "mode context replaces first sentence item version account cases posts rule rules lapses_on grounds result stage "
    "format part topic topics base base_rate threshold count rhetoric kind language retention_days daily_limit "
    "summary number since names description place into back items annotation comment percent source random_percent "
    "page folds confidence group control cluster column by width download seed train dev test "
    "step statement link wanted apply tell lift unknown "
    "instructions examples max_tokens stamp cap parallel host "
    "action current new again email days invitation code error administrator confirmed required "
    "tier entry day shown release remove reply_id rule_id category engagements "
    "severity measure_id usual name-1 action-1 outcome-1 label-1 "
    "replace list withdrawn lost_replies sent_back tagger epsilon people gave"
)


def objects_of(cast, slug):
    project = cast.project("spans", ["PER", "P"], slug=slug)
    cast.load(project, [{"id": "a", "text": "Hi Mira"}, {"text": "Hi", "spans": []}])
    item = cast.label_next(cast.ann, project, spans=[])
    change = save_entry(actor=cast.judge, project=project, row=EntryRow("Mira", "PER"))
    Comment.objects.create(item=item, author=cast.judge, text="Why?")
    job = Job.objects.create(project=project, actor=cast.manager, name="import", queue="previews", state="done")
    version = Version.objects.create(
        project=project,
        question=project.question,
        job=job,
        number=job.pk + 100,
        key=uuid.uuid4(),
        tagger="tybert",
        seed=0,
        learned_from=0,
    )
    FrozenPrompt.objects.create(version=version, **current(project.question).as_fields())
    review = cast.project("review", (), slug=f"{slug}-accounts")
    cast.administrator = User.objects.get_or_create(username="root", is_superuser=True)[0]
    cast.mod = User.objects.get_or_create(username="mod")[0]
    Member.objects.bulk_create(Member(project=each, user=cast.mod, role="moderator") for each in (project, review))
    account = Account.objects.create(project=review, key="someone@example.org")
    number = job.pk + 100
    GuidelinesRevision.objects.create(project=project, number=number, text="Mark names.", by=cast.manager)
    Settlement.objects.create(project=project, number=number, rule="majority", by=cast.manager)
    Round.objects.create(project=project, number=number, is_open=False)
    release = start_release(
        actor=cast.manager, project=project, options=ReleaseOptions("v1", dev_percent=0, test_percent=0), send=False
    )
    running.run(release.pk, HANDLERS)
    merge = merge_labels(
        actor=cast.manager,
        project=project,
        label_id=project.question.label_list[1].pk,
        into_id=project.question.label_list[0].pk,
    )
    posts = uploads.keep(BytesIO(b"account,text\na,Hi"))
    return {
        "slug": slug,
        "of_review": {
            "job_id": Job.objects.create(project=review, actor=cast.manager, name="import-review", state="done").pk,
            "upload_id": PostsUpload.objects.create(project=review, file=posts).pk,
        },
        "question_id": project.question.pk,
        "question_key": project.question.key,
        "label_id": project.question.label_list[0].pk,
        "upload_id": Upload.objects.create(project=project, file=uploads.keep(BytesIO(b"Hi")), name="a", size=2).pk,
        "merge_id": merge.pk,
        "release_id": Release.objects.get(project=project).pk,
        "round_number": number,
        "case_id": Case.objects.create(project=review, account=account, opened_by=cast.mod).pk,
        "change_id": change.pk,
        "entry_id": Entry.objects.get(project=project).pk,
        "token": invite(actor=cast.manager, project=project, roles=["annotator"]),
        "invitation_id": Invitation.objects.get(project=project).pk,
        "item_id": item.pk,
        "job_id": job.pk,
        "number": version.number,
        "user_id": cast.cat.pk,
        "person_id": cast.cat.pk,
        "secret": make_reset_link(actor=cast.administrator, user=cast.cat),
    }


@lru_cache(len(EVERYONE))
def session_of(cast, who):
    return cast.client(getattr(cast, who)).cookies["sessionid"].value


def visit(cast, who, route, objects, method, data=None, **headers):
    """The reply, and whether anything was recorded. Each visit is undone, so that none prepares the next."""
    CLIENT.cookies.clear()
    if who != "anonymous":
        CLIENT.cookies["sessionid"] = session_of(cast, who)
    with transaction.atomic():
        if route in REVIEW_ROUTES:
            objects = objects | objects["of_review"] | {"slug": f"{objects['slug']}-accounts"}
        url = reverse(route, kwargs={name: objects[name] for name in PARAMETERS[route]})
        events = Event.objects.count()
        reply = getattr(CLIENT, method)(url, data or {"csrfmiddlewaretoken": "-"}, headers=headers)
        wrote = Event.objects.count() != events
        transaction.set_rollback(True)
    return reply, wrote


def test_the_table_holds_every_route():
    assert set(ROUTES) == set(PARAMETERS)


@pytest.mark.once
@pytest.mark.parametrize("who", sorted(EVERYONE))
def test_a_route_admits_its_roles_and_nobody_else(cast, who):
    objects = objects_of(cast, "study")
    for route in ROUTES:
        for method in ("get", "post"):
            reply, wrote = visit(cast, who, route, objects, method)
            to_sign_in = reply.get("Location", "").startswith("/sign-in/?next=")
            if who in ROUTES[route] and (method == "get" or (route, who) not in READ_ONLY):
                assert reply.status_code in (200, 204, 302, 405) and not to_sign_in, (route, method)
            elif who == "anonymous":
                assert to_sign_in and not wrote, (route, method)
            else:
                hidden = (who == "outsider" and "slug" in PARAMETERS[route]) or route == "discussion"
                assert (reply.status_code, wrote) == (404 if hidden else 403, False), (route, method)


@pytest.mark.parametrize("kind", ["of another project", "too large for the database"])
def test_an_id_that_is_not_the_projects_is_not_found(cast, kind):
    ours, theirs = objects_of(cast, "study"), objects_of(cast, "other") | {"user_id": cast.outsider.pk}
    for route, allowed in ROUTES.items():
        of_no_project = {"person_id"} if kind == "of another project" else set()
        for name in PARAMETERS[route] - {"slug", "token", "secret"} - of_no_project:
            foreign = theirs | (theirs["of_review"] if route in REVIEW_ROUTES else {})
            wrong = {name: foreign[name] if kind == "of another project" else 10**30}
            objects = ours | wrong | {"of_review": ours["of_review"] | wrong}
            reply, wrote = visit(cast, max(allowed), route, objects, "post")
            assert (reply.status_code, wrote) == (404, False), route


@pytest.mark.parametrize("junk", ["\0", "[(%😀"] if ON_POSTGRESQL else JUNK, ids=lambda junk: ascii(junk[:5]))
def test_junk_in_a_query_or_a_form_is_no_server_error(cast, junk):
    objects = objects_of(cast, "study")
    data = dict.fromkeys(FIELDS.split(), junk)
    for route, allowed in ROUTES.items():
        who = max(allowed & MEMBERS)
        assert visit(cast, who, route, objects, "get", data)[0].status_code < 500, route
        assert visit(cast, who, route, objects, "post", data, hx_request="true")[0].status_code < 500, route
    reply, _ = visit(cast, "ann", "submit", objects, "post", data | {"spans": "[]"}, hx_request="true")
    assert reply.status_code == (409 if "\0" in junk else 200)


def test_a_page_for_the_other_kind_of_project_is_no_server_error(cast):
    objects_of(cast, "study")
    for route, allowed in ROUTES.items():
        if PARAMETERS[route] == {"slug"}:
            url = reverse(route, args=["study" if route in REVIEW_ROUTES else "study-accounts"])
            client = cast.client(getattr(cast, max(allowed)))
            assert max(client.get(url).status_code, client.post(url).status_code) < 500, route
