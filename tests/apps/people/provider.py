"""A small OpenID Connect provider on loopback. It signs in whoever `claims` describes, without asking."""

import base64
import hashlib
import json
import secrets
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import ec

CLIENT_ID, CLIENT_SECRET = "doubleread", "their-secret"


def new_key():
    return ec.generate_private_key(ec.SECP256R1())


class Provider(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.issuer = f"http://127.0.0.1:{self.server_port}"
        self.published_key = self.signing_key = new_key()
        self.algorithm, self.header = "ES256", {"kid": "only"}
        self.claims, self.reply, self.codes = {}, None, {}
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()

    def authorize(self, url):
        """Where a browser that came to this address is sent back to."""
        asked, code = dict(parse_qsl(urlsplit(url).query)), secrets.token_hex()
        self.codes[code] = asked
        return f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}"

    def tokens(self, form, authorization):
        asked = self.codes.pop(form["code"], None)
        challenge = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).rstrip(b"=")
        client = base64.b64decode(authorization.split()[1]).decode()
        if not asked or asked["code_challenge"] != challenge.decode() or client != f"{CLIENT_ID}:{CLIENT_SECRET}":
            return {"error": "invalid_grant"}
        now = int(time.time())
        claims = {"iss": self.issuer, "aud": CLIENT_ID, "iat": now, "exp": now + 600, "nonce": asked["nonce"]}
        id_token = jwt.encode(claims | self.claims, self.signing_key, self.algorithm, self.header)
        return {"access_token": "-", "token_type": "Bearer"} | (self.reply or {"id_token": id_token})


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        provider = self.server
        if self.path.startswith("/authorize"):
            self._send({}, 302, Location=provider.authorize(self.path))
        elif self.path == "/keys":
            key = jwt.algorithms.ECAlgorithm.to_jwk(provider.published_key.public_key(), as_dict=True)
            self._send({"keys": [key | {"kid": "only"}]})
        else:
            paths = {"issuer": "", "authorization_endpoint": "/authorize", "token_endpoint": "/t", "jwks_uri": "/keys"}
            self._send({name: provider.issuer + path for name, path in paths.items()})

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        reply = self.server.tokens(form, self.headers["Authorization"])
        self._send(reply, 400 if "error" in reply else 200)

    def _send(self, content, status=200, **headers):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    def log_message(self, *parts):
        pass
