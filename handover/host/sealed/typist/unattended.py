"""A sign-in with a stored credential: the page at which the typist begins, and whether its end may be lent."""

from handover.host.cdp import CdpError
from handover.host.lending.arrivals import Start
from handover.host.sealed.browser import SealedBrowser
from handover.host.sealed.typist.typist import Result, Typist, needs_person
from handover.protocol.addresses import site_of_url
from handover.protocol.errors import Problem
from handover.protocol.sealing import Outcome, Typing

STOPPED = "The sealed browser stopped."
NOT_LENT = "It does not lend the login of {}. Whoever may change it can add that site."


async def sign_in(sealed: SealedBrowser, typist: Typist, typing: Typing, popups_url: str) -> Result:
    """`popups_url` is that of a popup which the agent had in front, and which was closed for this sign-in."""
    sites = sealed.sites
    try:
        if popups_url and site_of_url(sealed.first_origin) not in {
            *typing.lent_sites,
            *map(site_of_url, typing.origins),
        }:
            sites.start = Start(site_of_url(popups_url))  # The credential is for the popup's own site.
            await sealed.visit(popups_url)
        result = await typist.go_on(typing)
        sealed.doubt.note(result.outcome)
    except CdpError:
        return Result(Outcome.UNCONFIRMED if sealed.doubt.is_open else Outcome.NEEDS_PERSON, STOPPED)
    except Problem:  # The web side did not hear that a secret was about to go, so none has.
        return needs_person("It was interrupted.")
    finally:
        if sealed.typed.origins:
            sites.credential, sites.password_site = typing, site_of_url(sealed.typed.origins[0])
    last_site = sealed.lending.front_site
    if result.outcome == Outcome.SIGNED_IN and last_site not in sites.lent(last_site):
        return needs_person(NOT_LENT.format(last_site))
    return result
