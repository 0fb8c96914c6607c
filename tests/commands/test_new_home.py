import json

from tests.schema import described

DESCRIBE = "import json, tests.schema; print(json.dumps(tests.schema.described()))"


def test_a_new_home_has_the_tables_that_the_migrations_would_make(db, site):
    site.run("project", "create", "p", "--task", "classify")
    assert json.loads(site.run("shell", "--no-imports", "-c", DESCRIBE).stdout) == described()
