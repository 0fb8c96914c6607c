"""Push posts and follows, and list mutes and blocks. The API gives no scores or lists, and takes no decisions."""

import io
import json
from collections.abc import Iterable
from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.api.base import Router, page
from apps.api.resources.jobs import JobSerializer, started
from apps.formats.cells import join_row
from apps.projects.models import Project, Role
from apps.review.access import require_review
from apps.review.cases import exports
from apps.review.cases.queries import in_force
from apps.review.data.importing import start_import
from apps.review.pipeline.services import start_proposing
from apps.review.readers.post_columns import PostRole

api = Router("review")
_ROLES = (Role.MODERATOR, Role.MANAGER)


class PostsSerializer(serializers.Serializer):
    posts = serializers.ListField(
        child=serializers.DictField(),
        min_length=1,
        help_text="{id, account, text, created_at}, or as Mastodon, Bluesky or X give them",
    )
    columns = serializers.DictField(
        child=serializers.ChoiceField(list(map(str, PostRole))),
        required=False,
        help_text="A role for each key that is not named as usual. It is remembered for later posts with such keys",
    )
    new_mapping = serializers.BooleanField(required=False, help_text="Forget the roles that earlier posts were given")
    skip_bad = serializers.BooleanField(default=False)


class FollowSerializer(serializers.Serializer):
    account = serializers.CharField()
    follows = serializers.CharField()


class FollowsSerializer(serializers.Serializer):
    follows = FollowSerializer(many=True, min_length=1)
    skip_bad = serializers.BooleanField(default=False)


class TierSerializer(serializers.Serializer):
    tier = serializers.ChoiceField(
        list(exports.TIERS),
        required=False,
        help_text="The least severity: 1 is all, 2 serious and severe, 3 severe only. Read removals with the same tier",
    )


class _MeasureSerializer(serializers.Serializer):
    account = serializers.CharField()
    handle = serializers.CharField()
    outcome = serializers.CharField(help_text="mute or block")
    severity = serializers.IntegerField(required=False, allow_null=True, help_text="1 to 3. Given only with a tier")


class DecisionSerializer(_MeasureSerializer):
    rule = serializers.CharField()
    decided_on = serializers.DateField()
    lapses_on = serializers.DateField()


class RemovalSerializer(_MeasureSerializer):
    reason = serializers.CharField(help_text="lapsed, reversed or replaced; with a tier, also softened")
    removed_on = serializers.DateField()


class _PageSerializer(serializers.Serializer):
    next = serializers.CharField(allow_null=True)
    previous = serializers.CharField(allow_null=True)
    erased = serializers.IntegerField(
        help_text="How many the whole list leaves out, since their account was erased. The Export page finds them"
    )
    unrated = serializers.IntegerField(
        required=False, help_text="With a tier: how many it leaves out, since their decision has no severity"
    )


class DecisionPageSerializer(_PageSerializer):
    results = DecisionSerializer(many=True)


class RemovalPageSerializer(_PageSerializer):
    results = RemovalSerializer(many=True)


def _start_import(request: Request, project: Project, kind: str, lines: Iterable[str], **options: Any) -> Response:
    content = io.BytesIO("".join(lines).encode())
    return started(start_import(actor=request.user, project=project, kind=kind, content=content, **options))


@api.post("review/posts/", Role.MANAGER, body=PostsSerializer, gives={202: JobSerializer})
def push_posts(request: Request, project: Project, given: dict[str, Any]) -> Response:
    """Push posts."""
    lines = (f"{json.dumps(post)}\n" for post in given.pop("posts"))
    return _start_import(request, project, "posts", lines, **given)


@api.post("review/follows/", Role.MANAGER, body=FollowsSerializer, gives={202: JobSerializer})
def push_follows(request: Request, project: Project, given: dict[str, Any]) -> Response:
    """Push who follows whom."""
    rows = [("account", "follows"), *((each["account"], each["follows"]) for each in given["follows"])]
    return _start_import(request, project, "follows", map(join_row, rows), skip_bad=given["skip_bad"])


@api.post("review/propose/", Role.MANAGER, gives={202: JobSerializer})
def propose(request: Request, project: Project) -> Response:
    """Score the accounts with new posts, and open cases for moderators."""
    return started(start_proposing(actor=request.user, project=project))


def _listed(request: Request, project: Project, tier: int | None, *, are_in_force: bool) -> Response:
    require_review(request.user, project, *_ROLES)
    decisions, standing = exports.exportable(project, tier), in_force(project).values("pk")
    decisions = decisions.filter(pk__in=standing) if are_in_force else decisions.exclude(pk__in=standing)
    reply = page(request, decisions, lambda rows: [exports.as_row(each, tier) for each in rows])
    reply.data["erased"] = sum(each.is_in_force == are_in_force for each in exports.of_erased_accounts(project, tier))
    if tier:
        reply.data["unrated"] = len(exports.unrated(project, tier)) if are_in_force else 0
    exports.record_export(request.user, project, format="api", rows=len(reply.data["results"]), tier=tier)
    return reply


@api.get(
    "review/decisions/", *_ROLES, query=TierSerializer, lists=DecisionSerializer, gives={200: DecisionPageSerializer}
)
def list_decisions(request: Request, project: Project, given: dict[str, Any]) -> Response:
    """The mutes and blocks that stand."""
    return _listed(request, project, given.get("tier"), are_in_force=True)


@api.get("review/removals/", *_ROLES, query=TierSerializer, lists=RemovalSerializer, gives={200: RemovalPageSerializer})
def list_removals(request: Request, project: Project, given: dict[str, Any]) -> Response:
    """The mutes and blocks to lift."""
    return _listed(request, project, given.get("tier"), are_in_force=False)
