from django.apps import AppConfig
from django.db.models.signals import post_migrate

from apps.core.db.indexes import install_indexes


class CorpusConfig(AppConfig):
    name = "apps.corpus"

    def ready(self) -> None:
        post_migrate.connect(install_indexes, sender=self)
