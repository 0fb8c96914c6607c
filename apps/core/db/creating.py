from typing import Any

from django.db import migrations


class CreatesTables(migrations.Migration):
    """A migration that only creates models, with their fields, indexes and constraints.

    Django rebuilds every related model class after each operation, which is most of a first start's time. This builds
    them once, after the last operation.
    """

    def apply(self, project_state: Any, schema_editor: Any, collect_sql: bool = False) -> Any:
        new = [each.name_lower for each in self.operations if isinstance(each, migrations.CreateModel)]
        for each in self.operations:
            if not isinstance(each, migrations.CreateModel) and getattr(each, "model_name_lower", None) not in new:
                raise TypeError(f"{self} does more than create tables: {each.describe()}.")
        vars(project_state).pop("apps", None)  # the cached classes, without which no operation rebuilds any
        self.mutate_state(project_state, preserve=False)
        for name in new:
            schema_editor.create_model(project_state.apps.get_model(self.app_label, name))
        return project_state
