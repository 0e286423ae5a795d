"""Saved logins. No route returns what one holds."""

from rest_framework.request import Request

from agents import bodies
from agents.api.endpoint import Answer, Endpoint
from agents.api.schema import operation, page_of
from handover.serializers import ProfileSerializer
from handover.usecases import logins


class Profiles(Endpoint):
    @operation("list_profiles", page_of(ProfileSerializer), query=bodies.Page)
    def get(self, request: Request) -> Answer:
        """The saved logins that this agent may open a space with."""
        return self.reply_with_page(logins.list_profiles(self.caller, **self.query(bodies.Page)))


class OneProfile(Endpoint):
    @operation("get_profile", ProfileSerializer)
    def get(self, request: Request, name: str) -> Answer:
        """A saved login's sites and status."""
        return self.reply(logins.get_profile(self.caller, name))


class CheckProfile(Endpoint):
    @operation("check_profile", ProfileSerializer, body=bodies.Check)
    def post(self, request: Request, name: str) -> Answer:
        """Find out whether a saved login still works. If it does not, a person is asked to sign in again."""
        return self.reply(logins.check_profile(self.caller, name, **self.body(bodies.Check)))
