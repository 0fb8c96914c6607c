"""What every operation shares: its address, roles, validation, paging and its place in the schema."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partialmethod, wraps
from typing import Any

from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from django.urls import URLPattern, path
from django.utils.http import content_disposition_header
from drf_spectacular.utils import OpenApiParameter, extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.exceptions import NotFound, ValidationError
from rest_framework.pagination import CursorPagination
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from apps.api.errors import ErrorSerializer
from apps.api.validation import validated
from apps.projects.access import check_roles, membership
from apps.projects.models import Role

STAFF = (Role.MANAGER, Role.ADJUDICATOR)
View = Callable[..., Any]
_WHILE_ARCHIVED = ("change_project", "delete_project", "set_roles")
_FAILURES = (400, 401, 403, 404, 409, 413, 415, 429)
_QUESTION = OpenApiParameter("question", str, description="Its key, in a project with several")
_PAGING = [OpenApiParameter("cursor", str), OpenApiParameter("limit", int, description="100; at most 1,000")]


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


def page(request: Request, rows: QuerySet[Any], show: Callable[[Sequence[Any]], Any]) -> Response:
    pages = Pages()
    return pages.get_paginated_response(show(pages.paginate_queryset(rows, request)))


def download(chunks: Iterator[bytes], name: str, content_type: str) -> StreamingHttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return StreamingHttpResponse(chunks, content_type=content_type, headers=headers)


@cache
def _page_of(row: Any) -> Any:
    links = {name: serializers.CharField(allow_null=True) for name in ("next", "previous")}
    return inline_serializer(f"{row.__name__.removesuffix('Serializer')}Page", {**links, "results": row(many=True)})


class Router:
    """Makes functions into operations, as in `@api.get("items/", Role.MANAGER)`. Their names are their ids."""

    def __init__(self, tag: str) -> None:
        self._tag = tag
        self._attributes = defaultdict[str, dict[str, Any]](dict)  # of each route's `APIView`

    def urls(self) -> list[URLPattern]:
        views: dict[str, Any] = {route: type("Resource", (APIView,), each) for route, each in self._attributes.items()}
        return [path(route, view.as_view()) for route, view in views.items()]

    def _operation(
        self,
        verb: str,
        address: str,
        *any_of: Role,
        body: Any = None,
        query: Any = None,
        gives: dict[Any, Any] | None = None,
        lists: Any = None,
        per_question: bool = False,
    ) -> Callable[[View], View]:
        """Check the caller's role, validate the request, and describe the function in the schema.

        `address` lies under the project's, unless it begins with a slash. The function gets the project in place of the
        slug, and the validated `body` or `query` as `given`. `gives` has the replies' serializers by status; for a
        paged list, `lists` is the serializer of one row. With `per_question`, `?question=KEY` puts one in focus.
        """
        route = f"api/v1{address}" if address.startswith("/") else f"api/v1/projects/<slug:slug>/{address}"
        if body and "file" in body._declared_fields:
            self._attributes[route]["parser_classes"] = [MultiPartParser]

        def decorate(view: View) -> View:
            @wraps(view)
            def checked(resource: APIView, request: Request, **arguments: Any) -> Any:
                if "slug" in arguments:
                    arguments["project"], request.roles = membership(request.user, arguments.pop("slug"))
                    check_roles(request.roles, any_of)
                    # Most writes are refused when they log their audit event, but serving an item logs none.
                    if verb != "get" and view.__name__ not in _WHILE_ARCHIVED:
                        arguments["project"].require_not_archived()
                parameters = request.query_params.copy()
                if per_question:
                    arguments["project"] = arguments["project"].about(parameters.pop("question", [None])[-1])
                if body:
                    arguments["given"] = validated(body(data=request.data))
                elif query:
                    arguments["given"] = query().run_validation(parameters)
                return view(request, **arguments)

            summary, _, more = (view.__doc__ or "").partition("\n")
            self._attributes[route][verb] = extend_schema(
                operation_id=view.__name__,
                summary=summary.removesuffix("."),
                description=" ".join([*more.split(), *([f"Role: {' or '.join(any_of)}."] if any_of else [])]),
                tags=[self._tag],
                request=body,
                parameters=[*([query] if query else []), *(_PAGING if lists else []), *[_QUESTION] * per_question],
                responses={**(gives or {200: _page_of(lists)}), **dict.fromkeys(_FAILURES, ErrorSerializer)},
            )(checked)
            return view

        return decorate

    get = partialmethod(_operation, "get")
    post = partialmethod(_operation, "post")
    put = partialmethod(_operation, "put")
    patch = partialmethod(_operation, "patch")
    delete = partialmethod(_operation, "delete")
