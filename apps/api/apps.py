from django.apps import AppConfig


class ApiConfig(AppConfig):
    name = "apps.api"

    def ready(self) -> None:
        from apps.people.tokens.services import revoke_all
        from apps.projects import signals

        signals.password_reset.connect(revoke_all)
