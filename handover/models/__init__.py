from handover.models.agents import Agent, AgentEvent
from handover.models.approvals import ApprovalRule
from handover.models.conversations import Conversation, Message
from handover.models.credentials import CodeSource, Credential, TrustedOrigin
from handover.models.files import File
from handover.models.guests import GuestLink
from handover.models.notifications import Delivery, PushDevice, Webhook
from handover.models.people import Invitation, Membership, Role, Team, User
from handover.models.profiles import LoginCheck, Profile, ProfilePart, ProfileVersion
from handover.models.questions import CredentialAttempt, Question, QuestionPicture, RuledRequest
from handover.models.replays import Replay, ReplayPicture, Step
from handover.models.spaces import Space
from handover.models.tasks import Task, ToolCall
from handover.models.upkeep.audit import AuditEntry
from handover.models.upkeep.hosts import Machine
from handover.models.upkeep.recovery import LockedKeys, RecoveryKey
from handover.models.upkeep.submissions import Submission

__all__ = [
    "Agent",
    "AgentEvent",
    "ApprovalRule",
    "AuditEntry",
    "CodeSource",
    "Conversation",
    "Credential",
    "CredentialAttempt",
    "Delivery",
    "File",
    "GuestLink",
    "Invitation",
    "LockedKeys",
    "LoginCheck",
    "Machine",
    "Membership",
    "Message",
    "Profile",
    "ProfilePart",
    "ProfileVersion",
    "PushDevice",
    "Question",
    "QuestionPicture",
    "RecoveryKey",
    "Replay",
    "ReplayPicture",
    "Role",
    "RuledRequest",
    "Space",
    "Step",
    "Submission",
    "Task",
    "Team",
    "ToolCall",
    "TrustedOrigin",
    "User",
    "Webhook",
]
