"""Forms that replace several stored values at once, and that may have been open while someone changed one."""

import json
from typing import Any

from django import forms


class OverwritingForm(forms.Form):
    """Its initial values are the stored ones. `django/forms/_errors.html` puts them in the page, as `based_on`.

    If they have changed since, nothing is saved. The form comes back with both the news and what was typed.
    """

    @property
    def based_on(self) -> str:
        return json.dumps({field.name: field.initial for field in self}, default=str)

    def full_clean(self) -> None:
        changed = self._catch_up() if self.is_bound else []
        super().full_clean()
        if changed:
            self.add_error(
                None,
                f"Not saved, because this was changed after the page was loaded. {' '.join(map(_as_stored, changed))} "
                "Your own changes are still below: check them, and save again.",
            )

    def _catch_up(self) -> list[forms.BoundField]:
        """The fields that saving would change back. Those that the person left alone get the stored value."""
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


def _as_stored(field: forms.BoundField) -> str:
    if isinstance(field.initial, bool):
        return f"“{field.label}” is now {'on' if field.initial else 'off'}."
    value = ", ".join(_as_sent(field.initial))
    return f"“{field.label}” is now {f'“{value}”' if value else 'empty'}."
