from django.apps import AppConfig

from apps.projects.presets import PRESETS
from apps.review.preset import PRESET, TASK


class ReviewConfig(AppConfig):
    name = "apps.review"

    def ready(self) -> None:
        PRESETS[TASK] = PRESET
