"""An import's options as the keys of a form with a file in it. They are spelled as the command's flags are."""

from typing import Any

from rest_framework import serializers

from apps.formats.mapping.choices import ANNOTATOR_SOURCES, Role, split_role

_REPEATED = ("columns", "keep_labels", "void", "read_as", "name_as", "order_of", "models", "people")


class NamesField(serializers.CharField):
    def __init__(self, about: str, **more: Any) -> None:
        super().__init__(required=False, help_text=f"{about}, with commas", **more)

    def run_validation(self, data: Any = serializers.empty) -> list[str]:
        return [each.strip() for each in super().run_validation(data).split(",") if each.strip()]


def _repeated(about: str) -> serializers.ListField:
    child = serializers.CharField(allow_blank=True, trim_whitespace=False)
    return serializers.ListField(child=child, required=False, help_text=f"{about}. Repeat the key for each")


class MappingSerializer(serializers.Serializer):
    text_column = serializers.CharField(required=False)
    id_column = serializers.CharField(required=False)
    label_column = serializers.CharField(required=False)
    annotator_column = serializers.CharField(required=False)
    annotator_columns = NamesField("A column per annotator")
    columns = _repeated(
        f"NAME=ROLE, where NAME may be a number or hold * for any letters. Roles: {', '.join(Role)}. "
        "With several questions, a role names its own, as in answer:KEY"
    )
    layer = serializers.CharField(required=False, help_text="The question or layer, where the file has several")
    header_line = serializers.IntegerField(min_value=1, max_value=10**9, required=False)
    header_rows = serializers.IntegerField(min_value=0, max_value=10**9, required=False, help_text="0: no header")
    missing = NamesField("What marks a missing answer (blank: only an empty cell)", allow_blank=True)
    label_separator = serializers.CharField(
        required=False, allow_blank=True, trim_whitespace=False, help_text="Blank: nothing separates labels"
    )
    keep_labels = _repeated("A label to take as written, although it looks like a gap, a list or a typo")
    void = _repeated("COLUMN=VALUE, for rows whose work does not count (blank: all rows count)")
    annotator = serializers.CharField(required=False, help_text="Whose work the whole file is")
    tagger = serializers.CharField(required=False, help_text="The model whose predictions the file holds")
    annotator_from = serializers.ChoiceField(
        ANNOTATOR_SOURCES, required=False, help_text="name: each file or sheet is the work of whom it is named after"
    )

    def validate_columns(self, given: list[str]) -> dict[str, str]:
        roles = {}
        for each in filter(None, given):
            name, _, role = each.rpartition("=")
            if not name or split_role(role)[0] not in list(Role):
                raise serializers.ValidationError(f"“{each[:80]}” is not NAME=ROLE. Roles: {', '.join(Role)}.")
            roles[name] = role
        return roles

    def validate_keep_labels(self, given: list[str]) -> list[str]:
        return list(filter(None, given))

    def validate_void(self, given: list[str]) -> list[str]:
        if wrong := [each for each in given if each and "=" not in each]:
            raise serializers.ValidationError(f"“{wrong[0][:80]}” is not COLUMN=VALUE.")
        return list(filter(None, given))


def as_keys(options: dict[str, Any]) -> dict[str, Any]:
    """Options as they are sent. A list stands for a repeated key."""
    keys = {}
    for name, value in options.items():
        if isinstance(value, dict):
            value = [f"{key}={each}" for key, each in value.items()]
        if isinstance(value, list):
            value = (value or [""]) if name in _REPEATED else ",".join(value)
        keys[name] = value
    return keys
