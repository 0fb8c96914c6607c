from itertools import count
from typing import Any

from django import forms

from apps.annotation import traits
from apps.exchange.shaping import free_text_keys
from apps.exchange.withholding import withheld_count
from apps.projects.forms import offer
from apps.projects.models import Project
from apps.releases.models import Release
from apps.releases.options import MAX_LICENCE, MAX_PROSE, MAX_SEED, ReleaseOptions
from apps.splits.models import Publication


def _prose(label: str, help_text: str) -> forms.CharField:
    widget = forms.Textarea(attrs={"rows": 3, "dir": "auto"})
    return forms.CharField(label=label, help_text=help_text, required=False, max_length=MAX_PROSE, widget=widget)


class ReleaseForm(forms.Form):
    name = forms.CharField(max_length=80, help_text="Letters, digits, dots, hyphens and underscores.")
    description = _prose("Description", "What the data is and what it is for. Markdown.")
    credit = _prose("Source and credit", "Where the texts come from, and who labelled any that you imported.")
    licence = forms.CharField(
        required=False, max_length=MAX_LICENCE, help_text="Such as CC BY 4.0. It must be one that the source allows."
    )
    columns = forms.MultipleChoiceField(
        label="Metadata to include",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Values go out as they are. Leave out any column that names a person.",
    )
    free_text = forms.MultipleChoiceField(
        label="Free text to include",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="It is left out unless you tick it, since it may quote or name people. Usernames in it are replaced, "
        "and nothing else is checked: read it first.",
    )
    traits = forms.MultipleChoiceField(
        label="Raters’ traits to include",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text=f"A value or a combination that fewer than {traits.SMALLEST_GROUP} raters share is never written, so "
        "the more you tick, the more raters go without. The data card and the audit log record your choice.",
    )
    group = forms.ChoiceField(
        label="Keep together",
        required=False,
        help_text="Such as the author, so that nobody is in two splits. The column need not be included.",
    )
    dev_percent = forms.IntegerField(label="Dev, %", min_value=0, max_value=100)
    test_percent = forms.IntegerField(label="Test, %", min_value=0, max_value=100)
    seed = forms.IntegerField(min_value=0, max_value=MAX_SEED)

    def __init__(self, project: Project, data: Any = None) -> None:
        releases = Release.objects.filter(project=project).order_by("pk")
        taken, last = {name.lower() for name in releases.values_list("name", flat=True)}, releases.last()
        name = next(f"v{number}" for number in count(len(taken) + 1) if f"v{number}" not in taken)
        initial = last.manifest["options"] if last else vars(ReleaseOptions(name))
        # The latest split options, even of a deleted release, since trainings still follow them.
        plan = Publication.objects.filter(project=project).order_by("at").values_list("options", flat=True).last()
        # Traits and free text are chosen anew for each release.
        super().__init__(data, initial={**initial, **(plan or {}), "name": name, "traits": [], "free_text": []})
        free_text = [] if withheld_count(project) else free_text_keys(project)
        for field, offered in (("traits", traits.names(project)), ("free_text", free_text)):
            offer(self.fields[field], [(each, each) for each in offered])
            if not offered:
                del self.fields[field]
        if not project.meta_keys:
            del self.fields["columns"], self.fields["group"]
            return
        groups = [(key, f"Identical texts, and the same {key}") for key in project.meta_keys]
        offer(self.fields["group"], [("", "Identical texts"), *groups])
        offer(self.fields["columns"], [(key, key) for key in project.meta_keys])

    def options(self) -> ReleaseOptions:
        prose = {name: self.cleaned_data[name].replace("\r\n", "\n") for name in ("description", "credit")}
        return ReleaseOptions(**self.cleaned_data | prose)
