"""Whether a post is in another language than the project's."""

import math
import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import Any

import regex

# Codes for no language in particular. Those that begin with q are X's, for posts of only links, tags or media.
_NO_LANGUAGE = {"", "und", "mul", "mis", "zxx", "art", "qam", "qct", "qht", "qme", "qst"}
_SYNONYMS = {"iw": "he", "in": "id", "nb": "no", "nn": "no", "eng": "en", "fil": "tl"}
# py3langid tells these from the standard language, and takes informal English for Nigerian Pidgin (pcm).
_VARIETIES = {"en": ("pcm",), "no": ("nn",), "ar": ("ary", "arz"), "zh": ("wuu", "yue"), "he": ("hbo",), "el": ("grc",)}
_CODE = re.compile(r"[a-z]{2,3}")
# Links, tags, emoji codes, quotations and laughter.
_NOT_OWN_WORDS = re.compile(
    r'https?://\S+|\bwww\.\S+|[@#]\S+|:\w+:|“[^”]*”|"[^"]*"|\bRT\b|\b(?i:[ah]*ha+ha[ah]*|(?:he){2,}|(?:lo)+l)\b'
)
_WORD = regex.compile(r"[\p{L}\p{M}]+")
_STRETCHED = re.compile(r"(.)\1{2,}")
_CHARACTERS_READ = 280
_FEWEST_BYTES = 12  # not characters, since a few Chinese ones say as much as several words
# By how much, in log-likelihood, another language must lead. `benchmarks.languages` measures both kinds of error.
_LEAD = 22
_LEAD_OF_NAMES = 60  # where nearly every word has a capital: foreign names do not make a post foreign
_LEAD_PER_ROOT_BYTE = 3  # chance alone moves a long post further


def is_foreign(text: str, declared: Sequence[str], language: str) -> bool:
    """A declared language is believed. Without one, a post counts as foreign only where there is little doubt."""
    language = _primary_code(language)
    if codes := declared_codes(declared):
        return language not in codes
    # NFKC turns decorative alphabets, such as bold letters, into plain ones.
    prose = _NOT_OWN_WORDS.sub(" ", unicodedata.normalize("NFKC", text[:_CHARACTERS_READ]))
    words = list(dict.fromkeys(_WORD.findall(_STRETCHED.sub(r"\1", prose))))
    sample = " ".join(words).lower()
    # Lone letters of any script are a drawing, as in ಠ_ಠ.
    if (size := len(sample.encode())) < _FEWEST_BYTES or max(map(len, words)) < 3:
        return False
    ranking = _identifier().rank(f" {sample} ")  # the spaces show where the first and last words begin and end
    scores, (likeliest, best) = dict(ranking), ranking[0]
    if language not in scores or likeliest in _NO_LANGUAGE:
        return False
    lead = best - max(scores[code] for code in (language, *_VARIETIES.get(language, ())))
    is_names = all(word.istitle() for word in words if len(word) > 2)
    return bool(lead > max(_LEAD_OF_NAMES if is_names else _LEAD, _LEAD_PER_ROOT_BYTE * math.sqrt(size)))


def declared_codes(declared: Sequence[str]) -> set[str]:
    """Those that name a language. A cell such as "English" or "unknown" is no code."""
    return {code for code in map(_primary_code, declared) if _CODE.fullmatch(code)} - _NO_LANGUAGE


def _primary_code(code: str) -> str:
    primary = code.strip().lower().replace("_", "-").partition("-")[0]
    return _SYNONYMS.get(primary, primary)


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier  # here, since its model takes 100 MB

    return LanguageIdentifier.from_model_file(MODEL_FILE)
