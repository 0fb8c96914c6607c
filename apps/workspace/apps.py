from django.apps import AppConfig


class WorkspaceConfig(AppConfig):
    name = "apps.workspace"

    def ready(self) -> None:
        from apps.projects import names, signals
        from apps.workspace import people

        names.WORK[:] = people.WORK
        signals.roles_changed.connect(people.release_work)
        signals.name_claimed.connect(people.close_claimed_items)
