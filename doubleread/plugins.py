"""The one public Python interface: all that a package needs to add a tagger or a format. See docs/plugins.md.

It needs neither a configured Django nor torch. Every other module may change without notice.
"""

from apps.formats.plugins import File, Format
from apps.formats.records import FormatError
from apps.taggers.plugins import Tagger
from apps.taggers.setting import Setting
from workers.nlp.contract import Example, ModelError, Predictor, ScoredAnswer, Trained, Training, VersionSpec

__all__ = [
    "Example",
    "File",
    "Format",
    "FormatError",
    "ModelError",
    "Predictor",
    "ScoredAnswer",
    "Setting",
    "Tagger",
    "Trained",
    "Training",
    "VersionSpec",
]
