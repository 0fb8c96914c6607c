from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.contrib.auth.forms import UserCreationForm
from django.utils.text import slugify

from apps.core.errors import Refused
from apps.core.forms import OverwritingForm
from apps.core.wording import joined
from apps.people.models import User
from apps.projects import names
from apps.projects.models import Invitation, Layout, Markdown, Project, Role
from apps.projects.presets import PRESETS, Task, task_choices
from apps.projects.services.guidelines import MAX_SUMMARY
from apps.projects.services.people import INVITATION_DAYS
from apps.projects.services.projects import MAX_READINGS
from apps.questions.models import Scale

ROLE_CHOICES = [
    (Role.ANNOTATOR, "Annotator: labels items"),
    (Role.ADJUDICATOR, "Adjudicator: settles disputes and flags"),
    (Role.MODERATOR, "Moderator: reviews accounts and decides"),
    (Role.MANAGER, "Manager: imports, exports, invites and runs models"),
]


@contextmanager
def refusals_shown_on(form: forms.BaseForm) -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        form.add_error(None, str(refusal))


def offer(field: forms.Field, choices: Iterable[tuple[Any, str]]) -> None:
    """Set choices that depend on the project. On a text field they are shown, but not enforced."""
    chooser: Any = field if isinstance(field, forms.ChoiceField) else field.widget
    chooser.choices = list(choices)


def any_of(values: Iterable[str]) -> list[tuple[str, str]]:
    """A filter's choices, with “Any” first."""
    return [("", "Any"), *((value, value) for value in values)]


class LinesField(forms.CharField):
    widget = forms.Textarea(attrs={"rows": 4, "dir": "auto"})

    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in super().clean(value).splitlines() if line.strip()]


def _readings_field() -> forms.IntegerField:
    return forms.IntegerField(
        label="Readings per item",
        min_value=1,
        max_value=MAX_READINGS,
        initial=2,
        help_text="How many annotators answer each item, none seeing another's answer.",
    )


class NewProjectForm(forms.Form):
    name = forms.CharField(max_length=120, widget=forms.TextInput({"autofocus": True, "dir": "auto"}))
    task = forms.ChoiceField(choices=task_choices, initial=Task.ADDRESS)
    labels = LinesField(required=False, help_text="One per line. Leave empty to take them from the files you import.")
    scale = forms.ChoiceField(choices=Scale.choices, help_text="On an ordered scale, a near miss lowers alpha less.")
    follow_up = forms.MultipleChoiceField(choices=task_choices, required=False)  # a tick for each task that has one
    readings = _readings_field()

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        # The page hides the fields that a task does not use, but the browser still sends them.
        preset = PRESETS.get(data.get("task", ""))
        data["follow_up"] = data.get("task") in data.get("follow_up", ())
        if preset and not preset.own_labels:
            data["labels"] = []
        if preset and not preset.has_scale:
            data["scale"] = Scale.NOMINAL
        return data

    def free_slug(self) -> str:
        stem = slugify(self.cleaned_data["name"])[:70] or "project"
        taken = set(Project.objects.filter(slug__startswith=stem).values_list("slug", flat=True))
        return next(slug for slug in (stem, *(f"{stem}-{n}" for n in range(2, len(taken) + 2))) if slug not in taken)


class SettingsForm(OverwritingForm):
    name = forms.CharField(max_length=120, widget=forms.TextInput({"dir": "auto"}))
    readings = _readings_field()
    overlap_percent = forms.IntegerField(
        label="Share of items read more than once (%)",
        min_value=0,
        max_value=100,
        help_text="The rest are final after one reading. Changes apply to items that still need a reading.",
    )
    unassisted_percent = forms.IntegerField(
        label="Share of items shown without a pre-label (%)",
        min_value=0,
        max_value=100,
        help_text="Pre-labels sway people. This fixed random share shows by how much; 100 hides them all.",
    )
    shown_meta = forms.MultipleChoiceField(
        label="Metadata",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Shown above the text, such as whose post a comment answers.",
    )
    is_harmful = forms.BooleanField(
        label="The texts may be harmful to read",
        required=False,
        help_text="Covers each text until it is asked for, and applies everyone's own daily limit and break reminder.",
    )
    parts_layout = forms.ChoiceField(label="Items with parts", choices=Layout.choices, required=False)
    markdown = forms.ChoiceField(label="Render Markdown", choices=Markdown.choices, required=False)
    labels_from_imports = forms.BooleanField(label="Imported files may bring new labels", required=False)

    def __init__(self, project: Project, data: Any = None) -> None:
        super().__init__(data, initial={name: getattr(project, name, None) for name in self.base_fields})
        shown_meta = self.fields["shown_meta"]
        offer(shown_meta, ((key, key) for key in project.meta_keys))
        if not project.meta_keys:
            shown_meta.help_text = "The items have no metadata yet. Extra columns of an imported file appear here."
        if keys := [f"“{each.key}”" for each in project.question_list if each.labels_from_imports]:
            self.fields["labels_from_imports"].help_text = f"To every question. Without this, only to {joined(keys)}."


