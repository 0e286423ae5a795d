from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone

from handover.infra import encryption
from handover.models.agents import Agent
from handover.models.base import Record
from handover.models.people import Team, User
from handover.protocol import limits


class Credential(Record):
    """A user name and password that a host may type in a sealed browser. No page or route shows its secrets."""

    prefix = "crd"

    class Status(models.TextChoices):
        READY = "ready"
        REFUSED = "refused"
        UNCONFIRMED = "unconfirmed"
        EXPIRED = "expired"
        UNREADABLE = "unreadable"  # The key that it was encrypted with is missing.

    team = models.ForeignKey(Team, models.PROTECT, related_name="credentials")
    name = models.CharField(max_length=limits.NAME)
    origins = models.JSONField()
    lent_sites = models.JSONField(default=list)  # whose logins agents get. See `Typing.lends`.
    username = models.CharField(max_length=limits.USERNAME, blank=True)
    encrypted = models.BinaryField()  # the `password`, the `authenticator` as an otpauth:// address, and `fields`
    field_labels = models.JSONField(default=list)  # of the further fields
    vault = models.CharField(max_length=limits.NAME, blank=True)  # the one of HANDOVER_VAULTS that has its password
    vault_reference = models.CharField(max_length=limits.VAULT_REFERENCE, blank=True)
    vault_fingerprint = models.CharField(max_length=4, blank=True)  # of the password that was last tried
    has_password = models.BooleanField(
        default=True
    )  # of its own, or in a vault. Some sites only send a code or a link.
    has_authenticator = models.BooleanField(default=False)
    agents = models.ManyToManyField(Agent, related_name="credentials")
    added_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    expires_at = models.DateTimeField(null=True)
    changed_at = models.DateTimeField(default=timezone.now)  # when it was last given a password
    refused_at = models.DateTimeField(null=True)
    # These are set just before a secret is typed, and stay unless a verdict follows.
    unconfirmed_at = models.DateTimeField(null=True)
    unconfirmed_by = models.ForeignKey("CredentialAttempt", models.SET_NULL, null=True, related_name="+")
    why_stopped = models.CharField(max_length=200, blank=True)  # as refused or unconfirmed
    # What its signed-in pages look like, and the page that a person may be about to say so of. See `verdict/looks.py`.
    confirmed_looks = models.JSONField(default=list)
    last_look = models.JSONField(default=dict)
    used_at = models.DateTimeField(null=True)
    codes_used_until = models.BigIntegerField(default=0)  # the end, in Unix time, of the last code that was typed
    # The login that its latest sign-in made, encrypted, for the spaces that were waiting. It is erased within minutes.
    shared_login = models.BinaryField(default=b"")
    shared_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint("team", Lower("name"), name="one_credential_a_name")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return f"/credentials/{self.id}"

    @property
    def codes(self) -> "CodeSource | None":
        return getattr(self, "code_source", None)

    @property
    def vault_entry(self) -> str:
        return self.vault and f"{self.vault}:{self.vault_reference}"

    @property
    def status(self) -> str:
        if self.encrypted and not encryption.can_decrypt(self.encrypted):
            return self.Status.UNREADABLE
        if self.expires_at and self.expires_at <= timezone.now():
            return self.Status.EXPIRED
        if self.refused_at:
            return self.Status.REFUSED
        is_being_tried = self.unconfirmed_by and self.unconfirmed_by.unattended_until
        return self.Status.UNCONFIRMED if self.unconfirmed_at and not is_being_tried else self.Status.READY

    def forget_verdict(self) -> None:
        """It has been mended."""
        self.changed_at, self.why_stopped = timezone.now(), ""
        self.refused_at = self.unconfirmed_at = self.unconfirmed_by = None


class CodeSource(models.Model):
    """Where the codes and links come from that a credential's site sends. No message is stored."""

    credential = models.OneToOneField(Credential, models.CASCADE, primary_key=True, related_name="code_source")
    senders = models.JSONField()  # as `protocol/messages/senders.py` spells them
    mailbox = models.TextField(blank=True)  # its address
    mailbox_username = models.CharField(max_length=limits.USERNAME, blank=True)
    encrypted = models.BinaryField()  # the `token` of its code address, and the `mailbox_password`
    sign_in = models.CharField(max_length=40, blank=True)  # the id of the question that its messages are for now
    typed_digests = models.JSONField(default=list)  # of the latest codes and links that were taken from messages

    def __str__(self) -> str:
        return f"The codes of {self.credential_id}"


class TrustedOrigin(Record):
    """An origin that somebody has confirmed in a sealed sign-in, so that their teammates are not asked about it."""

    prefix = "org"

    team = models.ForeignKey(Team, models.CASCADE, related_name="trusted_origins")
    origin = models.CharField(max_length=300)
    person = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "origin"], name="one_trust_an_origin")]

    def __str__(self) -> str:
        return self.origin
