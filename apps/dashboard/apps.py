from django.apps import AppConfig


class DashboardConfig(AppConfig):
    name = "apps.dashboard"

    def ready(self) -> None:
        from apps.dashboard import people
        from apps.projects import names, signals

        names.WORK[:] = people.WORK
        signals.roles_changed.connect(people.release_work)
        signals.name_claimed.connect(people.close_claimed_items)
