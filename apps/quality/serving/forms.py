from collections import Counter
from typing import Any

from django import forms
from django.db.models import Count

from apps.annotation.models import Quota
from apps.annotation.queries import towards_quota
from apps.annotation.retests.serving import GAP
from apps.core.forms import OverwritingForm
from apps.corpus.models import Final
from apps.projects.models import Project
from apps.projects.services.people import annotators_of
from apps.quality.serving.gold import MOST_AT_ONCE
from apps.quality.serving.ranking import ordering_question, predictable
from apps.quality.serving.services import MOST_RETESTS


class ServingForm(OverwritingForm):
    third_reading = forms.BooleanField(
        required=False,
        label="Ask one more annotator when the readings disagree",
        help_text="They read blind, like the others. An adjudicator still settles the item, and the extra reading "
        "stays out of the agreement figures.",
    )
    serves_uncertain = forms.BooleanField(
        required=False,
        label="Serve first what the tagger is least sure of",
        help_text="A tagger learns more from these. They are also harder, so agreement will look lower.",
    )
    uncertain_key = forms.ChoiceField(
        required=False,
        label="Least sure of which question",
        help_text="Each question has its own tagger, and their scores cannot be compared.",
    )
    random_percent = forms.IntegerField(
        label="Random share, in percent",
        min_value=0,
        max_value=100,
        help_text="These items are served in random order among the rest, so that they measure the tagger fairly.",
    )
    retest_percent = forms.IntegerField(
        required=False,
        label="Retests, in percent of the items served",
        min_value=0,
        max_value=MOST_RETESTS,
        help_text=f"A person gets an item that they answered at least {GAP} items ago, as if it were new. That "
        "measures their agreement with themselves, and changes nothing else.",
    )

    def __init__(self, project: Project, data: Any) -> None:
        initial = {name: getattr(project, name) for name in self.base_fields}
        super().__init__(data, initial=initial | {"uncertain_key": ordering_question(project).key})
        if len(questions := predictable(project)) > 1:
            choice: Any = self.fields["uncertain_key"]
            choice.choices = [(question.key, question.key) for question in questions]
        else:
            del self.fields["uncertain_key"]
        self._project, self._annotators = project, list(annotators_of(project))
        quotas = dict(Quota.objects.filter(project=project).values_list("annotator", "items"))
        for user in self._annotators:
            self.fields[f"quota_{user.pk}"] = forms.IntegerField(
                label=user.username,
                min_value=0,
                max_value=10**9,
                required=False,
                initial=quotas.get(user.pk),
                widget=forms.NumberInput({"placeholder": "none"}),
            )

    def quota_rows(self) -> list[tuple[forms.BoundField, int]]:
        done = Counter[int]()
        for rows in towards_quota(self._project):
            done.update(dict(rows.values_list("annotator").annotate(Count("pk"))))
        return [(self[f"quota_{user.pk}"], done[user.pk]) for user in self._annotators]

    def arguments(self) -> dict[str, Any]:
        quotas = {user.pk: self.cleaned_data[f"quota_{user.pk}"] for user in self._annotators}
        return {name: self.cleaned_data[name] for name in self.base_fields if name in self.fields} | {"quotas": quotas}


class AddGoldForm(forms.Form):
    count = forms.IntegerField(min_value=1, max_value=MOST_AT_ONCE)
    source = forms.ChoiceField(choices=Final.Source.choices)


class GoldShareForm(forms.Form):
    percent = forms.IntegerField(min_value=0, max_value=100)
