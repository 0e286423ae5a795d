"""A space's CDP address, which has its credential in it."""

from django.conf import settings
from django.core import signing

from agents.models import Token
from handover.models import Space
from handover.protocol.errors import Problem

signer = signing.Signer(salt="cdp", sep=".")


def address(space: Space, token: Token) -> str:
    """It is signed and not stored. It works as long as the agent's token does and `cdp_generation` is unchanged."""
    ticket = signer.sign(f"{space.id}.{token.id}.{space.cdp_generation}")
    return f"ws{settings.PUBLIC_URL[4:]}/cdp/{ticket}"


def space_for(ticket: str) -> Space:
    try:
        space_id, token_id, generation = signer.unsign(ticket).split(".")
    except signing.BadSignature:
        raise Problem("unauthenticated", "This is not a CDP address.") from None
    live = {"agent__tokens": token_id, "agent__tokens__revoked_at": None, "agent__revoked_at": None}
    space = Space.objects.filter(pk=space_id, cdp_generation=generation, **live).select_related("agent", "task").first()
    if space is None:
        raise Problem("unauthenticated", "This address has been revoked.")
    return space
