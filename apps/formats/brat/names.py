"""Escaping ids, annotators and labels into names that file systems and brat accept, and unescaping them."""

import hashlib
import re
import unicodedata
from urllib.parse import unquote

ANNOTATORS, FINALS, UNANSWERED = "annotators", "finals", "unanswered"
CONFIGURATION = "annotation.conf"
LABEL_COMMENT = "# Doubleread label: "

_MAX_BYTES = 200  # most file systems allow 255
# These are escaped as ~XX and not as %XX, since brat puts a document's name in a URL.
_UNSAFE = re.compile(
    r"[^\w.@+-]|^[.-]|\.$|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$)|readme$|licen[cs]e$|__macosx$).", re.IGNORECASE
)


def _escaped(name: str) -> str:
    return _UNSAFE.sub(lambda found: "".join(f"~{byte:02X}" for byte in found[0].encode()), name)


def file_name(name: str) -> str:
    escaped = _escaped(name).encode()
    if len(escaped) <= _MAX_BYTES:
        return escaped.decode()
    return f"{escaped[: _MAX_BYTES - 17].decode(errors='ignore')}-{hashlib.blake2b(escaped, digest_size=8).hexdigest()}"


def original(name: str) -> str:
    """Undo `file_name`. A name that it cannot have made is returned unchanged."""
    plain = unquote(name.replace("~", "%"))
    return plain if _escaped(plain) == name and plain.isprintable() else name


class TypeNames:
    """brat takes only ASCII letters, digits, hyphens and underscores in the name of a type."""

    def __init__(self, labels: tuple[str, ...]) -> None:
        self.by_label: dict[str, str] = {}
        self._taken: set[str] = set()
        # Labels that need no change choose first, and so keep their names.
        for label in sorted(labels, key=lambda label: _plain(label) != label):
            self.of(label)

    def of(self, label: str) -> str:
        if label not in self.by_label:
            name = stem = _plain(label)
            number = 1
            while name in self._taken:
                number += 1
                name = f"{stem}_{number}"
            self._taken.add(name)
            self.by_label[label] = name
        return self.by_label[label]


def _plain(label: str) -> str:
    unaccented = "".join(each for each in unicodedata.normalize("NFKD", label) if not unicodedata.combining(each))
    return re.sub(r"[^A-Za-z0-9_-]+", "_", unaccented).lstrip("-") or "Label"
