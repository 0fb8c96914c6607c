"""Whether a post is in another language than the project's."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import Any

import regex

# Codes for no language in particular. Those that begin with q are X's, for posts of only links, tags or media.
_NO_LANGUAGE = {"", "und", "mul", "zxx", "art", "qam", "qct", "qht", "qme", "qst"}
_SYNONYMS = {"iw": "he", "in": "id", "nb": "no", "nn": "no", "eng": "en"}
# py3langid tells these from the standard language, and takes informal English for Nigerian Pidgin (pcm).
_VARIETIES = {"en": ("pcm",), "no": ("nn",), "ar": ("ary", "arz"), "zh": ("wuu", "yue")}
_NOT_OWN_WORDS = re.compile(r'https?://\S+|[@#]\S+|“[^”]*”|"[^"]*"')  # links, tags and quotations
_CHARACTERS_READ = 280
_FEWEST_BYTES = 20  # not characters, since a few Chinese ones say as much as several words
_UNLIKELY = 0.001


def is_foreign(text: str, declared: Sequence[str], language: str) -> bool:
    """A declared language is believed. Without one, a post counts as foreign only where there is little doubt."""
    language = _primary_code(language)
    if codes := {_primary_code(code) for code in declared} - _NO_LANGUAGE:
        return language not in codes
    # NFKC turns decorative alphabets, such as bold letters, into plain ones.
    prose = unicodedata.normalize("NFKC", _NOT_OWN_WORDS.sub(" ", text[:_CHARACTERS_READ])).lower()
    words = " ".join(regex.findall(r"[\p{L}\p{M}]+", prose))
    if len(words.encode()) < _FEWEST_BYTES:
        return False
    chances = dict(_identifier().rank(words))
    if language not in chances or max(chances, key=chances.__getitem__) in _NO_LANGUAGE:
        return False
    return bool(sum(chances[code] for code in (language, *_VARIETIES.get(language, ()))) < _UNLIKELY)


def _primary_code(code: str) -> str:
    primary = code.strip().lower().replace("_", "-").partition("-")[0]
    return _SYNONYMS.get(primary, primary)


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier  # here, since its model takes 100 MB

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
