from copy import copy
from typing import Any

from django.db import migrations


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
