from collections import Counter

import pytest
from django.contrib.messages import get_messages
from django.core.exceptions import PermissionDenied

from apps.adjudication import services as adjudication
from apps.core.errors import Refused
from apps.corpus.models import Item
from apps.exchange import exporting, services
from apps.exchange.importing.options import ImportOptions
from apps.formats import registry
from apps.projects.models import Member, Project
from apps.review.data.sampling import masked, sample_posts
from apps.review.models import Account, Post, SampledPost, Setup


@pytest.fixture
def sample(cast, project, in_topic):
    return lambda count, posts=in_topic: sample_posts(actor=cast.manager, project=project, in_topic=posts, count=count)


def by(field):
    return Counter(SampledPost.objects.values_list(field, flat=True))


def test_a_sample_is_even_and_shows_no_account_or_group(cast, project, sample):
    sample(6)
    assert list(by("account").values()) == [1] * 6 and list(by("account__group").values()) == [2, 2, 2]
    rhetoric = Setup.of(project).rhetoric
    assert rhetoric.task == "rhetoric"
    assert list(Member.objects.filter(project=rhetoric).values_list("user", "role")) == [(cast.manager.pk, "manager")]
    stored = str(list(Item.objects.filter(project=rhetoric, meta={}).values_list("key", "text")))
    assert stored.count("for @user") == 6 and "example.org" not in stored


def test_only_training_accounts_are_sampled_and_no_post_twice(sample):
    sample(10)
    assert Item.objects.count() == 10
    assert "fewer than 300" in sample(300)
    assert set(by("account__split")) == {"train"} and set(by("item__text").values()) == {1}
    with pytest.raises(Refused, match="not sampled already"):
        sample(3)


def test_items_are_shuffled_across_groups(sample):
    sample(18)
    groups = list(SampledPost.objects.order_by("item").values_list("account__group", flat=True))
    assert groups != sorted(groups, key=["listed", "comparison", "control"].index)


def test_the_scarcest_group_sets_the_share(sample, in_topic):
    Post.objects.filter(pk=in_topic[18]).update(set_aside=True)
    sample(12, in_topic[:20])
    assert list(by("account__group").values()) == [1, 1, 1]


def test_a_refused_sample_leaves_no_project(cast, project, sample, in_topic):
    with pytest.raises(Refused, match="the other training accounts"):
        sample(6, in_topic[:9] + in_topic[18:])
    with pytest.raises(PermissionDenied):
        sample_posts(actor=cast.ann, project=project, in_topic=in_topic, count=6)
    assert Project.objects.count() == 1


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("@bo@example.org, .@cy and @di.example.org.", "@user, .@user and @user."),
        ("See https://example.org/@bo?x=1. Or (example.org/a...)", "See [link]. Or ([link]...)"),
        ("Write to bo@example.org or Ada_99", "Write to @user or @user"),
        ("Either/or, 3 @ 5, e.g. this", "Either/or, 3 @ 5, e.g. this"),
    ],
)
def test_mentions_and_links_are_masked(text, expected):
    assert masked(text, Account(key="42", handle="ada_99")) == expected


def test_every_export_withholds_sampled_text(cast, project, sample):
    sample(3)
    rhetoric, item = Setup.of(project).rhetoric, Item.objects.first()
    Member.objects.create(project=rhetoric, user=cast.judge, role="adjudicator")
    ruling = {"outcome": "settled", "answer": {"label": "none"}, "note": item.text}
    adjudication.rule(actor=cast.judge, project=rhetoric, item_id=item.pk, revision=0, **ruling)
    adjudication.comment(actor=cast.judge, project=rhetoric, item=item, text=item.text)
    exported = set()
    for format in registry.WRITABLE:
        for finals_only, count in ((False, 3), (True, 1)):
            notes, options = Counter(), {"format": format, "finals_only": finals_only}
            try:
                content = b"".join(exporting.export(actor=cast.manager, project=rhetoric, notes=notes, **options))
            except Refused:
                continue
            assert b"remark" not in content
            assert notes["sampled posts whose text, comments and notes are withheld"] == count
            exported.add(format)
    assert {"jsonl", "csv"} <= exported
    assert "3 sampled posts is withheld" in cast.client(cast.manager).get(f"/p/{rhetoric.slug}/export/").text


def test_a_review_project_has_no_items_to_import_or_export(cast, project):
    with pytest.raises(Refused, match="review import"):
        services.start_import(actor=cast.manager, project=project, content=None, name="", options=ImportOptions())
    with pytest.raises(Refused, match="review export"):
        exporting.export(actor=cast.manager, project=project, format="jsonl", finals_only=False, notes=Counter())
    for page in ("import", "export"):
        reply = cast.client(cast.manager).get(f"/p/queue/{page}/")
        assert reply.url == "/" and "is a review project" in str(*get_messages(reply.wsgi_request))
