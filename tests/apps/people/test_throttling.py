import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from tests.apps.people.visits import NEW, PASSWORD, sign_in

IN, WRONG, THROTTLED = 302, 200, 429


def guess(times, name="ann", **options):
    return [sign_in(name, "wrong", **options).status_code for _ in range(times)]


@pytest.mark.parametrize("name", ["ann", "nobody"])
def test_after_five_failures_even_the_right_password_waits_whether_or_not_the_name_exists(ann, name):
    assert guess(5, name) == [WRONG] * 5
    reply = sign_in(name)
    assert reply.status_code == THROTTLED and "Try again in" in reply.text and 0 < int(reply["Retry-After"]) <= 900
    assert ["autofocus" in str(field) for field in reply.context["form"]] == [False, True]


def test_the_wait_ends_however_often_one_knocks_meanwhile(ann, monkeypatch):
    guess(5)
    now = time.time()
    monkeypatch.setattr(time, "time", lambda: now + 14 * 60)
    assert guess(5) == [THROTTLED] * 5
    monkeypatch.setattr(time, "time", lambda: now + 15 * 60)
    assert sign_in("ann").status_code == IN


def test_signing_in_clears_ones_own_failures_and_not_those_on_another_name(ann, root):
    guess(4), guess(5, "root")
    assert sign_in("ann").status_code == IN
    assert guess(2) + guess(1, "root") == [WRONG, WRONG, THROTTLED]


def test_guessing_from_many_addresses_leaves_each_one_try_and_locks_nobody_out(ann):
    for number in range(20):
        guess(1, address=f"198.51.100.{number}")
    assert guess(2, address="203.0.113.9") == [WRONG, THROTTLED]
    assert sign_in("ann").status_code == IN


def test_a_browser_that_has_signed_in_gets_past_a_stranger_at_its_address_but_only_for_its_own_name(ann, root):
    own = Client()
    sign_in("ann", client=own), own.post("/sign-out/")
    guess(5), guess(5, "root")
    assert [sign_in(name, client=own).status_code for name in ("root", "ann")] == [THROTTLED, IN]
    assert guess(6, client=own)[-2:] == [WRONG, THROTTLED]


def test_one_address_cannot_try_name_after_name(ann):
    client = Client()
    replies = [sign_in(f"name-{number}", client=client).status_code for number in range(101)]
    assert replies == [WRONG] * 100 + [THROTTLED]
    assert sign_in("ann", address="192.0.2.2").status_code == IN


def test_right_passwords_from_one_address_count_for_nothing(ann):
    client = Client()
    for _ in range(101):
        client.cookies.clear()
        assert sign_in("ann", client=client).status_code == IN


@pytest.mark.parametrize(
    ("first", "then"),
    [
        ({"address": "2001:db8::1"}, {"address": "2001:db8::2"}),
        ({"address": "192.0.2.1"}, {"address": "::ffff:192.0.2.1"}),
        ({}, {"x_forwarded_for": "203.0.113.7"}),
    ],
)
def test_the_same_source_in_another_guise_is_still_the_same(ann, first, then):
    guess(5, **first)
    assert guess(1, **then) == [THROTTLED]


def test_the_account_page_is_no_way_round(cast, ann):
    client, change = cast.client(ann), {"action": "password", "new": NEW, "again": NEW}
    for _ in range(5):
        client.post("/account/", change | {"current": "wrong"})
    assert "Too many tries" in client.post("/account/", change | {"current": PASSWORD}).text


def test_what_was_typed_is_not_stored_and_other_pages_never_look(cast, ann):
    guess(1, PASSWORD)
    stored = connection.cursor()
    stored.execute("SELECT cache_key FROM people_cache")
    keys = str(stored.fetchall())
    assert "password_per_name" in keys and "herons" not in keys and "192.0" not in keys
    with CaptureQueriesContext(connection) as queries:
        cast.client(ann).get("/")
    assert not [query for query in queries if "people_cache" in query["sql"]]


def test_tries_sent_at_once_do_not_pass_the_limit_together(transactional_db, cast):
    def try_once(_):
        try:
            return guess(1)[0]
        finally:
            connection.close()

    with ThreadPoolExecutor(12) as pool:
        replies = list(pool.map(try_once, range(12)))
    assert replies.count(WRONG) <= 5 and set(replies) <= {WRONG, THROTTLED}
