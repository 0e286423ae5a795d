"""The form of a stored credential. A secret is never put into a page, not even into a form that is shown again."""

from datetime import datetime, time
from typing import Any, NamedTuple

from django import forms
from django.utils import timezone

from handover import rights, selectors
from handover.actions.signing_in.credential_details import CodeDetails, Details, details_of, read_fields
from handover.models import Agent, Credential, Role, Team
from handover.protocol import limits
from handover.protocol.errors import invalid
from handover.web.forms import Form

PLAIN = {"autocomplete": "off", "autocapitalize": "off", "spellcheck": "false"}
# "new-password" keeps the browser from filling in the person's password for Handover itself.
SECRET = forms.PasswordInput({"autocomplete": "new-password"})
# Most credentials need none of these, so they are folded away under their titles. The other fields come first.
FOLDS = {
    "Second factor": ["authenticator"],
    "Codes and links that the site sends": [
        "code_senders",
        "mailbox",
        "mailbox_username",
        "mailbox_password",
        "replaces_address",
    ],
    "Password from a vault": ["vault", "reference"],
    "More options": ["field", "lent_sites", "expires", "allow_http"],
}


class Fold(NamedTuple):
    title: str
    fields: list[forms.BoundField]
    is_open: bool


class LabelsOnly(forms.Textarea):
    """Shows LABEL=VALUE lines without their values."""

    def format_value(self, value: str | None) -> str:
        return "\n".join(f"{line.partition('=')[0]}=" for line in (value or "").splitlines() if "=" in line)


