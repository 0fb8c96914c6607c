import gc
import threading
from typing import Any

from django.conf import settings
from django.core.management import CommandParser
from django.core.wsgi import get_wsgi_application
from django.urls import reverse
from waitress import create_server

from apps.formats import limits
from apps.projects.errors import Refused
from apps.projects.services.people import invite_first_administrator
from apps.workspace import demo
from doubleread.management import base

_EVERY_INTERFACE = ("0.0.0.0", "::")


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
        server, address = _listen(options["host"], options["port"])
        passwords = demo.load() if options["demo"] else {}
        public = settings.PUBLIC_URL or address
        lines = [f"Doubleread is at {public}/", f"Its data is in {settings.HOME}. Ctrl-C stops it."]
        if public != address:
            proxy = f", for the proxy at {settings.TRUSTED_PROXY}" if settings.TRUSTED_PROXY else ""
            lines.insert(1, f"It listens on {address}/{proxy}.")
        if passwords:
            lines += ["", "Demo logins:", *(f"  {name:<20}{password}" for name, password in passwords.items())]
        if token := invite_first_administrator():
            lines += ["", "Make the first administrator with this link, which works once:"]
            lines += [f"  {public}{reverse('join', args=[token])}"]
        self.stdout.write("\n".join(lines))
        self.stdout.flush()
        gc.freeze()  # so that no request waits for a collection to go through all of Django
        threading.Thread(target=server.run, daemon=True).start()
        self.run_until(stop)
        # Requests under way finish, so that an answer is either acknowledged or visibly not saved.
        server.task_dispatcher.shutdown(cancel_pending=False)

    def run_until(self, stop: threading.Event) -> None:
        stop.wait()


def _proxy_options() -> dict[str, Any]:
    """Waitress drops X-Forwarded-* unless it is told whom to believe, and then applies them itself."""
    if not settings.TRUSTED_PROXY:
        return {}
    return {
        "trusted_proxy": settings.TRUSTED_PROXY,
        "trusted_proxy_count": settings.PROXY_COUNT,
        "trusted_proxy_headers": {"x-forwarded-for", "x-forwarded-proto"},
    }


def _listen(host: str, port: int) -> tuple[Any, str]:
    if not 0 <= port <= 65535:
        raise Refused(f"There is no port {port}: choose one from 1 to 65535.")
    name = "127.0.0.1" if host in _EVERY_INTERFACE else f"[{host}]" if ":" in host else host
    is_open = host in _EVERY_INTERFACE and not settings.EXTRA_HOSTS and not settings.PUBLIC_URL
    settings.ALLOWED_HOSTS.append("*" if is_open else name)
    # A little over the limit, for the form around the file and so that a near miss gets our own message.
    largest = limits.FILE.bytes + 10 * limits.MEGABYTE
    try:
        server = create_server(
            get_wsgi_application(),
            host=host,
            port=port,
            threads=8,
            ident="",
            max_request_body_size=largest,
            **_proxy_options(),
        )
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise Refused(f"Cannot listen on {host}:{port}: {cause}. Choose another --port or --host.") from error
    # A name with several addresses, such as localhost, gets another class of server.
    bound = server.effective_listen[0][1] if hasattr(server, "effective_listen") else server.effective_port
    return server, f"http://{name}:{bound}"
