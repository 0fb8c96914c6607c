import pytest
from django.core.cache import caches
from django.test import Client

from apps.people.tokens.services import create_token


class Api:
    def __init__(self, cast):
        self.cast, self._tokens, self._client = cast, {}, Client(enforce_csrf_checks=True)

    def token(self, who):
        if who not in self._tokens:
            user = getattr(self.cast, who)
            self._tokens[who] = create_token(actor=user, owner=user, name="test")
        return self._tokens[who]

    def __call__(self, who, method, address, data=None, *, form=False):
        """An address without a leading slash lies in the project "study"."""
        url = address if address.startswith(("/", "http")) else f"/api/v1/projects/study/{address}"
        headers = {"Authorization": f"Bearer {self.token(who)}"} if who != "anonymous" else {}
        sent = {} if form or method == "get" else {"content_type": "application/json"}
        return getattr(self._client, method)(url, data, headers=headers, **sent)


@pytest.fixture
def api(cast):
    caches["rates"].clear()
    return Api(cast)
