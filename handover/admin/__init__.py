"""The admin site. Staff see their own teams, and the state of work changes only through the actions."""

from allauth.account.admin import EmailAddress
from allauth.mfa.admin import Authenticator
from allauth.socialaccount.admin import SocialAccount, SocialApp, SocialToken
from django.contrib import admin
from django.contrib.auth.admin import Group  # type: ignore[attr-defined]

from handover.admin import (
    people,  # noqa: F401
    work,  # noqa: F401
)

# Rights come from team roles, and sign-in from settings.
admin.site.unregister([Group, EmailAddress, Authenticator, SocialAccount, SocialApp, SocialToken])
