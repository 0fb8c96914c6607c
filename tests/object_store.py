"""A throwaway S3-compatible store on a free loopback port, served from a thread."""

import itertools
import logging
import threading
from functools import cache

import requests
from moto.server import create_backend_app
from werkzeug.serving import make_server

from doubleread.storage import storages


class ObjectStore:
    def __init__(self):
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self._app, self._numbers = create_backend_app("s3"), itertools.count(1)
        self.admits = lambda method, path: True  # it may also wait, which holds the client at a known request
        server = make_server("127.0.0.1", 0, self._answer, threaded=True)
        self.url = f"http://127.0.0.1:{server.port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()

    def _answer(self, request, start_response):
        if self.admits(request["REQUEST_METHOD"], request["PATH_INFO"]):
            return self._app(request, start_response)
        start_response("403 Forbidden", [])
        return [b""]

    def new_environment(self):
        """The variables for an empty bucket."""
        bucket = f"bucket-{next(self._numbers)}"
        with requests.Session() as session:
            session.trust_env = False
            session.put(f"{self.url}/{bucket}").raise_for_status()
        return {
            "DOUBLEREAD_STORAGE_URL": f"s3://{bucket}/team/one",
            "AWS_ENDPOINT_URL": self.url,
            "AWS_ENDPOINT_URL_S3": "",
            "AWS_ACCESS_KEY_ID": "made-up",
            "AWS_SECRET_ACCESS_KEY": "made-up",
        }

    def use(self, settings):
        """Put this process on an empty bucket, for the length of a test."""
        settings.STORAGES = storages(self.new_environment())


@cache
def shared_store():
    return ObjectStore()
