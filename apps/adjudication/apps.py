from django.apps import AppConfig


class AdjudicationConfig(AppConfig):
    name = "apps.adjudication"

    def ready(self) -> None:
        from apps.adjudication.examples import as_ruled
        from apps.projects.services.guidelines import ON_RESTORING

        ON_RESTORING.append(as_ruled)