class CredentialForm(Form):
    name = forms.CharField(max_length=limits.NAME, help_text="An agent may ask for it by this name.")
    origins = forms.CharField(
        label="Sites",
        max_length=10_000,
        widget=forms.Textarea(PLAIN | {"rows": 2, "placeholder": "https://app.example.com"}),
        help_text="It is typed only at exactly these. If the site sends you elsewhere to sign in, list that second.",
    )
    username = forms.CharField(max_length=limits.USERNAME, required=False, widget=forms.TextInput(PLAIN))
    password = forms.CharField(max_length=limits.PASSWORD, strip=False, required=False, widget=SECRET)
    agents = forms.ModelMultipleChoiceField(
        Agent.objects.none(), label="Agents that may use it", widget=forms.CheckboxSelectMultiple
    )
    authenticator = forms.CharField(
        label="Authenticator’s key",
        max_length=2000,
        required=False,
        widget=SECRET,
        help_text="The letters beside the site’s QR code, or its otpauth:// address.",
    )
    code_senders = forms.CharField(
        label="Who sends them",
        max_length=10_000,
        required=False,
        widget=forms.TextInput(PLAIN | {"placeholder": "example.com, +1 415 555 0132"}),
        help_text="Addresses, domains or phone numbers. Nobody else’s message is read. The credential then "
        "gets a code address for texts and forwarded mail, and needs no password if its site has none.",
    )
    mailbox = forms.CharField(
        label="Mailbox’s IMAP server (optional)",
        max_length=limits.MAILBOX,
        required=False,
        widget=forms.TextInput(PLAIN | {"placeholder": "imap.example.com"}),
        help_text="It is read only during a sign-in, and nothing in it is changed.",
    )
    mailbox_username = forms.CharField(
        label="Mailbox’s user name", max_length=limits.USERNAME, required=False, widget=forms.TextInput(PLAIN)
    )
    mailbox_password = forms.CharField(
        label="Mailbox’s password", max_length=limits.PASSWORD, strip=False, required=False, widget=SECRET
    )
    replaces_address = forms.BooleanField(
        label="Replace the code address", required=False, help_text="The old one stops working."
    )
    vault = forms.ChoiceField(required=False, help_text="It is asked at each sign-in. Leave the password above empty.")
    reference = forms.CharField(
        max_length=limits.VAULT_REFERENCE,
        required=False,
        widget=forms.TextInput(PLAIN | {"placeholder": "sites/portal"}),
        help_text="The entry’s name in that vault.",
    )
    field = forms.CharField(
        label="Further fields",
        max_length=20_000,
        required=False,
        widget=LabelsOnly(PLAIN | {"rows": 2, "placeholder": "Company ID=acme"}),
        help_text="If the site asks for more: one to a line, as the field’s label, = and the value.",
    )
    lent_sites = forms.CharField(
        label="Sites whose login the agents get",
        max_length=10_000,
        required=False,
        widget=forms.TextInput(PLAIN | {"placeholder": "example.com"}),
        help_text="Empty gives them the site that they asked about, and not an identity provider on the way to it.",
    )
    expires = forms.DateField(label="Last day", required=False, widget=forms.DateInput({"type": "date"}))
    allow_http = forms.BooleanField(
        label="Allow plain http for its sites",
        required=False,
        help_text="For an intranet. The password crosses the network in the clear.",
    )

    def __init__(
        self, *args: Any, team: Team, role: Role | None, credential: Credential | None = None, **kwargs: Any
    ) -> None:
        super().__init__(*args, **kwargs)
        self.initial = initial_values(credential) if credential else {}
        self.fields["agents"].queryset = team.agents.filter(revoked_at=None, is_demo=False)  # type: ignore[attr-defined]
        vaults = dict.fromkeys(filter(None, [*selectors.vaults_for(team.name), self.initial.get("vault")]))
        self.fields["vault"].choices = [("", "None"), *zip(vaults, vaults, strict=True)]  # type: ignore[attr-defined]
        # These stay in the form, so that the action refuses them, and nothing that was sent is silently dropped.
        self._unshown = set() if vaults and role in rights.VAULT_KEEPERS else {"vault", "reference"}
        self._unshown |= set() if role == Role.ADMIN else {"allow_http"}
        self._unshown |= set() if credential and credential.codes else {"replaces_address"}
        if credential:
            self._say_what_stays(credential)

    def _say_what_stays(self, credential: Credential) -> None:
        if credential.codes and credential.codes.mailbox:
            self.fields["mailbox_password"].help_text = "Empty keeps the stored one."
        if credential.has_password and not credential.vault:
            self.fields["password"].help_text = "Empty keeps the stored one."
        if credential.has_authenticator:
            self.fields["authenticator"].help_text = "It has one, which stays unless you give another."
        if credential.field_labels:
            self.fields["field"].help_text = "An empty value keeps the stored one. Delete a line to remove it."

    @property
    def common(self) -> list[forms.BoundField]:
        return [field for field in self if not any(field.name in names for names in FOLDS.values())]

    @property
    def folds(self) -> list[Fold]:
        """One is open if it has a value or an error."""
        folds = []
        for title, names in FOLDS.items():
            if fields := [self[name] for name in names if name not in self._unshown or name in self.errors]:
                folds.append(Fold(title, fields, any(field.errors or field.value() for field in fields)))
        return folds

    @property
    def details(self) -> Details:
        given = self.cleaned_data
        if given["reference"] and not given["vault"] and (not given["password"] or "reference" in self.changed_data):
            raise invalid("vault", "Choose the vault, or give a password and no reference")
        return Details(
            given["name"],
            [given["origins"]],
            given["username"],
            given["agents"],
            given["password"],
            given["authenticator"],
            expires_at=given["expires"] and timezone.make_aware(datetime.combine(given["expires"], time.max)),
            lent_sites=[given["lent_sites"]],
            fields=read_fields(given["field"].splitlines()),
            vault=given["vault"] and f"{given['vault']}:{given['reference']}",
            allow_http=given["allow_http"],
            codes=CodeDetails(
                [given["code_senders"]],
                given["mailbox"],
                given["mailbox_username"],
                given["mailbox_password"],
                given["replaces_address"],
            ),
        )


def initial_values(credential: Credential) -> dict[str, Any]:
    codes = details_of(credential).codes
    return {
        "code_senders": ", ".join(codes.senders),
        "mailbox": codes.mailbox,
        "mailbox_username": codes.mailbox_username,
        "name": credential.name,
        "origins": "\n".join(credential.origins),
        "username": credential.username,
        "agents": credential.agents.all(),
        "vault": credential.vault,
        "reference": credential.vault_reference,
        "field": "\n".join(f"{label}=" for label in credential.field_labels),
        "lent_sites": ", ".join(credential.lent_sites),
        "expires": credential.expires_at and timezone.localdate(credential.expires_at).isoformat(),
    }


class PlainHttpForm(Form):
    origins = forms.CharField(
        label="Site", max_length=2000, widget=forms.TextInput(PLAIN | {"placeholder": "http://wiki.office"})
    )
