"""Exactly two labels."""

from dataclasses import replace

from apps.core.errors import Refused
from apps.questions.kinds import labels


def clean(names, text, label_set):
    if len(cleaned := labels.KIND.clean(names, text, label_set)) != 2:
        raise Refused("Choose exactly two labels.")
    return cleaned


KIND = replace(labels.KIND, clean=clean)
