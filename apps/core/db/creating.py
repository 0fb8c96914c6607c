from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from typing import Any

from django.db import migrations
from django.db.migrations.state import ModelState, ProjectState


class CreatesTables(migrations.Migration):
    """A migration that begins by creating models, with their fields, indexes and constraints.

    Django rebuilds every related model class after each operation, which is most of a first start's time. For those
    first operations this builds only the new classes, once. Any further operations run as usual.
    """

    def apply(self, project_state: Any, schema_editor: Any, collect_sql: bool = False) -> Any:
        new: list[str] = []
        rest = copy(self)
        classes = project_state.apps
        del project_state.apps  # without these cached classes, no operation rebuilds any
        for each in self.operations:
            if isinstance(each, migrations.CreateModel):
                new.append(each.name_lower)
            elif getattr(each, "model_name_lower", None) not in new:
                break
            each.state_forwards(self.app_label, project_state)
            rest.operations = rest.operations[1:]
        project_state.apps = classes
        classes.render_multiple([project_state.models[self.app_label, name] for name in new])
        for name in new:
            schema_editor.create_model(classes.get_model(self.app_label, name))
        return migrations.Migration.apply(rest, project_state, schema_editor, collect_sql)


@contextmanager
def rebuilding_one_model() -> Iterator[None]:
    """Within this, an operation rebuilds only the class of the model that it changes.

    Related models keep pointing at the earlier class, which serves the schema editor as long as its table and key
    are the same. The state is marked as delayed, so Django rebuilds every class before it runs a migration's code.
    """
    usual = ProjectState._find_reload_model  # type: ignore[attr-defined]

    def models_to_rebuild(state: Any, app: str, name: str, delay: bool = False) -> set[tuple[str, str]]:
        if (built := state.apps.all_models[app].get(name)) and _has_moved(built._meta, state.models[app, name]):
            return usual(state, app, name, delay)
        state.is_delayed = True
        return {(app, name)}

    ProjectState._find_reload_model = models_to_rebuild  # type: ignore[attr-defined]
    try:
        yield
    finally:
        ProjectState._find_reload_model = usual  # type: ignore[attr-defined]


def _has_moved(built: Any, wanted: ModelState) -> bool:
    key = wanted.fields.get(built.pk.name)
    table = wanted.options.get("db_table") or f"{wanted.app_label}_{wanted.name_lower}"
    return table != built.db_table or type(key) is not type(built.pk) or not (key and key.primary_key)
