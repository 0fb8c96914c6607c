import json

from tests.schema import described

DESCRIBE = """
import json, tests.schema, doubleread.ops.upgrading
doubleread.ops.upgrading.migrate()
print(json.dumps(tests.schema.described()))
"""


def test_a_new_home_has_the_tables_that_the_migrations_would_make(db, site):
    assert json.loads(site.python(DESCRIBE)) == described()