class GuidelinesForm(forms.Form):
    text = forms.CharField(
        label="Markdown", required=False, widget=forms.Textarea(attrs={"rows": 22, "class": "source", "dir": "auto"})
    )
    summary = forms.CharField(
        label="What changed, in a line",
        required=False,
        max_length=MAX_SUMMARY,
        help_text="Optional. Annotators see it at their next item, with the words that differ.",
    )


class InvitationForm(forms.Form):
    roles = forms.MultipleChoiceField(
        choices=ROLE_CHOICES,
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Choose at least one role."},
    )
    note = forms.CharField(label="Who it is for", max_length=120, required=False, help_text="Only managers see this.")
    claims = forms.CharField(
        label="Their name in imported files",
        required=False,
        strip=False,
        widget=forms.Select,
        help_text="The work under that name in this project becomes theirs, so that they count as one annotator.",
    )
    days = forms.TypedChoiceField(
        label="Expires after",
        choices=[(1, "1 day"), *((days, f"{days} days") for days in (3, 7, 14, 30, 90))],
        coerce=int,
        required=False,
        initial=INVITATION_DAYS,
        empty_value=INVITATION_DAYS,  # type: ignore[arg-type]
    )

    def __init__(self, project: Project, data: Any = None, *, role: str = "") -> None:
        roles = project.offered_roles
        super().__init__(data, initial={"roles": [role if role in roles else roles[0]]})
        offer(self.fields["roles"], (choice for choice in ROLE_CHOICES if choice[0] in roles))
        imported = [(name, name) for name in names.placeholders_in(project).values_list("username", flat=True)]
        offer(self.fields["claims"], [("", "None: they are new here"), *imported])
        if not imported and not self.data.get("claims"):
            del self.fields["claims"]


class OwnLimitsForm(OverwritingForm):
    daily_limit = forms.IntegerField(
        label="At most this many a day",
        min_value=1,
        max_value=100_000,
        help_text="Items and cases, over all projects with harmful text. The count starts again at midnight UTC.",
    )
    break_minutes = forms.IntegerField(label="Remind me to take a break after (minutes)", min_value=1, max_value=600)


class SignUpForm(UserCreationForm):
    class Meta:
        model = User
        fields = ["username"]
        help_texts = {"username": "Letters, digits and @ . + - _"}

    def __init__(self, invitation: Invitation, data: Any) -> None:
        self._project, self._reused = invitation.project, names.reusable_placeholder(invitation)
        self._claimed = invitation.claims
        super().__init__(data, initial={"username": self._reused.username} if self._reused else None)
        self.fields["password1"].help_text = "At least 8 characters, and not a common password."
        self.fields["password2"].label = "Password again"
        self.fields["password2"].help_text = ""

    def clean_username(self) -> str:
        name = self.cleaned_data["username"]
        holder = next((each for each in User.objects.filter(username__iexact=name) if each != self._reused), None)
        if holder is None:
            return name
        if holder == self._claimed:
            raise forms.ValidationError("Another project's files use that name too. Choose another: the work is yours.")
        if self._project and names.placeholders_in(self._project).filter(pk=holder.pk).exists():
            raise forms.ValidationError(
                "This project has imported work under that name. If it is yours, ask for a link that claims the name, "
                "or you will count as two annotators. If not, choose another."
            )
        raise forms.ValidationError("That username is taken. Choose another.")

    def validate_unique(self) -> None:
        """Skipped: `clean_username` checks this, and allows the name of a claimed placeholder."""
