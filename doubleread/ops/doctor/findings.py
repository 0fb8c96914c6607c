import os
import re
from functools import partial
from typing import Literal, NamedTuple
from urllib.parse import unquote

_URL_PASSWORD = re.compile(r"//[^:/]*:(.*)@", re.DOTALL)
_OPTION_PASSWORD = re.compile(r"[?&]\w*password=([^&]+)")
_SECRET_VARIABLE = re.compile("PASSWORD|SECRET|TOKEN|ACCESS_KEY")
_SHORTEST_SECRET = 6  # a variable such as TOKENIZERS_PARALLELISM=false holds none


class Finding(NamedTuple):
    level: Literal["ok", "note", "FAULT"]
    text: str
    remedy: str = ""


ok, note, fault = partial(Finding, "ok"), partial(Finding, "note"), partial(Finding, "FAULT")


def cause(error: BaseException) -> str:
    """The first line of the error's message, with any password or key from the environment masked."""
    text = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
    for secret in sorted(_secrets(), key=len, reverse=True):
        text = text.replace(secret, "***")
    return text[:300]


def _secrets() -> set[str]:
    found = set()
    for name, value in os.environ.items():
        if _SECRET_VARIABLE.search(name) and len(value) >= _SHORTEST_SECRET:
            found.add(value)
        if name.endswith("_URL"):
            for password in (*_URL_PASSWORD.findall(value), *_OPTION_PASSWORD.findall(value)):
                found |= {password, unquote(password)}
    return found - {""}


def misread_password(variable: str) -> Finding | None:
    """A fault if the password in a URL has a character such as /. Part of it would be taken for the host, and shown."""
    if any(set(password) & set("/?#[]") for password in _URL_PASSWORD.findall(os.environ.get(variable, ""))):
        return fault(
            f"The password in {variable} has a character that ends it early.",
            "Percent-encode it: / is %2F, ? is %3F, # is %23, [ is %5B and ] is %5D.",
        )
    return None


def is_unencrypted(url: str, host: str) -> bool:
    """Plain HTTP to another machine."""
    return url.lower().startswith("http:") and not host.startswith(("127.", "localhost", "[::1]"))
