"""The admin site's forms check names and addresses by the same rules as the pages."""

import contextlib
from collections.abc import Iterator

from django import forms
from django.contrib.auth import forms as auth_forms

from handover.actions.teams import people, teams
from handover.protocol.errors import Problem


@contextlib.contextmanager
def as_field_error() -> Iterator[None]:
    try:
        yield
    except Problem as problem:
        raise forms.ValidationError([f"{text}." for text in problem.extra["errors"].values()]) from None


class PersonFields(forms.ModelForm):
    """Only a change is checked, so that one of two accounts which share an address can still be edited."""

    def clean_username(self) -> str:
        with as_field_error():
            name = self.cleaned_data["username"]
            return people.unused_name(name, self.instance) if "username" in self.changed_data else name

    def clean_email(self) -> str:
        with as_field_error():
            email = self.cleaned_data["email"]
            return people.unused_email(email, self.instance) if "email" in self.changed_data else email


class PersonForm(PersonFields, auth_forms.UserChangeForm):
    pass


class NewPersonForm(PersonFields, auth_forms.AdminUserCreationForm):
    pass


class TeamForm(forms.ModelForm):
    def clean_name(self) -> str:
        with as_field_error():
            return teams.unused_team_name(self.cleaned_data["name"], self.instance)
