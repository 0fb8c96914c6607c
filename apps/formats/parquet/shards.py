"""One dataset in several Parquet files: Hugging Face's splits and shards, and the parts that Spark or pandas write."""

import re
from urllib.parse import unquote

from apps.formats.archives import Archive, ZipMember
from apps.formats.parquet.conversion import SIGNATURES

_SPLIT = r"(?:train|test|validation|valid|val|dev|eval)(?:_\w+)?"
_SPLIT_IN_NAME = re.compile(rf"(?:^|/)(?:([^/]+)-\d+-of-\d+[^/]*|(?:[^/]*-)?({_SPLIT})(?:[-./][^/]*)?)$", re.IGNORECASE)
_PART = re.compile(r"(^|/)(part[-.]\d+[^/]*|\d{4,}(\.parquet)?)$|=[^/]*/")
_PARTITION = re.compile(r"([^/=]+)=([^/]*)/")
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
_BESIDE_THE_DATA = re.compile(r"(^|/)(_[^/]*|dataset_(infos?|dict)\.json|state\.json)$|\.(md|py|ya?ml|png|jpg)$")


def shards_of(archive: Archive) -> list[ZipMember]:
    """Nothing unless every file of data is named like a shard: files that are named after people are not."""
    members = [each for each in archive.members if not _BESIDE_THE_DATA.search(each.name)]
    named = all(_SPLIT_IN_NAME.search(each.name) or _PART.search(each.name) for each in members)
    return members if named and all_parquet(archive, members) else []


def all_parquet(archive: Archive, members: list[ZipMember]) -> bool:
    return all(archive.start_of(each, 5).startswith(SIGNATURES) for each in members)


def columns_in(name: str) -> dict[str, str | None]:
    """What a shard's path says of all its rows: their split, and the columns that it was partitioned by."""
    partition = {key: None if value == _NO_VALUE else unquote(value) for key, value in _PARTITION.findall(name)}
    found = _SPLIT_IN_NAME.search(name)
    return {"split": found[1] or found[2], **partition} if found else partition
