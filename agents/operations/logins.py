"""Signing in without seeing a password, and saved logins. No operation returns the secrets of either."""

from agents.bodies import Check, Page, SignIn
from agents.operations import for_models
from agents.operations.declaring import Mcp, get, page_of, post
from agents.operations.spaces import OUTCOME
from handover.serializers import CredentialSerializer, ProfileSerializer
from handover.usecases import logins
from handover.usecases.signing_in import asking

SIGN_IN = Mcp(
    "browser_sign_in",
    "Call this first when a page needs a login; never ask for a password in the chat. It uses a stored credential, or"
    " else asks a person, in a browser that you cannot see. If `status` is pending, show `url` to your user and call"
    " wait_for_human. Afterwards take a snapshot and check.",
    then=for_models.signed_in,
    uses_web=True,
)
CHECK = Mcp(group="logins", uses_web=True)

OPERATIONS = [
    post("spaces/{space}/sign-in", asking.sign_in, OUTCOME, SignIn, commits=True, mcp=SIGN_IN),
    get("credentials", asking.list_credentials, page_of(CredentialSerializer), Page, mcp=Mcp(group="logins")),
    get("profiles", logins.list_profiles, page_of(ProfileSerializer), Page, mcp=Mcp(group="logins")),
    get("profiles/{profile}", logins.get_profile, ProfileSerializer, mcp=Mcp(group="logins")),
    post("profiles/{profile}/check", logins.check_profile, ProfileSerializer, Check, mcp=CHECK),
]
