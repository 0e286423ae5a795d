"""Who may do what to a space, in which state. One table; no Django and no I/O.

`hold.py` says what each transition does to the terms on which people have the space.
"""

from dataclasses import dataclass
from enum import Enum, StrEnum, auto

from handover.protocol.errors import Problem


class Ownership(StrEnum):
    AGENT = "agent"
    DELEGATED = "agentDelegatedToUser"
    USER = "user"


class State(StrEnum):
    OPEN = "open"
    CLOSED = "closed"
    LOST = "lost"


class Ending(StrEnum):
    """How a question ends."""

    DONE = "done"
    CANCELLED = "cancelled"
    EXPIRED = "expired"
    WITHDRAWN = "withdrawn"
    INTERRUPTED = "interrupted"


class Event(StrEnum):
    # The agent's
    USE = auto()
    HAND_OFF = auto()
    TAKE_OVER = auto()
    KEEP = auto()
    COMPLETE = auto()
    # A person's
    TAKE_CONTROL = auto()
    DONE = auto()
    CANCEL = auto()  # also Stop, and the end of the space's task for any other reason
    RELEASE = auto()
    GIVE_BACK = auto()  # "Never mind", after taking control unasked
    GIVE = auto()
    CLOSE = auto()
    # Anybody's. Sealing a hold that is sealed already puts a new sealed browser in the place of the old one.
    SEAL = "sealed"
    UNSEAL = "unsealed"
    # Caused by time, or by a failure
    DEADLINE = auto()
    IDLE = auto()
    DIE = auto()


class Holder(Enum):
    NOBODY = auto()
    ACTOR = auto()
    UNCHANGED = auto()


class SealChange(Enum):
    NEW = auto()
    OFF = auto()


@dataclass(frozen=True)
class Transition:
    ownership: Ownership | None = None  # None leaves it as it is
    state: State = State.OPEN
    holder: Holder = Holder.NOBODY
    asks: bool = False
    ends: Ending | None = None
    hands_back: bool = False  # A person means the agent to have the login that they made.
    seal: SealChange | None = None
    # Refused while a person is at the controls, unless the agent may force it.
    intrusive: bool = False


class NoChange(Enum):
    """Outcomes that change nothing."""

    OK = auto()
    SKIPPED = auto()


@dataclass(frozen=True)
class ControlState:
    """What the table needs to know of a space."""

    state: State
    ownership: Ownership
    held: bool = False  # somebody other than the actor is at the controls
    taken_over: bool = False  # a person took control unasked, and has not handed back


AGENT, DELEGATED, USER = Ownership
CLOSED, LOST = State.CLOSED, State.LOST
OK, SKIPPED = NoChange
LOCKED = Problem("user_in_control", "A person has this space.")
NO_QUESTION = Problem("question_closed", "No question is pending in this space.")
CLAIMED = Problem("already_claimed", "A teammate is already at the controls.")
AGENTS_OWN = Problem("forbidden", "This space belongs to the agent.")
SEALING = Transition(holder=Holder.UNCHANGED, seal=SealChange.NEW)
UNSEALING = Transition(holder=Holder.UNCHANGED, seal=SealChange.OFF)

Cell = Transition | NoChange | Problem

# One row for each event: what happens in `agent`, in `agentDelegatedToUser` and in `user`.
TABLE: dict[Event, tuple[Cell, Cell, Cell]] = {
    Event.USE: (OK, LOCKED, LOCKED),
    Event.HAND_OFF: (Transition(DELEGATED, asks=True), OK, SKIPPED),
    Event.TAKE_OVER: (OK, Transition(AGENT, ends=Ending.WITHDRAWN, intrusive=True), Transition(AGENT, intrusive=True)),
    Event.KEEP: (Transition(USER), Transition(USER, holder=Holder.UNCHANGED, ends=Ending.WITHDRAWN), SKIPPED),
    Event.COMPLETE: (
        Transition(state=CLOSED),
        Transition(state=CLOSED, ends=Ending.WITHDRAWN, intrusive=True),
        Transition(state=CLOSED, intrusive=True),
    ),
    Event.TAKE_CONTROL: (
        Transition(DELEGATED, holder=Holder.ACTOR, asks=True),
        Transition(holder=Holder.ACTOR),
        Transition(holder=Holder.ACTOR),
    ),
    Event.DONE: (NO_QUESTION, Transition(AGENT, ends=Ending.DONE, hands_back=True), NO_QUESTION),
    Event.CANCEL: (Transition(state=CLOSED), Transition(state=CLOSED, ends=Ending.CANCELLED), OK),
    Event.RELEASE: (OK, Transition(), Transition()),
    Event.GIVE_BACK: (OK, Transition(AGENT, ends=Ending.WITHDRAWN), NO_QUESTION),
    Event.GIVE: (OK, AGENTS_OWN, Transition(AGENT, hands_back=True)),
    Event.CLOSE: (Transition(state=CLOSED), Transition(state=CLOSED, ends=Ending.CANCELLED), Transition(state=CLOSED)),
    Event.SEAL: (NO_QUESTION, SEALING, SEALING),
    Event.UNSEAL: (NO_QUESTION, UNSEALING, UNSEALING),
    Event.DEADLINE: (OK, Transition(AGENT, ends=Ending.EXPIRED), OK),
    Event.IDLE: (Transition(state=CLOSED), OK, Transition(state=CLOSED)),
    Event.DIE: (Transition(state=LOST), Transition(state=LOST, ends=Ending.INTERRUPTED), Transition(state=LOST)),
}

# The cells that differ while somebody else is at the controls.
WHILE_HELD: dict[tuple[Event, Ownership], Cell] = {
    (Event.TAKE_CONTROL, DELEGATED): CLAIMED,
    (Event.TAKE_CONTROL, USER): CLAIMED,
    (Event.CANCEL, DELEGATED): Transition(USER, holder=Holder.UNCHANGED, ends=Ending.CANCELLED),
    (Event.DEADLINE, DELEGATED): OK,
    (Event.IDLE, USER): OK,
}

# A space that has ended refuses these, and ignores the rest.
NEED_A_PAGE = {Event.USE, Event.HAND_OFF, Event.TAKE_OVER, Event.TAKE_CONTROL, Event.DONE, Event.GIVE}


def decide(event: Event, seat: ControlState, *, force: bool = False) -> Transition | NoChange:
    """What `event` does to a space. Raises the refusal, if it is one."""
    if seat.state != State.OPEN:
        if event in NEED_A_PAGE:
            raise Problem(f"space_{seat.state}", f"This space is {seat.state}.")
        return OK
    cell = TABLE[event][list(Ownership).index(seat.ownership)]
    if seat.held:
        cell = WHILE_HELD.get((event, seat.ownership), cell)
    if isinstance(cell, Transition) and intrudes(cell, seat) and not force:
        cell = LOCKED
    if isinstance(cell, Problem):
        raise Problem(cell.code, cell.cause)
    return cell


def intrudes(move: Transition, seat: ControlState) -> bool:
    return move.intrusive and (seat.held or seat.taken_over)
