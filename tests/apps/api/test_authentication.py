import re

import pytest
from django.core.cache import caches
from django.db import transaction
from django.test import Client
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.validation import validate_schema

from apps.api import authentication as admission
from apps.audit.models import Event
from apps.people.models import Token
from tests.test_permissions import objects_of

MANAGER, STAFF, ANNOTATOR = {"manager"}, {"manager", "judge"}, {"ann"}
MEMBERS = {"manager", "judge", "ann", "mod"}
MODERATION = {"manager", "mod"}
OPERATIONS = {
    **dict.fromkeys(["get_me", "list_projects"], MEMBERS | {"outsider"}),
    "create_project": MEMBERS | {"outsider"},  # its body is checked first, and its role in a test of its own
    **dict.fromkeys(["get_project", "list_questions"], MEMBERS),
    **dict.fromkeys(["save_questions", "change_question", "delete_question"], MANAGER),
    **dict.fromkeys(["change_project", "list_members", "set_roles", "invite", "add_items"], MANAGER),
    **dict.fromkeys(["put_predictions", "list_predictions", "delete_predictions"], MANAGER),
    **dict.fromkeys(["list_taggers", "show_predictions"], MANAGER),
    **dict.fromkeys(["cancel_job", "retry_job", "list_versions", "train", "activate_version", "prelabel"], MANAGER),
    **dict.fromkeys(["import_items", "undo_import", "export_items", "count_export_losses"], MANAGER),
    **dict.fromkeys(["list_verdicts", "fill_answers"], MANAGER),
    **dict.fromkeys(["get_prompt", "change_prompt", "opt_in", "opt_out", "estimate_tokens"], MANAGER),
    **dict.fromkeys(["try_prompt", "get_trial"], MANAGER),
    "get_label_studio_config": MANAGER,
    **dict.fromkeys(["push_posts", "push_follows", "propose", "delete_project"], MANAGER),
    **dict.fromkeys(["list_items", "get_item", "list_finals", "rule", "get_agreement", "list_jobs", "get_job"], STAFF),
    **dict.fromkeys(["list_entries", "save_entry", "remove_entry", "list_changes", "revert_change", "tag"], STAFF),
    **dict.fromkeys(["export_entries", "import_entries"], STAFF),
    **dict.fromkeys(["preview_rule", "settle", "undo_settlement"], MANAGER),
    **dict.fromkeys(["get_estimate", "get_sample", "ask_for_sample", "stop_sample"], MANAGER),
    **dict.fromkeys(["similar_items", "embed"], STAFF),
    "set_refitting": MANAGER,
    **dict.fromkeys(["list_markings", "preview_marking", "mark_model", "undo_marking"], MANAGER),
    "list_settlements": STAFF,
    **dict.fromkeys(["next_item", "submit", "skip", "flag"], ANNOTATOR),
    **dict.fromkeys(["list_decisions", "list_removals"], MODERATION),
}


@pytest.fixture(scope="module")
def schema():
    return SchemaGenerator().get_schema(public=True)


def operations(schema):
    return [(each["operationId"], method, path) for path, at in schema["paths"].items() for method, each in at.items()]


def visit(api, who, method, path, objects):
    if who != "anonymous":
        api.token(who)
    slug = objects["slug"] + ("-accounts" if "/review/" in path else "")
    with transaction.atomic():
        events = Event.objects.count()
        reply = api(who, method, path.format(**objects | {"slug": slug}), {})
        wrote = Event.objects.count() != events
        transaction.set_rollback(True)
    return reply, wrote


def test_the_schema_is_valid_and_the_table_holds_every_operation(schema):
    validate_schema(schema)
    assert {name for name, _, _ in operations(schema)} == set(OPERATIONS)


