"""Erasing an account from the former copies of other people's posts, and from the remembered mapping."""

import re
from collections.abc import Container

from apps.archiving.scrubbing import ERASED
from apps.projects.models import Project
from apps.review.data import context
from apps.review.models import FormerPost, Setup
from apps.review.readers.names import canonical, in_address

_ADDRESS = re.compile(r"https?://\S+")


def redact_former_posts(project: Project, names: Container[str], posts: Container[str]) -> None:
    """Call once the posts themselves are redacted. `posts` holds the ids and addresses of the account's own."""

    def is_name(name: str) -> bool:
        return canonical(name) in names

    def is_theirs(address: str) -> bool:
        return bool(address) and (address in posts or is_name(in_address(address)))

    formers = FormerPost.objects.filter(post__project=project)
    fields = ("pk", "text", "replies_to", "context", "post__replies_to", "post__context")
    changes = {}
    for pk, text, parent, parts, parent_now, parts_now in formers.values_list(*fields).iterator(2000):
        # A poorer copy may not say whose post it answers or quotes, where the mended one does.
        gone = {part["kind"] for part in parts_now if part.get("erased")}
        blanked = [
            {"kind": part["kind"], "erased": True} if part["kind"] in gone and "at" not in part else part
            for part in parts
        ]
        redacted = {
            # A quotation that was mixed into the text has left its address there.
            "text": _ADDRESS.sub(lambda link: ERASED if is_theirs(link[0]) else link[0], text),
            "replies_to": ERASED if parent and (parent_now == ERASED or is_theirs(parent)) else parent,
            "context": context.without(blanked, is_name, posts.__contains__),
        }
        if list(redacted.values()) != [text, parent, parts]:
            changes[pk] = redacted
    for pk, redacted in changes.items():
        FormerPost.objects.filter(pk=pk).update(**redacted)


def forget_mapping(project: Project, names: Container[str]) -> None:
    """If a file's first post was taken for its header, that post is among the names of the columns."""
    if any(canonical(column) in names for column in (Setup.of(project).posts_mapping or {}).get("names", ())):
        Setup.objects.filter(project=project).update(posts_mapping=None)
