"""What every resource shares: roles, validation, paging and its place in the schema."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, wraps
from typing import Any

from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from drf_spectacular.utils import OpenApiParameter, extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.exceptions import NotFound, ValidationError
from rest_framework.pagination import CursorPagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from apps.api.errors import ErrorSerializer
from apps.api.validation import validated
from apps.projects.access import check_roles, membership
from apps.projects.models import Role

STAFF = (Role.MANAGER, Role.ADJUDICATOR)
Method = Callable[..., Any]
_WHILE_ARCHIVED = ("change_project", "delete_project", "set_roles")
_FAILURES = (400, 401, 403, 404, 409, 413, 415, 429)


class Pages(CursorPagination):
    ordering = "pk"
    page_size = 100
    page_size_query_param = "limit"
    max_page_size = 1000

    def decode_cursor(self, request: Request) -> Any:
        try:
            cursor = super().decode_cursor(request)
            if cursor and cursor.position is not None:
                int(cursor.position)
        except (NotFound, ValueError):
            raise ValidationError({"cursor": "Take it from a page's “next” or “previous”."}) from None
        return cursor


class Resource(APIView):
    roles: set[str]  # the caller's, in the URL's project

    def page(self, rows: QuerySet[Any], show: Callable[[Sequence[Any]], Any]) -> Response:
        pages = Pages()
        return pages.get_paginated_response(show(pages.paginate_queryset(rows, self.request)))


def download(chunks: Iterator[bytes], name: str, content_type: str) -> StreamingHttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return StreamingHttpResponse(chunks, content_type=content_type, headers=headers)


@cache
def _page_of(row: Any) -> Any:
    links = {name: serializers.CharField(allow_null=True) for name in ("next", "previous")}
    return inline_serializer(f"{row.__name__.removesuffix('Serializer')}Page", {**links, "results": row(many=True)})


def operation(
    name: str,
    *any_of: Role,
    body: Any = None,
    query: Any = None,
    gives: dict[Any, Any] | None = None,
    lists: Any = None,
) -> Callable[[Method], Method]:
    """Check the caller's role, validate the request, and describe the method in the schema.

    The method gets its project in place of the slug, and the validated `body` or `query` as `given`. `gives` has the
    replies' serializers by status; for a paged list, `lists` is the serializer of one row.
    """

    def decorate(method: Method) -> Method:
        @wraps(method)
        def checked(self: Resource, request: Request, **arguments: Any) -> Any:
            if "slug" in arguments:
                arguments["project"], self.roles = membership(request.user, arguments.pop("slug"))
                check_roles(self.roles, any_of)
                # Most writes are refused when they log their audit event, but serving an item logs none.
                if request.method != "GET" and name not in _WHILE_ARCHIVED:
                    arguments["project"].require_not_archived()
            if body:
                arguments["given"] = validated(body(data=request.data))
            elif query:
                form = query(data=request.query_params)
                form.is_valid(raise_exception=True)
                arguments["given"] = form.validated_data
            return method(self, request, **arguments)

        summary, _, more = (method.__doc__ or "").partition("\n")
        paging = [OpenApiParameter("cursor", str), OpenApiParameter("limit", int, description="100; at most 1,000")]
        return extend_schema(
            operation_id=name,
            summary=summary.removesuffix("."),
            description=" ".join([*more.split(), *([f"Role: {' or '.join(any_of)}."] if any_of else [])]),
            tags=[method.__module__.removesuffix(".api").rpartition(".")[2]],
            request=body,
            parameters=[*([query] if query else []), *(paging if lists else [])],
            responses={**(gives or {200: _page_of(lists)}), **dict.fromkeys(_FAILURES, ErrorSerializer)},
        )(checked)

    return decorate
