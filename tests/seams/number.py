"""A kind of question whose answer is a number: a shape that nothing else in Doubleread knows."""

import math
from operator import itemgetter

from django import forms

from apps.agreement.measures.scoring import ChoiceScoring
from apps.core.errors import Refused
from apps.questions.kinds.kind import Kind


class Number(Kind):
    noun = "number"
    schema = {"type": "number"}
    widget = forms.NumberInput({"step": "any"})

    def clean(self, value, text, labels):
        try:
            number = float(str(value))
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise Refused(f"“{str(value)[:40]}” is not a number.")
        return number

    def scoring(self):
        return ChoiceScoring(itemgetter(self.key), "interval")
