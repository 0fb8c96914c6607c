import pytest
from django.test import Client

from tests.apps.api.test_authentication import OPERATIONS


@pytest.mark.once
def test_the_reference_has_every_operation_with_its_fields_and_an_example(db):
    groups = Client().get("/api/v1/docs/").context["groups"]
    shown = {each.name: each for _, operations in groups for each in operations}
    assert set(shown) == set(OPERATIONS)
    creating = shown["create_project"]
    assert [field.name for field in creating.body if field.is_required] == ["slug", "task"]
    assert creating.example.endswith("""--json '{"slug": "…", "task": "address"}'""") and creating.statuses == ["201"]
    [results] = [field for field in shown["list_items"].reply if field.name == "results"]
    assert results.kind == "list of object" and "revision" in [field.name for field in results.parts]
    assert shown["rule"].address == "projects/SLUG/items/ITEM_ID/ruling/" and '"label"' in shown["rule"].example
    assert shown["import_items"].example.endswith("-F file=@FILE")
