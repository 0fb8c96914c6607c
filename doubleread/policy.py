"""The content security policy: a page may use this server's own files, and nothing inline or remote."""

import os
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

_SELF = "'self'"
_NONE = "'none'"


def content_security_policy(environment: Mapping[str, str] = os.environ) -> dict[str, Any]:
    return {
        "DIRECTIVES": {
            **{name: [_NONE] for name in ("default-src", "base-uri", "frame-ancestors")},
            **{name: [_SELF] for name in ("script-src", "style-src", "img-src", "connect-src")},
            "form-action": [_SELF, *_provider(environment.get("DOUBLEREAD_OIDC_ISSUER", "").strip())],
        }
    }


def _provider(issuer: str) -> list[str]:
    """Browsers hold each redirect after a form to form-action, and a provider may hand on to hosts of its own."""
    if issuer.startswith("http://"):
        return ["https:", f"http://{urlsplit(issuer).netloc}"]
    return ["https:"] if issuer else []
