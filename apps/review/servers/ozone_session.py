"""Signing in to Ozone as its own clients do: with a session on the account's PDS, which passes each request on."""

import re
import time
from typing import Any

from apps.review.readers.quoting import words_at
from apps.review.servers.client import Client
from apps.review.servers.server import ServerError, Wait

_KEPT_FOR = 3600  # seconds; a PDS's access token lasts two hours
_STALE = ("ExpiredToken", "InvalidToken")
# A PDS lets an account sign in 300 times a day, so a worker's jobs share a session. It is held in memory only.
_sessions: dict[tuple[str, ...], tuple[float, str, str]] = {}


class Session:
    """It sends nothing until it is asked for something. The password and the token go to the PDS alone."""

    def __init__(self, ozone: Client, pds: str, handle: str, app_password: str, wait: Wait) -> None:
        self._ozone, self._pds, self._wait = ozone, pds, wait
        self._credentials = {"identifier": handle, "password": app_password}
        self._key = (ozone.address, pds, handle, app_password)

    @property
    def labeler(self) -> str:
        """The DID of the moderation service."""
        return self._opened()[0]

    def query(self, method: str, **parameters: Any) -> Any:
        try:
            return self._query(method, parameters)
        except ServerError as error:
            if error.code not in _STALE:
                raise
        _sessions.pop(self._key, None)
        return self._query(method, parameters)

    def _query(self, method: str, parameters: dict[str, Any]) -> Any:
        labeler, token = self._opened()
        headers = {"Authorization": f"Bearer {token}", "atproto-proxy": f"{labeler}#atproto_labeler"}
        try:
            return Client(self._pds, headers, self._wait).get(f"/xrpc/{method}", **parameters)
        except ServerError as error:
            if error.status in (401, 403) and error.code not in _STALE:
                advice = "Add it to Ozone's team, with the role Triage."
                raise self._ozone.error(f"does not let the account in. {advice}", error.status) from None
            raise

    def _opened(self) -> tuple[str, str]:
        if not (kept := _sessions.get(self._key)) or kept[0] < time.time():
            kept = _sessions[self._key] = (time.time() + _KEPT_FOR, self._find_labeler(), self._sign_in())
        return kept[1:]

    def _find_labeler(self) -> str:
        did = words_at(self._ozone.get("/.well-known/ozone-metadata.json"), "did")
        if not re.fullmatch(r"did:[a-z]+:[A-Za-z0-9._:%-]+", did):
            raise self._ozone.error("does not name its DID. Check that the address is Ozone's.")
        return did

    def _sign_in(self) -> str:
        pds = Client(self._pds, {}, self._wait)
        token = words_at(pds.sign_in("/xrpc/com.atproto.server.createSession", self._credentials), "accessJwt")
        if not re.fullmatch(r"[!-~]+", token):
            raise pds.error("gave no session. Check that the address is that of the account's PDS.")
        return token
