"""Who may do what to a space, in which state. One table; no Django and no I/O."""

from dataclasses import dataclass
from enum import Enum, StrEnum, auto

from handover.errors import Problem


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
    GIVE = auto()
    CLOSE = auto()
    # Nobody's
    DEADLINE = auto()
    IDLE = auto()
    DIE = auto()


class Holder(Enum):
    NOBODY = auto()
    ACTOR = auto()
    UNCHANGED = auto()


@dataclass(frozen=True)
class Move:
    ownership: Ownership | None = None  # None leaves it as it is
    state: State = State.OPEN
    holder: Holder = Holder.NOBODY
    asks: bool = False
    ends: Ending | None = None
    # Refused while a person is at the controls, unless the agent may force it.
    intrusive: bool = False


class Still(Enum):
    """Outcomes that change nothing."""

    OK = auto()
    SKIPPED = auto()


@dataclass(frozen=True)
class Seat:
    """What the table needs to know of a space."""

    state: State
    ownership: Ownership
    held: bool = False  # somebody other than the actor is at the controls
    taken_over: bool = False  # a person took control unasked, and has not handed back


AGENT, DELEGATED, USER = Ownership
CLOSED, LOST = State.CLOSED, State.LOST
OK, SKIPPED = Still
LOCKED = Problem("user_in_control", "A person has this space.")
NO_QUESTION = Problem("question_closed", "No question is pending in this space.")
CLAIMED = Problem("already_claimed", "A teammate is already at the controls.")
AGENTS_OWN = Problem("forbidden", "This space belongs to the agent.")

Cell = Move | Still | Problem

# One row for each event: what happens in `agent`, in `agentDelegatedToUser` and in `user`.
TABLE: dict[Event, tuple[Cell, Cell, Cell]] = {
    Event.USE: (OK, LOCKED, LOCKED),
    Event.HAND_OFF: (Move(DELEGATED, asks=True), OK, SKIPPED),
    Event.TAKE_OVER: (OK, Move(AGENT, ends=Ending.WITHDRAWN, intrusive=True), Move(AGENT, intrusive=True)),
    Event.KEEP: (Move(USER), Move(USER, holder=Holder.UNCHANGED, ends=Ending.WITHDRAWN), SKIPPED),
    Event.COMPLETE: (
        Move(state=CLOSED),
        Move(state=CLOSED, ends=Ending.WITHDRAWN, intrusive=True),
        Move(state=CLOSED, intrusive=True),
    ),
    Event.TAKE_CONTROL: (
        Move(DELEGATED, holder=Holder.ACTOR, asks=True),
        Move(holder=Holder.ACTOR),
        Move(holder=Holder.ACTOR),
    ),
    Event.DONE: (NO_QUESTION, Move(AGENT, ends=Ending.DONE), NO_QUESTION),
    Event.CANCEL: (Move(state=CLOSED), Move(state=CLOSED, ends=Ending.CANCELLED), OK),
    Event.RELEASE: (OK, Move(), Move()),
    Event.GIVE: (OK, AGENTS_OWN, Move(AGENT)),
    Event.CLOSE: (Move(state=CLOSED), Move(state=CLOSED, ends=Ending.CANCELLED), Move(state=CLOSED)),
    Event.DEADLINE: (OK, Move(AGENT, ends=Ending.EXPIRED), OK),
    Event.IDLE: (Move(state=CLOSED), OK, Move(state=CLOSED)),
    Event.DIE: (Move(state=LOST), Move(state=LOST, ends=Ending.INTERRUPTED), Move(state=LOST)),
}

# The cells that differ while somebody else is at the controls.
WHILE_HELD: dict[tuple[Event, Ownership], Cell] = {
    (Event.TAKE_CONTROL, DELEGATED): CLAIMED,
    (Event.TAKE_CONTROL, USER): CLAIMED,
    (Event.CANCEL, DELEGATED): Move(USER, holder=Holder.UNCHANGED, ends=Ending.CANCELLED),
    (Event.DEADLINE, DELEGATED): OK,
    (Event.IDLE, USER): OK,
}

# A space that has ended refuses these, and ignores the rest.
NEED_A_PAGE = {Event.USE, Event.HAND_OFF, Event.TAKE_OVER, Event.TAKE_CONTROL, Event.DONE, Event.GIVE}


def decide(event: Event, seat: Seat, *, force: bool = False) -> Move | Still:
    """What `event` does to a space. Raises the refusal, if it is one."""
    if seat.state != State.OPEN:
        if event in NEED_A_PAGE:
            raise Problem(f"space_{seat.state}", f"This space is {seat.state}.")
        return OK
    cell = TABLE[event][list(Ownership).index(seat.ownership)]
    if seat.held:
        cell = WHILE_HELD.get((event, seat.ownership), cell)
    if isinstance(cell, Move) and intrudes(cell, seat) and not force:
        cell = LOCKED
    if isinstance(cell, Problem):
        raise Problem(cell.code, cell.cause)
    return cell


def intrudes(move: Move, seat: Seat) -> bool:
    return move.intrusive and (seat.held or seat.taken_over)
