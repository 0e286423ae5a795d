"""A new database is made from the models, and must be what the migrations would have made."""

import json

import pytest

from tests.support.servers.server import handover

DESCRIBING = """
import json
from django.db import connection
look, found = connection.introspection, {}
with connection.cursor() as cursor:
    for table in look.table_names():
        columns = [(c.name, c.type_code, c.null_ok, c.default, c.display_size) for c in look.get_table_description(cursor, table)]
        if table == "auth_group_permissions":  # Django's model and its migration give this id different widths.
            columns = [each for each in columns if each[0] != "id"]
        rules = [{k: v for k, v in rule.items() if k != "definition"} for rule in look.get_constraints(cursor, table).values()]
        found[table] = sorted(json.dumps(each, sort_keys=True) for each in (*columns, *rules))
    for rows in ("app, name FROM django_migrations", "codename FROM auth_permission"):
        cursor.execute(f"SELECT {rows}")
        found[rows] = sorted(cursor.fetchall())
print(json.dumps(found))
"""


@pytest.mark.both_databases
@pytest.mark.no_browser
def test_the_models_and_the_migrations_make_the_same_tables(fresh, make_fresh):
    stepwise = make_fresh("migrated")
    assert "Applying handover.0001" in handover("migrate", **stepwise).stdout
    made, migrated = (handover("shell", "--no-imports", "-c", DESCRIBING, **each) for each in (fresh, stepwise))
    assert made.returncode == migrated.returncode == 0, made.stderr
    assert "handover_space" in json.loads(made.stdout) and json.loads(made.stdout) == json.loads(migrated.stdout)
