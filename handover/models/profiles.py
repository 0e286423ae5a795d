from urllib.parse import urlsplit

from django.db import models
from django.db.models import Q

from handover.infra import encryption
from handover.models.agents import Agent
from handover.models.base import Record
from handover.models.people import Team, User
from handover.protocol import limits
from handover.protocol.addresses import site_of_host


class Profile(Record):
    """A saved login. It belongs to one agent, unless a team admin shares it."""

    prefix = "prf"

    class Status(models.TextChoices):
        EMPTY = "empty"
        SAVED = "saved"
        ALIVE = "alive"
        NEEDS_SIGN_IN = "needs_sign_in"
        UNREADABLE = "unreadable"  # The key that it was encrypted with is missing.

    team = models.ForeignKey(Team, models.PROTECT, related_name="profiles")
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="profiles")
    name = models.CharField(max_length=limits.NAME)
    shared = models.BooleanField(default=False)
    encrypted = models.BinaryField(default=b"")  # the current version
    awaits_migration = models.BooleanField(default=False, editable=False)  # `migrations/_logins.py` says why.
    version = models.PositiveIntegerField(default=0)
    sites = models.JSONField(default=list)
    options = models.JSONField(default=dict)  # A site may end a session whose browser seems to have changed.
    saved_at = models.DateTimeField(null=True)
    signed_in_by = models.ManyToManyField(User, related_name="+")
    # After it is forgotten, runs save nothing until there is a login again.
    forgotten = models.BooleanField(default=False)
    save_failure = models.CharField(max_length=500, blank=True)  # What the latest save lacked, in words.

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["agent", "name"], name="one_profile_a_name"),
            models.UniqueConstraint(fields=["team", "name"], condition=Q(shared=True), name="one_shared_a_name"),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def kept_sites(self) -> dict[str, bool]:
        """The registrable domains of all its versions, and for each whether the current version has it."""
        current = set(map(site_of_host, self.sites))
        earlier = {site_of_host(host) for hosts in self.versions.values_list("sites", flat=True) for host in hosts}
        return {site: site in current for site in [*sorted(current), *sorted(earlier - current)]}

    @property
    def status(self) -> str:
        stored = Profile.objects.filter(pk=self.pk).values_list("encrypted", flat=True).first()
        if stored and not encryption.can_decrypt(stored):
            return self.Status.UNREADABLE
        results = {check.result for check in self.checks.all()}
        if LoginCheck.Result.DEAD in results:
            return self.Status.NEEDS_SIGN_IN
        if not self.saved_at:
            return self.Status.EMPTY
        return self.Status.ALIVE if results == {LoginCheck.Result.ALIVE} else self.Status.SAVED


class ProfileVersion(models.Model):
    """A profile as one sign-in, import or run left it. A run's later saves amend its version."""

    class Cause(models.TextChoices):
        SIGN_IN = "sign_in"
        IMPORT = "import"
        RESTORE = "restore"
        RUN = "run"
        CHECK = "check"

    profile = models.ForeignKey(Profile, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    cause = models.CharField(max_length=16, choices=Cause)
    person = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    space_id = models.CharField(max_length=32, blank=True)
    encrypted = models.BinaryField()
    awaits_migration = models.BooleanField(default=False, editable=False)
    sites = models.JSONField(default=list)
    parts = models.JSONField(default=list)  # their digests
    saved_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["profile", "number"], name="one_version_a_number")]

    def __str__(self) -> str:
        return f"version {self.number}"


class ProfilePart(models.Model):
    """An origin's IndexedDB files, or a workspace. Versions in which it is the same share it."""

    profile = models.ForeignKey(Profile, models.CASCADE, related_name="parts")
    digest = models.CharField(max_length=64)
    encrypted = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["profile", "digest"], name="one_part_a_digest")]

    def __str__(self) -> str:
        return self.digest


class LoginCheck(Record):
    """An address, and the sign that it shows to somebody who is signed in. A profile has one for each origin."""

    prefix = "chk"

    class Result(models.TextChoices):
        ALIVE = "alive"
        DEAD = "dead"

    profile = models.ForeignKey(Profile, models.CASCADE, related_name="checks")
    # Whoever chose its address. The check and its sign-in have that agent's rules and credentials.
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="+")
    origin = models.CharField(max_length=300)
    url = models.CharField(max_length=limits.VISITED_URL)
    sign = models.JSONField()
    every = models.DurationField(null=True)
    due_at = models.DateTimeField(null=True, db_index=True)
    alive_at = models.DateTimeField(null=True)  # when it last found a login that needed no renewing
    checked_at = models.DateTimeField(null=True)
    result = models.CharField(max_length=8, choices=Result, blank=True)  # Blank since the last sign-in.
    failure = models.CharField(max_length=300, blank=True)  # Why the latest check could not tell.
    ends_at = models.DateTimeField(null=True)  # when the site's login cookie expires, if that is soon
    asked_at = models.DateTimeField(null=True)  # when a person was last asked to sign in

    class Meta:
        constraints = [models.UniqueConstraint(fields=["profile", "origin"], name="one_check_an_origin")]

    def __str__(self) -> str:
        return self.origin.partition("://")[2]

    @property
    def site(self) -> str:
        return site_of_host(urlsplit(self.origin).hostname or "")
