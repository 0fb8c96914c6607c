import json
from collections.abc import Mapping
from typing import Any

from django import forms

from apps.core.errors import Refused


def whole_number(query: Mapping[str, Any], name: str) -> int | None:
    """An id or a count from a hidden field or a URL. None if it is missing, or not one that a database can hold."""
    text = query.get(name, "")
    return int(text) if text.isdecimal() and len(text) <= 18 else None


def cleaned(form: forms.Form) -> dict[str, Any]:
    """Refuses invalid data at once. For fields that the page fills in, and a person cannot get wrong."""
    if not form.is_valid():
        name, errors = next(iter(form.errors.items()))
        raise Refused(f"{form[name].label}: {errors[0]}")
    return form.cleaned_data


class OverwritingForm(forms.Form):
    """A form that does not overwrite changes made while it was open (optimistic locking).

    `django/forms/_errors.html` puts the initial values in the page as `based_on`. If the stored ones differ by the time
    of the POST, nothing is saved, and the form comes back with what was typed and a note of what has changed.
    """

    @property
    def based_on(self) -> str:
        return json.dumps({field.name: field.initial for field in self}, default=str)

    def full_clean(self) -> None:
        changed = self._merge_concurrent_changes() if self.is_bound else []
        super().full_clean()
        if changed:
            changes = " ".join(map(_describe_change, changed))
            self.add_error(
                None,
                f"Not saved, because this was changed after the page was loaded. {changes} "
                "Your own changes are still below: check them, and save again.",
            )

    def _merge_concurrent_changes(self) -> list[forms.BoundField]:
        """Return the fields that someone else has changed. Those that this user did not edit get the new value."""
        try:
            shown = dict(json.loads(self.data.get("based_on", "{}")))
        except (TypeError, ValueError, RecursionError):
            shown = {}
        stored = json.loads(self.based_on)
        changed = [
            field
            for field in self
            if shown.get(field.name, stored[field.name]) != stored[field.name]
            and field.field.has_changed(field.initial, field.data)
        ]
        data: Any = self.data.copy() if changed else self.data  # type: ignore[attr-defined]
        for field in changed:
            if not field.field.has_changed(shown[field.name], field.data):
                data.setlist(field.html_name, _as_sent(field.initial))
        self.data = data
        return changed


def _as_sent(value: Any) -> list[str]:
    if value is None or value is False:
        return []
    return list(map(str, value)) if isinstance(value, list | tuple) else [str(value)]


def _describe_change(field: forms.BoundField) -> str:
    if isinstance(field.initial, bool):
        return f"“{field.label}” is now {'on' if field.initial else 'off'}."
    value = ", ".join(_as_sent(field.initial))
    return f"“{field.label}” is now {f'“{value}”' if value else 'empty'}."
