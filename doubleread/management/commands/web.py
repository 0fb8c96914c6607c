import ipaddress
import threading
from contextlib import closing
from typing import Any

from django.conf import settings
from django.core.management import CommandParser
from django.urls import reverse

from apps import demo
from apps.audit.models import Event
from apps.core.errors import Refused
from apps.projects.services.people import invite_first_administrator
from doubleread import hosts
from doubleread.management import base
from doubleread.serving.forking import ForkServer
from doubleread.serving.http_server import HttpServer
from doubleread.serving.scheduling import Dispatcher

_SECONDS_TO_FINISH = 10


class Command(base.Command):
    help = "Serve the pages alone, for workers that run elsewhere."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--host", default="127.0.0.1", metavar="H", help="0.0.0.0 lets other machines in (default: %(default)s)"
        )
        parser.add_argument(
            "--port", type=int, default=8000, metavar="N", help="0 takes a free one (default: %(default)s)"
        )
        parser.add_argument("--demo", action="store_true", help="add synthetic projects and a login per role")

    def handle(self, *args: Any, **options: Any) -> None:
        stop = base.stop_signal()
        settings.LISTENS_ON = options["host"]
        with closing(ForkServer()) as fork_server, closing(Dispatcher(fork_server)) as dispatcher:
            server = _listen(options["host"], options["port"], dispatcher)
            lines = _addresses(options["host"], server.port)
            lines += [f"Its data is in {base.data_places()}. Ctrl-C stops it."]
            if passwords := demo.load() if options["demo"] else {}:
                lines += ["", "Demo logins:", *_logins(passwords)]
            if token := invite_first_administrator():
                site = settings.PUBLIC_URL or _local_address(options["host"], server.port)
                lines += ["", "Make the first administrator with this link, which works once and until the next start:"]
                lines += [f"  {site}{reverse('join', args=[token])}"]
            self.stdout.write("\n".join(lines))
            self.stdout.flush()
            serving = threading.Thread(target=_serve, args=[server, stop], daemon=True)
            serving.start()
            try:
                self.run_until(stop)
            finally:
                server.stop(_SECONDS_TO_FINISH)
                serving.join()
            if not server.has_finished:
                raise Refused("The web server failed. The log above says where.")

    def run_until(self, stop: threading.Event) -> None:
        stop.wait()


def _serve(server: HttpServer, stop: threading.Event) -> None:
    try:
        server.run()
    finally:
        stop.set()


def _listen(host: str, port: int, dispatcher: Dispatcher) -> HttpServer:
    if not 0 <= port <= 65535:
        raise Refused(f"There is no port {port}: choose one from 1 to 65535.")
    try:
        return HttpServer(host, port, dispatcher)
    except (OSError, ValueError) as error:
        cause = str(getattr(error, "strerror", None) or error).rstrip(".")
        raise Refused(f"Cannot listen on {host}:{port}: {cause}. Choose another --port or --host.") from error


def _logins(passwords: dict[str, str]) -> list[str]:
    # From the audit log, since checking each password would take seconds.
    changes = Event.objects.filter(project=None, action__in=["password.changed", "password.reset"])
    changed = set(changes.filter(actor__username__in=passwords).values_list("actor__username", flat=True))
    return [f"  {name:<20}{'has a new password' if name in changed else each}" for name, each in passwords.items()]


def _local_address(host: str, port: int) -> str:
    # A socket on :: takes no IPv4.
    return _url({"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host), port)


def _url(host: str, port: int) -> str:
    return f"http://{hosts.as_in_a_url(host)}:{port}"


def _addresses(host: str, port: int) -> list[str]:
    lines = [f"Doubleread is at {settings.PUBLIC_URL or _local_address(host, port)}/"]
    if settings.PUBLIC_URL and _url(host, port) != settings.PUBLIC_URL:
        proxy = {"": "", "*": ", for a proxy"}.get(
            settings.TRUSTED_PROXY, f", for the proxy at {settings.TRUSTED_PROXY}"
        )
        lines += [f"It listens on {_url(host, port)}/{proxy}."]
    elif host in hosts.EVERY_INTERFACE:
        for address in map(ipaddress.ip_address, hosts.own_addresses()):
            is_listened_on = address.version == ipaddress.ip_address(host).version
            if is_listened_on and not address.is_loopback and not address.is_link_local:
                lines += [f"It also listens on {_url(str(address), port)}/"]
    return lines
