"""The terms on which people have a space. `hold_after` is the one place where an event changes them."""

from dataclasses import dataclass, replace
from typing import Any

from handover.protocol.control import Ending, Holder, Ownership, SealChange, Transition

Sign = dict[str, Any]  # The `url` and `text` that a page shows once the person's work is done.


@dataclass(frozen=True)
class Hold:
    is_for_a_login: bool = False
    # It is for a login or a payment, so every field that the person types in is secret.
    secret_typing: bool = False
    done_when: Sign | None = None
    # If the holder is a guest, who let them in: "teammate" or "agent". An agent can open a link that it has made.
    guest_of: str = ""
    # The agent could see what is typed in its own page, so the holder is stopped before a key in a secret field.
    is_exposed: bool = False
    # The epoch at which the sealed browser that people see was asked for, or 0 if they see the agent's own.
    seal_epoch: int = 0
    # The person wants what they type in the sealed browser to be stored as a credential.
    remembers: bool = False
    # A person has chosen the agent's own page instead, so the agent cannot have this hold sealed again.
    was_unsealed: bool = False

    # These three tell of earlier holds. They are epochs, so that a host that missed a lease still acts on them.
    # The `seal_epoch` of the last sealed browser that was handed back. No other ending moves a login to the agent.
    carried_seal_epoch: int = 0
    # The last epoch at which a hold ended other than by Done. The host then empties the secret fields.
    abandoned_epoch: int = 0
    # The last epoch at which a person gave the space to the agent, by Done or otherwise.
    handed_back_epoch: int = 0


@dataclass(frozen=True)
class Terms:
    """What an event brings to a hold."""

    # From whoever asks for a person.
    is_for_a_login: bool = False
    secret_typing: bool = False
    done_when: Sign | None = None
    sealed: bool = False
    # Of whoever takes the controls.
    guest_of: str = ""
    is_exposed: bool = False


def hold_after(hold: Hold, transition: Transition, terms: Terms, epoch: int) -> Hold:
    """`epoch` is the one that the transition leads to."""
    if transition.asks:
        hold = replace(
            hold, is_for_a_login=terms.is_for_a_login, secret_typing=terms.secret_typing, done_when=terms.done_when
        )
    if transition.ends or transition.ownership is Ownership.AGENT:
        hold = ended(hold, transition, epoch)
    if transition.holder is not Holder.UNCHANGED:
        if hold.guest_of and hold.seal_epoch:
            hold = sealed(hold, epoch)  # What a guest has typed is not for the team to see.
        # A guest is not shown the countdown of a sign, and so could not stop it.
        done_when = None if terms.guest_of else hold.done_when
        hold = replace(hold, guest_of=terms.guest_of, is_exposed=terms.is_exposed, done_when=done_when)
    if transition.seal is SealChange.NEW or (transition.asks and terms.sealed):
        return sealed(hold, epoch)
    if transition.seal is SealChange.OFF:  # The person has just been told what the agent could see.
        return replace(hold, seal_epoch=0, remembers=False, was_unsealed=True, is_exposed=False)
    return hold


def sealed(hold: Hold, epoch: int) -> Hold:
    """A sign with a text would tell the agent what the sealed page shows, so then only a person ends the hold."""
    done_when = None if hold.done_when and "text" in hold.done_when else hold.done_when
    return replace(hold, seal_epoch=epoch, secret_typing=True, remembers=False, done_when=done_when)


def ended(hold: Hold, transition: Transition, epoch: int) -> Hold:
    hold = replace(
        hold,
        carried_seal_epoch=hold.seal_epoch if transition.hands_back and hold.seal_epoch else hold.carried_seal_epoch,
        abandoned_epoch=hold.abandoned_epoch if transition.ends is Ending.DONE else epoch,
        handed_back_epoch=epoch if transition.hands_back else hold.handed_back_epoch,
    )
    if transition.ownership is Ownership.AGENT:
        hold = replace(hold, is_for_a_login=False, secret_typing=False)
    return replace(hold, seal_epoch=0, remembers=False, was_unsealed=False, done_when=None)
