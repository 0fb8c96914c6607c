"""spaCy's training examples and documents, as JSON or as the Python list of its tutorials."""

from apps.formats.format import Format
from apps.formats.objects import CONTENT_TYPE
from apps.formats.spacy.examples import match
from apps.formats.spacy.reader import read

FORMAT = Format("spacy", "spaCy", "json", CONTENT_TYPE, match, read)
