from django.db import migrations, models
from django.db.migrations.state import ModelState, ProjectState

from apps.core.db.creating import rebuilding_one_model


def after(operation):
    """The table and key that a book's shelf has for the schema editor, and whether the book's class was rebuilt."""
    state = ProjectState()
    state.add_model(ModelState("a", "Shelf", [("id", models.AutoField(primary_key=True))]))
    shelf = models.ForeignKey("a.Shelf", models.CASCADE)
    state.add_model(ModelState("a", "Book", [("id", models.AutoField(primary_key=True)), ("shelf", shelf)]))
    before = state.apps.get_model("a", "Book")
    with rebuilding_one_model():
        operation.state_forwards("a", state)
    book = state.apps.get_model("a", "Book")
    target = book._meta.get_field("shelf").related_model._meta
    return target.db_table, target.pk.name, type(target.pk).__name__, book is not before


def test_related_models_are_rebuilt_only_when_the_table_or_its_key_changes():
    assert after(migrations.AddField("shelf", "size", models.IntegerField())) == ("a_shelf", "id", "AutoField", False)
    assert after(migrations.AlterModelTable("shelf", "racks")) == ("racks", "id", "AutoField", True)
    assert after(migrations.RenameModel("Shelf", "Rack")) == ("a_rack", "id", "AutoField", True)
    assert after(migrations.RenameField("shelf", "id", "number")) == ("a_shelf", "number", "AutoField", True)
    wider = models.BigAutoField(primary_key=True)
    assert after(migrations.AlterField("shelf", "id", wider)) == ("a_shelf", "id", "BigAutoField", True)
