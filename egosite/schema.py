"""Brings the database to today's tables."""

import fcntl
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.core.management.sql import emit_post_migrate_signal
from django.db import connection
from django.db.migrations.executor import MigrationExecutor


def migrate() -> None:
    """Apply any new migrations, under a lock so that two processes do not do so at once."""
    with (settings.DATA_DIR / "migrate.lock").open("w") as lock, connection.cursor() as cursor:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if shared := connection.vendor == "postgresql":
            cursor.execute("SELECT pg_advisory_lock(hashtext('handover migrate'))")
        if not connection.introspection.table_names():
            create_tables(MigrationExecutor(connection))
        elif is_behind():
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
        if shared:
            cursor.execute("SELECT pg_advisory_unlock_all()")


def is_behind() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def create_tables(executor: MigrationExecutor) -> None:
    """An empty database has nothing to migrate, so it gets its tables from the models, which saves several seconds.

    A migration must therefore make nothing that the models do not describe. A test compares the two ways.
    """
    applied: Any = executor.recorder.Migration
    with connection.schema_editor() as editor:
        for model in (*apps.get_models(), applied):
            if model._meta.can_migrate(connection):
                editor.create_model(model)
        applied.objects.bulk_create(applied(app=app, name=name) for app, name in executor.loader.graph.nodes)
    emit_post_migrate_signal(verbosity=0, interactive=False, db=connection.alias)
