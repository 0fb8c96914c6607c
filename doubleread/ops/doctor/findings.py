import os
import re
from dataclasses import dataclass
from enum import StrEnum
from urllib.parse import unquote

_URL_PASSWORD = re.compile(r"//[^:/]*:(.*)@", re.DOTALL)
_OPTION_PASSWORD = re.compile(r"[?&]\w*password=([^&]+)")
_SECRET_VARIABLE = re.compile("PASSWORD|SECRET|TOKEN|ACCESS_KEY")
_SHORTEST_SECRET = 6  # a variable such as TOKENIZERS_PARALLELISM=false holds none


class Level(StrEnum):
    OK = "ok"
    NOTE = "note"
    FAULT = "FAULT"


@dataclass(frozen=True)
class Finding:
    level: Level
    text: str
    mend: str = ""


def ok(text: str) -> Finding:
    return Finding(Level.OK, text)


def note(text: str, mend: str = "") -> Finding:
    return Finding(Level.NOTE, text, mend)


def fault(text: str, mend: str) -> Finding:
    return Finding(Level.FAULT, text, mend)


def cause(error: BaseException) -> str:
    """A library's own words, which may quote a password."""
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
    """Parts of such a password would be taken for the host or the port, contacted, and quoted in errors."""
    if any(set(password) & set("/?#[]") for password in _URL_PASSWORD.findall(os.environ.get(variable, ""))):
        return fault(
            f"The password in {variable} has a character that ends it early.",
            "Percent-encode it: / is %2F, ? is %3F, # is %23, [ is %5B and ] is %5D.",
        )
    return None
