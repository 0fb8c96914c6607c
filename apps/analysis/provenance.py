"""What a methods paragraph or a card says of where a tagger's answers came from."""

from pathlib import PurePath

from apps.core.wording import counted
from apps.prompts.models import FrozenPrompt
from apps.taggers.models import Version
from apps.taggers.sources import Source

DIGEST_SHOWN = 12


def is_local_copy(version: Version) -> bool:
    return PurePath(version.base).is_absolute()


def base_name(version: Version) -> str:
    """A folder's path may hold the name of whoever runs the server."""
    return f"a local copy, in a folder named {PurePath(version.base).name}" if is_local_copy(version) else version.base


def where_run(frozen: FrozenPrompt) -> str:
    """Without the address, which may be a private one."""
    return "called at an OpenAI-compatible address" if frozen.address else "run on the project’s own server"


def describe(source: Source) -> str:
    """One sentence."""
    if not (version := source.version):
        return f"The answers of “{source.name}” were imported, with no record here of its model or prompt."
    if frozen := FrozenPrompt.objects.filter(version=version).first():
        prompt = frozen.parsed
        return (
            f"{version} is a language model ({base_name(version)}), {where_run(frozen)}, with a prompt that was frozen "
            f"on {version.created_at.date()} and shows {counted(len(prompt.item_keys), 'item')} of the project "
            f"(prompt digest {prompt.digest[:DIGEST_SHOWN]})."
        )
    base = f", based on {base_name(version)}" if version.base else ""
    learned = counted(version.learned_from, "final") if version.learned_from else "no finals"
    return (
        f"{version} is a tagger made in Doubleread on {version.created_at.date()}{base}, which learned from {learned}."
    )
