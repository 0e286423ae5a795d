"""Where each field that a release stored has gone since. A migration that moves or changes one adds a line here."""

import base64
import json
import zlib

from cryptography.fernet import Fernet

from handover.protocol.hold import Hold

LOGINS = ("handover.profile", "handover.profileversion")


def in_hold(name):
    return lambda row, today: getattr(Hold(**row["hold"]), name)


def renamed(name):
    return lambda row, today: row[name]


def as_entries(old, today):
    """A login is encrypted anew, so what it holds is compared. Format 1 stored Playwright's storage state."""
    if "cookies" not in (stored := today.decrypted_json(old["sealed"])):
        return stored
    entries = {
        json.dumps(["cookie", each["domain"], each["name"], each["path"], ""]): {"value": each["value"]}
        for each in stored["cookies"]
    }
    for each in stored["origins"]:
        entries |= {json.dumps(["local", each["origin"], item["name"]]): item["value"] for item in each["localStorage"]}
    return {"entries": entries}


def in_table(model, name, without_a_row):
    return lambda row, today: (today.one(model, pk=row["pk"]) or {name: without_a_row})[name]


# A field that is no longer in its row as it was: how to read the old value from today's row, and `Today`.
MOVED = {
    ("handover.webhook", "url"): lambda row, today: today.decrypted(row["encrypted_url"]).decode(),
    ("handover.pushdevice", "endpoint"): lambda row, today: today.decrypted_json(row["encrypted"])["endpoint"],
    ("handover.pushdevice", "public_key"): lambda row, today: as_dumped(
        today.decrypted_json(row["encrypted"])["public_key"]
    ),
    ("handover.pushdevice", "auth_secret"): lambda row, today: as_dumped(
        today.decrypted_json(row["encrypted"])["auth_secret"]
    ),
    **{("handover.space", name): in_hold(name) for name in ("secret_typing", "done_when", "guest_of", "remembers")},
    ("handover.space", "given_at"): renamed("given_epoch"),
    ("handover.question", "by_check"): renamed("asked_by_check"),
    ("handover.logincheck", "set_by"): renamed("agent"),
    ("handover.agent", "sealed"): renamed("sealing_policy"),
    ("handover.webhook", "sealed_url"): renamed("encrypted_url"),
    ("handover.replay", "sealed_key"): renamed("encrypted_key"),
    **{(f"handover.{name}", "sealed"): renamed("encrypted") for name in ("credential", "profilepart", "recoverykey")},
    ("handover.pushdevice", "sealed"): renamed("encrypted"),
    **{(model, "sealed"): lambda row, today: today.decrypted_json(row["encrypted"]) for model in LOGINS},
    ("handover.space", "sealed_at"): in_hold("seal_epoch"),
    ("handover.space", "carried_seal"): in_hold("carried_seal_epoch"),
    ("handover.space", "abandoned_at"): in_hold("abandoned_epoch"),
    ("handover.question", "credential"): in_table("handover.credentialattempt", "credential", None),
    ("handover.question", "has_turn"): in_table("handover.credentialattempt", "holds_credential", False),
    ("handover.question", "unattended_until"): in_table("handover.credentialattempt", "unattended_until", None),
    ("handover.question", "request"): in_table("handover.ruledrequest", "shown", None),
    ("handover.question", "approvers"): in_table("handover.ruledrequest", "approvers", []),
}

# A field whose values were changed on purpose: what it must be now, from the row that the release stored.
REPLACED = {
    ("handover.logincheck", "set_by"): lambda old, today: (
        old["set_by"] or today.one("handover.profile", pk=old["profile"])["agent"]
    ),
    **{(model, "sealed"): as_entries for model in LOGINS},
    ("handover.agent", "sealed"): lambda old, today: {"asked": "auto"}.get(old["sealed"], old["sealed"]),
    # For an ended space with a profile, this now means that its last save is still to come.
    ("handover.space", "keeps_login"): lambda old, today: (
        old["keeps_login"] and (old["state"] == "open" or not old["profile"])
    ),
}


class Today:
    """The rows that `dumpdata` gives now. Each is a dict of its fields, and its `pk`."""

    def __init__(self, dump, key):
        self.rows = {(row["model"], row["pk"]): row["fields"] | {"pk": row["pk"]} for row in dump}
        self._cipher = Fernet(key)

    def one(self, model, **fields):
        """The row of this table that has these values, or None."""
        found = [row for (name, _), row in self.rows.items() if name == model and fields.items() <= row.items()]
        assert len(found) <= 1, found
        return next(iter(found), None)

    def decrypted(self, binary_field):
        return self._cipher.decrypt(base64.b64decode(binary_field))

    def decrypted_json(self, binary_field):
        return json.loads(zlib.decompress(self.decrypted(binary_field))) if binary_field else {}

    def losses(self, old):
        """What is gone or different, of a row that a release stored."""
        model, pk = old["model"], old["pk"]
        if (row := self.rows.get((model, pk))) is None:
            yield f"{model} {pk} is gone"
            return
        for field, stored in old["fields"].items():
            read, replace = MOVED.get((model, field)), REPLACED.get((model, field))
            expected = replace(old["fields"], self) if replace else stored
            if not read and field not in row:
                yield f"{model}.{field} is gone"
            elif not keeps(found := read(row, self) if read else row[field], expected):
                yield f"{model}.{field} of {pk} is {found!r}, not {expected!r}"


def as_dumped(hexadecimal):
    return base64.b64encode(bytes.fromhex(hexadecimal)).decode()


def keeps(new, old):
    """Whether everything in `old` is in `new`, which may have more fields."""
    if isinstance(old, dict):
        return isinstance(new, dict) and all(key in new and keeps(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return isinstance(new, list) and len(new) == len(old) and all(map(keeps, new, old))
    return new == old
