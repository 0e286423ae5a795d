"""A conversation's story: its messages, with the turns of control and the files between them."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Q

from handover.models import AuditEntry, Conversation, File, Message, Question

SENTENCES = {
    "space.hand_off": "{actor} asked for help",
    "space.take_control": "{actor} took control",
    "space.done": "{actor} handed back",
    "space.release": "{actor} released the controls",
    "space.give_back": "{actor} gave the page back",
    "space.take_over": "{actor} took the page back",
    "space.keep": "{actor} left the page open for you",
    "space.give": "{actor} gave the page to the agent",
    "space.close": "{actor} closed {space}",
    "space.deadline": "Nobody answered in time",
    "space.idle": "{space} was closed, because nobody used it",
    "space.die": "{space} was lost. {why}",
    "space.over_limit": "{space}: {why}",
    "question.done": "{actor} answered",
    "request.not_sent": "The approved request was not sent, because its page had given it up",
    "guest.invited": "{actor} made a link for {guest}",
    "guest.started": "{actor} came in, by {let_in_by}’s link",
    "guest.revoked": "{actor} ended the link for {guest}",
    "question.expired": "Nobody answered in time",
    "question.escalated": "Nobody came in time, so the whole team was asked",
    "question.reassigned": "{actor} passed the question to {to}",
    "task.cancelled": "{actor} cancelled “{task}”",
    "task.failed": "“{task}” failed",
    "profile.saved": "The login was saved as {profile}",
    "profile.save_failed": "Saving the login {profile} went wrong. {why}",
    "space.sealed": "{actor} moved the page to a sealed browser",
    "space.unsealed": "{actor} went on in the agent’s own page",
    "login.lent": "{actor} also lent the agent the login of {sites}",
    "login.withheld": "The agent did not get the login of {sites}",
    "seal.carried": "The agent did not get {left_out}",
    "seal.not_carried": "The sealed login did not work in the agent’s browser. This site needs an ordinary hand-off",
    "credential.needs_person": "{why}",
    "credential.code_given": "{actor} gave the site’s code",
    "credential.code_failed": "{why}",
    "credential.tried_again": "The stored credential {credential} may work now, so it is being tried",
    "credential.confirmed": "The stored credential {credential} did work, and is used again",
    "credential.remembered": "{actor}’s password is stored as the credential {credential}",
    "credential.not_remembered": "The password was not stored. {why}",
    "question.withdrawn": "The question was withdrawn",
}
ENDS_A_QUESTION = ("question.done", "question.expired", "question.withdrawn")
BY_SIGN = "The page showed that it was done, so it was handed back"
BY_CREDENTIAL = "Signed in with the stored credential {credential}"
SIGN_IN = "{actor} asked to be signed in"
FOLLOW_UP = "{actor}’s last message came too late for that task, so it is the next one"
ABSENT = "The controls were released, because nobody was using them"
FORCED = "{actor} took the page from {person} by force"


@dataclass
class Item:
    at: datetime
    message: Message | None = None
    file: File | None = None
    sentence: str = ""
    quote: str = ""
    question: Question | None = None  # an ended choice, text or approval, which is shown with its answer


def timeline(conversation: Conversation, most: int) -> tuple[list[Item], bool]:
    """The newest `most` items, oldest first, and whether there are earlier ones."""
    messages = conversation.messages.select_related("author").order_by("-position")
    files = File.objects.filter(space__conversation=conversation).select_related("added_by").order_by("-created_at")
    told_here = Q(action__in=SENTENCES) | Q(detail__has_any_keys=["forced", "was_follow_up"])
    entries = conversation.audit.filter(told_here).exclude(action="profile.saved", person=None)
    entries = entries.exclude(action="seal.carried", detail__left_out="")
    entries = entries.select_related("person", "agent", "space", "task", "question").order_by("-pk")
    items = [Item(message.created_at, message=message) for message in messages[: most + 1]]
    items += [Item(file.created_at, file=file) for file in files[: most + 1]]
    items += [told(entry) for entry in entries[: most + 1]]
    items.sort(key=lambda item: item.at)
    return items[-most:], len(items) > most


def sentence_for(entry: AuditEntry) -> str:
    if entry.detail.get("forced"):
        return FORCED
    if entry.detail.get("by_sign"):
        return BY_SIGN
    if entry.action == "space.done" and "credential" in entry.detail:
        return BY_CREDENTIAL
    if entry.action == "space.hand_off" and entry.question and entry.question.kind == Question.Kind.SIGN_IN:
        return SIGN_IN
    if "approved" in entry.detail:
        return "{actor} approved" if entry.detail["approved"] else "{actor} rejected"
    if entry.detail.get("was_follow_up"):
        return FOLLOW_UP
    return ABSENT if entry.action == "space.release" and not entry.person else SENTENCES[entry.action]


def told(entry: AuditEntry) -> Item:
    names = {"actor": entry.actor or "Handover", "space": entry.space, "task": entry.task}
    text = sentence_for(entry).format_map(entry.detail | names | {"person": entry.detail.get("from") or "the team"})
    if entry.action in ENDS_A_QUESTION and entry.question and entry.question.takes_a_reply:
        return Item(entry.created_at, sentence=text, question=entry.question)
    # While a question is pending, its instruction stands above the live view instead.
    past = (
        entry.question if entry.action == "space.hand_off" and entry.question and not entry.question.pending else None
    )
    was_seen = past and (past.answered_by_id or past.obstacle or not past.attempt)
    return Item(entry.created_at, sentence=text, quote=past.instruction if past and was_seen else "")
