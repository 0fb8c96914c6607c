"""A Doubleread release, whose manifest says which of its files hold items."""

import json

from apps.formats.archives import Archive, Member

_LARGEST_MANIFEST = 10_000_000


def splits(archive: Archive) -> dict[str, Member]:
    """By name; none if this is not a release. It may have been unpacked and zipped again inside a folder."""
    manifest = next((each for each in archive.members if each.name.rpartition("/")[2] == "manifest.json"), None)
    if manifest is None:
        return {}
    folder = manifest.name.removesuffix("manifest.json")
    by_name = {member.name: member for member in archive.members}
    try:
        names = [split["name"] for split in json.loads(archive.start_of(manifest, _LARGEST_MANIFEST))["splits"]]
        return {name: by_name[path] for name in names if (path := folder + name + ".jsonl") in by_name}
    except (ValueError, KeyError, TypeError, RecursionError):
        return {}
