"""The host names that the site answers to. Answering to any name would allow DNS rebinding attacks."""

import socket
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import ifaddr
from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.http.request import split_domain_port

EVERY_INTERFACE = ("0.0.0.0", "::")
_HOSTS_FILE, _RESOLVER_FILE = Path("/etc/hosts"), Path("/etc/resolv.conf")


class HostMiddleware:
    """Adds the server's own names to ALLOWED_HOSTS as they are asked for, since a laptop's address can change."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        try:
            request.get_host()
        except DisallowedHost:
            name, _ = split_domain_port(request.headers.get("Host", ""))
            if name not in _names_of_the_listening_address():
                return _refusal(name)
            settings.ALLOWED_HOSTS = [*settings.ALLOWED_HOSTS, name]
        return self.get_response(request)


def as_in_a_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def own_addresses() -> list[str]:
    found = (each.ip for adapter in ifaddr.get_adapters() for each in adapter.ips)
    return [address if isinstance(address, str) else address[0] for address in found]


def _names_of_the_listening_address() -> set[str]:
    if settings.LISTENS_ON not in EVERY_INTERFACE:
        return {as_in_a_url(settings.LISTENS_ON).lower()} - {""}
    if settings.PUBLIC_URL:
        return set()
    addresses = own_addresses()
    return {as_in_a_url(each).lower() for each in (settings.LISTENS_ON, *addresses, *_own_names(addresses))} - {""}


def _own_names(addresses: list[str]) -> Iterator[str]:
    """This machine's names, from its own files. `socket.getfqdn` would ask a name server."""
    name = socket.gethostname()
    short = name.partition(".")[0]
    yield from (name, short, f"{short}.local")
    for first, *rest in _lines(_HOSTS_FILE):
        # An ad blocker's hosts file points other sites' names at loopback.
        is_loopback = first.startswith("127.") or first == "::1"
        if name in rest or short in rest or (first in addresses and not is_loopback):
            yield from rest
    for first, *rest in _lines(_RESOLVER_FILE):
        if first in ("domain", "search"):
            yield from (f"{short}.{domain}".rstrip(".") for domain in rest)


def _lines(path: Path) -> Iterator[list[str]]:
    with suppress(OSError):
        lines = path.read_text(errors="replace").splitlines()
        yield from filter(None, (line.partition("#")[0].split() for line in lines))


def _refusal(name: str) -> HttpResponse:
    message = "The request names no host, or one that is not valid.\n"
    if name:
        message = (
            f"Doubleread does not answer to the name {name}.\n"
            f"If that is its name, whoever runs the server can set DOUBLEREAD_HOSTS={name} and start it again.\n"
        )
    return HttpResponseBadRequest(message, content_type="text/plain; charset=utf-8")
