from django.db import connection

_TRAITS = ("columns", "unique", "index", "check", "foreign_key")


def described():
    """Each table's columns and constraints, in no order and without their names."""
    look, cursor = connection.introspection, connection.cursor()
    return {
        table: sorted(
            [str((each.name, each.type_code, each.null_ok)) for each in look.get_table_description(cursor, table)]
            + [str([each[trait] for trait in _TRAITS]) for each in look.get_constraints(cursor, table).values()]
        )
        for table in look.table_names()
        if not table.startswith("auth_")  # Django's own, and unused
    }
