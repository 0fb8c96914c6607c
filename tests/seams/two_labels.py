"""Exactly two labels."""

from dataclasses import replace

from apps.corpus.answers import labels
from apps.projects.errors import Refused


def clean(names, text, label_set):
    if len(cleaned := labels.KIND.clean(names, text, label_set)) != 2:
        raise Refused("Choose exactly two labels.")
    return cleaned


KIND = replace(labels.KIND, clean=clean)
