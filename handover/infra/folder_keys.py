"""The keys in the data folder, as a backup takes them out and a restore puts them back."""

from django.conf import settings

from handover.infra import encryption
from handover.lib import keyfiles

SECRET, PROFILE = NAMES = ("secret.key", "profile.key")
Keys = dict[str, str]  # the text of each file, by its name


def read() -> Keys:
    """Keys that are set in the environment have no file."""
    return {name: path.read_text().strip() for name in NAMES if (path := settings.DATA_DIR / name).exists()}


def joined(*profile_keys: str) -> str:
    return "\n".join(dict.fromkeys(" ".join(profile_keys).split()))


def is_in_use() -> bool:
    return (settings.DATA_DIR / "migrate.lock").exists()


def put_back(keys: Keys, *, with_secret_key: bool) -> None:
    """The folder keeps its own profile keys too, since something may have been encrypted with them."""
    if PROFILE in keys:
        encryption.store_keys(joined(read().get(PROFILE, ""), keys[PROFILE]))
    if SECRET in keys and with_secret_key:
        keyfiles.replace(settings.DATA_DIR / SECRET, keys[SECRET])
