"""The sizes, depths and times that the web side enforces. docs/limits.md lists them with the host's."""

from datetime import timedelta

BODY_BYTES = 1024 * 1024
FILE_BYTES = 100 * 1024 * 1024
UPLOAD_BODY_BYTES = FILE_BYTES + BODY_BYTES
SPACE_FILE_BYTES = 1024 * 1024 * 1024
SPACE_FILES = 1000
LOGIN_BYTES = 20 * 1024 * 1024  # without its parts
DATABASE_BYTES = 64 * 1024 * 1024  # of all the IndexedDB files in a login
LOGIN_FILE_BYTES = 50 * 1024 * 1024
LOGIN_VERSIONS = 10
LOGIN_CHECKS = 20  # of a profile
CREDENTIALS = 1000  # of a team
CREDENTIAL_ORIGINS = 20
CODE_SENDERS = 20  # of a credential
CODE_POSTS = 60  # to a code address in a minute
CODE_TRIES = 5  # codes and links that one sealed browser is given
READ_OF_A_MESSAGE, READ_OF_HTML = 20_000, 200_000  # characters
CREDENTIAL_FIELDS = 10
PLAIN_HTTP_ORIGINS = 100  # that a team allows
VAULT_REFERENCE = 500
VAULT_SECONDS = 30
VAULT_BYTES = 64 * 1024
VAULT_MENDINGS = 3  # in a day, of one credential, by a new password in its vault
SHARED_LOGIN_BYTES = 2 * 1024 * 1024  # that a sign-in passes on to the spaces that waited for its credential
REPLAY_STEPS = 10_000  # of a task
REPLAY_BYTES = 100 * 1024 * 1024  # of a task's pictures

PENDING_QUESTIONS = 100  # of an agent, not counting hand-offs
CHOICES = 50
APPROVAL_RULES = 100  # of a team
PAUSED_REQUESTS = 5  # of a space at once
UNAPPROVED_REQUESTS = 20  # of a space within UNAPPROVED_WINDOW
TESTS = 10  # of webhooks and email, that a team sends in a minute
GUEST_LINKS = 100  # that a team makes in an hour

CHOICE = 300
ANSWER = 10_000
COMMENT = 2000
APPROVAL_RULE = 500
PASSWORD = 1000
USERNAME = 300
CODE = 40
MAILBOX = 500
NAME = 100
TITLE = 200
PROGRESS = 500
INSTRUCTION = 2000
MESSAGE = 50_000
VISITED_URL = 2000

TASK_DEPTH = 16
BATCH_CALLS = 50
NETWORK_RULES = 500
LONGEST_WAIT = 50
WEBHOOKS = 10  # of a team, or of a person
PUSH_DEVICES = 10  # of a person
TOKENS = 20  # of an agent
GRANTS = 100  # of an agent, to OAuth clients
OPEN_INVITATIONS = 200
EXPORTED_ROWS = 100_000

DEFAULT_DEADLINE = timedelta(hours=1)
LONGEST_DEADLINE = timedelta(days=7)
# A holder who has done nothing for this long is asked whether they are still there, and then released.
HOLDER_QUIET = timedelta(minutes=10)
HOLDER_ABSENCE = timedelta(minutes=15)
REPEATED_FORM = timedelta(minutes=5)
KEPT_SPACE_IDLE = timedelta(hours=24)
# A sealed browser that has been used is destroyed once it has been left alone for this long.
SEALED_BROWSER_IDLE = timedelta(hours=1)
UNAPPROVED_WINDOW = timedelta(minutes=10)
# A person is asked once a sign-in has waited this long for a message. One that comes late is still used for a while.
MESSAGE_WAIT, LATE_MESSAGE_WAIT = timedelta(seconds=60), timedelta(minutes=15)
DONE_COUNTDOWN = timedelta(seconds=5)
LONGEST_CHECK_INTERVAL = timedelta(days=30)
AGENT_EVENTS_KEPT = IDEMPOTENCY_KEYS_KEPT = timedelta(days=7)
CHARTED_PERIOD = timedelta(days=1100)
INVITATION = timedelta(days=7)
SITES_NAMED = 50  # of those that a sign-in met: in the holder's list, and in the conversation
SIGN_IN_TAKE_UPS = 5  # of one interrupted attempt with a stored credential
