"""The reporter is often the one whom a reported post answers or quotes."""

import pytest
from django.apps import apps

from apps.archiving.services import delete_project
from apps.review.cases.statement import _is_aimed
from apps.review.data.erasing import erase_named
from apps.review.models import AccountOnServer, Connection, Post, PostContext, PostOnServer, Report
from apps.review.servers.comments import without_names
from tests.mastodon_server import DOMAIN, REPORTER

pytestmark = pytest.mark.once
NAME = REPORTER["username"]


def everything():
    return str([list(model._base_manager.values()) for model in apps.get_models()])


def test_a_signature_leaves_the_comment(desk, server):
    own_id = server.account(NAME, display_name="Wren Quill")["id"]
    desk.reported(comment=f"Not wrens. Wren Quill ({NAME.title()}, {own_id})")
    assert Report.objects.get().comment == "Not wrens. [removed] ([removed], [removed])"


@pytest.mark.parametrize(
    ("user", "comment", "kept"),
    [
        ("a", "It is a lie. @a@example.org", "It is a lie. [removed]"),
        ("far.example.org", "See https://far.example.org/@kit/1", "See https://far.example.org/@kit/1"),
    ],
)
def test_a_short_name_or_a_forwarding_server_takes_no_other_words_along(user, comment, kept):
    assert without_names(comment, usernames=[user], others=["", "7"]) == kept


def test_a_quoted_reporter_is_held_with_no_name_and_erasure_reaches_their_words(desk, server):
    quote = {"state": "accepted", "quoted_status": server.post(NAME, "I won my race, @sam")}
    case = desk.reported("kit", "First words.")
    server.report("kit", [server.post("kit", "What a cheat", quote=quote)])
    desk.pull()
    assert "I won my race, @user" in desk.page("ann", "case", case)
    assert NAME not in everything() and server.account(NAME)["id"] not in everything()
    assert _is_aimed(Post.objects.get(text="What a cheat"))  # so a statement leaves its link out

    assert erase_named(actor=desk.cast.ann, project=desk.project, name=f"{NAME}@{DOMAIN}").quotations == 1
    server.report("kit", [server.post("kit", "Still a cheat", quote=quote)])
    desk.pull()
    assert Post.objects.count() == 3 and "I won my race" not in everything()


def test_deleting_the_project_takes_all_that_a_pull_stored(desk, server):
    server.report("kit", [server.post("kit", "Unkind", reply_to=server.post("sam", "Answered"))], comment="Look")
    desk.pull()
    stored = (Report, Connection, AccountOnServer, PostOnServer, PostContext)
    assert all(model.objects.exists() for model in stored)
    assert delete_project(actor=desk.cast.manager, project=desk.project, typed=desk.project.slug)
    assert not any(model.objects.exists() for model in stored)
