"""Signing in without seeing a password. No route returns a credential's secrets."""

from rest_framework.request import Request

from agents import bodies
from agents.api.endpoint import Answer, Endpoint
from agents.api.schema import operation, page_of
from agents.api.spaces import OUTCOME
from handover.serializers import CredentialSerializer
from handover.usecases import signing_in


class Credentials(Endpoint):
    @operation("list_credentials", page_of(CredentialSerializer), query=bodies.Page)
    def get(self, request: Request) -> Answer:
        """The stored credentials that this agent may sign in with."""
        return self.reply_with_page(signing_in.list_credentials(self.caller, **self.query(bodies.Page)))


class SignIn(Endpoint):
    commits_with_its_key = True

    @operation("sign_in", OUTCOME, body=bodies.SignIn)
    def post(self, request: Request, space: str) -> Answer:
        """Sign in with a stored credential. If there is none, or it is not enough, a person is asked, sealed."""
        return self.reply(signing_in.sign_in(self.caller, self.space(space), **self.body(bodies.SignIn)))
