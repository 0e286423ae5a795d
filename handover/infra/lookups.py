"""SQLite knows the letter case of ASCII alone. These make `icontains` and `iexact` there know every alphabet's."""

import unicodedata
from typing import Any

from django.db.backends.signals import connection_created
from django.db.models import CharField, Func, Lookup, TextField, lookups


def fold(text: str | None) -> str | None:
    return text and unicodedata.normalize("NFKC", text).casefold()


class AnyAlphabet(Lookup):
    def as_sqlite(self, compiler: Any, connection: Any) -> Any:
        """Calling Python for each row is slow, so a search for ASCII goes the usual way."""
        if not isinstance(self.rhs, str) or self.rhs.isascii():
            return self.as_sql(compiler, connection)
        folded = Func(self.lhs, function="fold", output_field=TextField())
        return type(self)(folded, fold(self.rhs)).as_sql(compiler, connection)


class IContains(AnyAlphabet, lookups.IContains):
    pass


class IExact(AnyAlphabet, lookups.IExact):
    pass


def teach_sqlite(connection: Any, **_: Any) -> None:
    if connection.vendor == "sqlite":
        connection.connection.create_function("fold", 1, fold, deterministic=True)


def install() -> None:
    connection_created.connect(teach_sqlite)
    for field in (CharField, TextField):
        field.register_lookup(IContains)
        field.register_lookup(IExact)
