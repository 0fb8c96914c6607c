"""What is set for the operator's own server. It sends no request, since no project may have opted in."""

from collections.abc import Iterator

from apps.core.errors import Refused
from apps.review import servers
from doubleread.ops.doctor.findings import Finding, fault, is_unencrypted, note, ok


def check() -> Iterator[Finding]:
    try:
        server = servers.installed()
    except Refused as refusal:
        yield fault(str(refusal), "Mend it for the web server and for every worker.")
        return
    if server is None:
        yield note("No Mastodon or Ozone server is set, so no project reads reports.")
        return
    yield ok(f"Projects that opt in read {server.kind} at {server.host}. No request was sent to check it.")
    if is_unencrypted(server.address, server.host):
        yield note("Reports and the token travel unencrypted.", "Use https, unless the network is your own.")
