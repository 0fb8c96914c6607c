"""What a plug-in declares of a tagger. The web process reads this, and only a worker imports the tagger's module."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from apps.core.errors import Refused
from apps.core.plugins import Unfit, check_kinds
from apps.formats.records import ANSWER_KEYS
from apps.taggers.setting import Setting


@dataclass(frozen=True, kw_only=True)
class Tagger:
    """A tagger, for the entry point group `doubleread.taggers`. The entry point's name is the tagger's.

    about: a sentence for the Taggers page.
    module: the dotted name of a module with `train(Training) -> Trained` and `load(VersionSpec) -> Predictor`. Only
        workers import it, so keep heavy imports there, and out of the module that declares the tagger.
    kinds: of question, which it answers: any of "label", "labels" and "spans". An answer has its value under that
        name, as in {"label": "yes"}.
    bases: the Hugging Face models to offer, the default first. Leave it out if the tagger builds on none.
    settings: by key. `train` and `load` get their values in `VersionSpec.settings`.
    fewest_finals: below this, training is refused.
    """

    about: str
    module: str
    kinds: Sequence[str]
    bases: Sequence[str] = ()
    settings: Mapping[str, Setting] = field(default_factory=dict)
    fewest_finals: int = 0


def checked(given: Any) -> dict[str, Any]:
    """Its fields, for the catalogue."""
    if not isinstance(given, Tagger):
        raise Unfit("its entry point must name a `doubleread.plugins.Tagger`")
    if not isinstance(given.module, str):
        raise Unfit("its `module` must be a name, so that the web server need not import it")
    if isinstance(given.bases, str) or not all(isinstance(base, str) and base for base in given.bases):
        raise Unfit("its `bases` must be a list of names")
    for key, setting in given.settings.items():
        if key in ("seed", "base", "tagger") or not (key.isidentifier() and isinstance(setting, Setting)):
            raise Unfit(f"its setting “{key}” must be a `Setting`, under a word other than seed, base and tagger")
        try:
            setting.parse(key, setting.default)
        except Refused as refusal:
            raise Unfit(f"the default of {str(refusal).rstrip('.')}") from refusal
    return {
        "about": str(given.about),
        "module": given.module,
        "kinds": check_kinds(given.kinds, ANSWER_KEYS),
        "bases": tuple(given.bases) or ("",),
        "settings": dict(given.settings),
        "fewest_finals": int(given.fewest_finals),
    }