def test_an_operation_admits_its_roles_and_refuses_others_in_the_one_shape(api, schema):
    objects = objects_of(api.cast, "study")
    for name, method, path in operations(schema):
        caches["rates"].clear()  # there are more operations than failed requests that an address may make
        for who in (*MEMBERS, "outsider", "anonymous"):
            reply, wrote = visit(api, who, method, path, objects)
            if who in OPERATIONS[name]:
                assert reply.status_code not in (401, 403) and reply.status_code < 500, (name, who)
            else:
                status = {"anonymous": 401, "outsider": 404}.get(who, 403)
                assert (reply.status_code, wrote) == (status, False), (name, who)
                assert set(reply.json()["error"]) == {"code", "message", "details"}


def test_an_id_of_another_project_is_not_found(api, schema):
    ours, theirs = objects_of(api.cast, "study"), objects_of(api.cast, "other") | {"user_id": api.cast.outsider.pk}
    theirs["question_key"] = "theirs"
    valid = {"set_roles": {"roles": []}, "rule": {"revision": 0}, "flag": {"text": "?"}}
    for name, method, path in operations(schema):
        for parameter in set(re.findall(r"\{(\w+)\}", path)) - {"slug"}:
            for value in (theirs[parameter], 10**30):
                url = path.format(**ours | {parameter: value})
                assert api(max(OPERATIONS[name]), method, url, valid.get(name, {})).status_code == 404, name


def test_a_token_is_shown_once_stored_hashed_and_dead_once_revoked(cast):
    browser = cast.client(cast.ann)
    secret = browser.post("/account/tokens/", {"name": "my script"}).context["secret"]
    assert secret not in browser.get("/account/tokens/").text + str([*Token.objects.values(), *Event.objects.values()])

    def me():
        return Client().get("/api/v1/me/", headers={"Authorization": f"Bearer {secret}"})

    assert me().json()["username"] == "ann"
    assert browser.get("/api/v1/me/").status_code == 401
    assert Client().get("/", headers={"Authorization": f"Bearer {secret}"}).status_code == 302
    revoke = f"/account/tokens/{Token.objects.get().pk}/"
    assert (cast.client(cast.ben).post(revoke).status_code, me().status_code) == (404, 200)
    browser.post(revoke)
    assert me().json()["error"]["message"] == "The token is unknown or has been revoked."


def test_requests_are_limited_per_person_and_failures_per_address(api, settings, monkeypatch):
    settings.API_REQUESTS_PER_MINUTE = 2
    monkeypatch.setattr(admission, "_WINDOW", 10**10)
    replies = [api(who, "get", "/api/v1/me/") for who in ("ann", "ann", "ann", "ben")]
    assert [reply.status_code for reply in replies] == [200, 200, 429, 200]
    assert int(replies[2]["Retry-After"]) > 0 and replies[2].json()["error"]["code"] == "throttled"
    assert [api("anonymous", "get", "/api/v1/me/").status_code for _ in range(61)][-2:] == [401, 429]


@pytest.mark.parametrize(
    ("method", "address", "body", "status", "words"),
    [
        ("get", "/api/v1/nothing/", None, 404, "no such address"),
        ("post", "/api/v1/projects", None, 404, "ends in a slash"),
        ("delete", "items/", None, 405, "not allowed"),
        ("post", "items/", '{"items": [', 400, "not valid JSON"),
        ("post", "items/", '{"items": [{"text": "a\\u0000"}]}', 400, "NUL"),
        ("post", "items/", "[" * 100_000, 400, "nested"),
        ("post", "items/", b"\xff", 400, "not UTF-8"),
        ("post", "items/", {"items": [3]}, 400, "items.0: Expected a dictionary"),
        ("post", "items/", {"items": [{"text": "a", "label": "maybe"}]}, 409, "line 1: “maybe” is not one of"),
        ("get", "items/?cursor=cD14", None, 400, "cursor: Take it from"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_error_names_its_cause(api, method, address, body, status, words):
    api.cast.project()
    reply = api("manager", method, address, body)
    error = reply.json()["error"]
    assert reply.status_code == status and words in " ".join([error["message"], *error["details"]])
