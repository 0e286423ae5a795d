"""Every route and socket, as everyone. A new one fails here until its access is declared."""

import re

import pytest
from django.urls import URLResolver, get_resolver
from django.utils import timezone
from websockets.exceptions import InvalidStatus

from handover.actions.tasks import tasks
from handover.models import QuestionPicture, Task, Webhook
from handover.protocol.tools import TOOLS
from tests.support.cast import Caller, Guest, ok
from tests.support.replays import add_steps

WORKERS = {"operator", "admin"}
TEAM = {"viewer", *WORKERS}
PEOPLE = {"outsider", *TEAM}
EVERYONE = {"nobody", "guest", "agent", "other agent", *PEOPLE}
ADMIN, AGENT, AGENTS, NOBODY = {"admin"}, {"agent"}, {"agent", "other agent"}, set()


def get(who, path=None):
    return [("GET", who, path, {})]


def post(who, path=None, **form):
    return [("POST", who, path, form)]


def api(who, path=None, **body):
    return [("JSON", who, path, body)]


SPACE, TASK = "api/v1/spaces/<str:space>", "api/v1/tasks/<str:id>"
OWN_TEAM = "?team={team}"
# For each route: its requests, and who gets past the access checks. A path is the route's own unless it is given.
ROUTES = {
    "": get(PEOPLE),
    "healthz": get(EVERYONE),
    "metrics": get(NOBODY),  # It has a token of its own.
    "demo": post({"outsider", *WORKERS}),
    "conversations": post(WORKERS, agent="{agent}", text="Hello"),
    "conversations/<id>": get(TEAM, "conversations/{conversation}") + get(TEAM, "conversations/{guests_conversation}"),
    "conversations/<id>/messages": post(WORKERS, "conversations/{conversation}/messages", text="Hello"),
    "tasks/<id>/stop": post(WORKERS, "tasks/{spare_task}/stop"),
    **{f"tasks/<id>/replay{end}": get(ADMIN, f"tasks/{{task}}/replay{end}") for end in ("", "/steps", "/export")},
    "spaces": get(PEOPLE),
    "spaces/<id>/files": [("FILE", NOBODY, "spaces/{space}/files", {})],  # Nobody holds the space.
    "spaces/<id>/<verb>": post(WORKERS, "spaces/{space}/reopen")
    + post(ADMIN, "spaces/{space}/release")
    + post(NOBODY, "spaces/{space}/seal")  # It is no sign-in.
    + post(WORKERS, "spaces/{space}/give-back"),
    "questions/<id>/reassign": post(WORKERS, "questions/{question}/reassign"),
    "questions/<id>/extend": post(WORKERS, "questions/{question}/extend"),
    "questions/<id>/reply": post(WORKERS, "questions/{approval}/reply", value="true"),
    "questions/<id>/code": post(WORKERS, "questions/{question}/code", code="482913"),
    "codes/<address>": post(NOBODY, "codes/{credential}.unknown"),  # Its address is its only key.
    "questions/<id>/picture": get(TEAM, "questions/{approval}/picture"),
    "questions/<id>/guest": get(WORKERS, "questions/{question}/guest"),
    "guest/<token>": get({"guest"}, "guest/{guest}"),
    "guest/<token>/picture": get(NOBODY, "guest/{guest}/picture"),  # A hand-off has none.
    "guest/<token>/<verb>": post({"guest"}, "guest/{guest}/start") + post({"guest"}, "guest/{guest}/keep-login"),
    "approvals": get(ADMIN, f"approvals{OWN_TEAM}") + post(ADMIN, f"approvals{OWN_TEAM}", do="add", text="a.example"),
    "approvals/<id>": post(ADMIN, "approvals/{rule}"),
    "files/<id>": get(TEAM, "files/{file}"),
    "files/<id>/view": get(TEAM, "files/{file}/view"),
    "logins": get(PEOPLE),
    "logins/import": get(PEOPLE),
    "questions/<id>/claim": post(WORKERS, "questions/{spare_question}/claim"),
    "logins/<id>": post(ADMIN, "logins/{profile}", change="share")
    + post(ADMIN, "logins/{profile}", change="forget")
    + post(WORKERS, "logins/{profile}", change="forget"),  # It is empty by now.
    "credentials": get(TEAM, f"credentials{OWN_TEAM}"),
    "credentials/<id>": get(ADMIN, "credentials/{credential}") + post(ADMIN, "credentials/{credential}", do="remove"),
    "trusted/<id>": post(ADMIN, "trusted/{trusted}"),
    "team": get(TEAM, f"team{OWN_TEAM}")
    + post(ADMIN, f"team{OWN_TEAM}", do="invite", role="admin")
    + post(ADMIN, f"team{OWN_TEAM}", do="escalate", minutes="5")
    + post(ADMIN, f"team{OWN_TEAM}", do="create", name="Second {team}"),
    "team/members/<int:id>": post(ADMIN, "team/members/{member}", role="viewer"),
    "team/invitations/<id>": post(ADMIN, "team/invitations/{invitation}"),
    "network": get(ADMIN, f"network{OWN_TEAM}") + post(ADMIN, f"network{OWN_TEAM}"),
    "notifications": get(ADMIN, f"notifications{OWN_TEAM}"),
    "webhooks/<id>": post(ADMIN, "webhooks/{webhook}", do="test")
    + post(ADMIN, "webhooks/{webhook}")
    + post({"viewer"}, "webhooks/{viewers_webhook}"),
    "settings": get(PEOPLE),
    "recovery-key": get(NOBODY)  # It is for superusers.
    + [("POST", NOBODY, None, {"do": change}) for change in ("kept", "replace", "give-up")],
    "push": post(PEOPLE),
    "push/remove": post(PEOPLE),
    "agents": get(TEAM, f"agents{OWN_TEAM}") + post(ADMIN, f"agents{OWN_TEAM}", do="add", name="new"),
    "agents/<id>": get(TEAM, "agents/{agent}") + post(ADMIN, "agents/{agent}", do="new-token"),
    "oauth/consent": get(NOBODY),  # It needs a client's request. test_oauth.py shows who may allow one.
    "setup/<token>": get(NOBODY, "setup/guess"),
    "join/<token>": get(PEOPLE, "join/guess"),  # They are only sent on to their inbox.
    **{
        f"accounts/{name}/": get(EVERYONE)
        for name in (
            *(
                "login",
                "inactive",
                "signup",
                "password/reset",
                "password/reset/done",
                "password/reset/key/done",
                "logout",
            ),
            "oidc/cancelled",
        )
    },
    **{f"accounts/{name}/": get(PEOPLE) for name in ("password/change", "password/set", "2fa", "2fa/authenticate")},
    # These are for a person who has just given their password, or has a second factor. The cast has neither.
    "accounts/reauthenticate/": get(NOBODY),
    **{
        f"accounts/2fa/{name}/": get(NOBODY)
        for name in (
            "reauthenticate",
            "totp/activate",
            "recovery-codes/generate",
            "totp/deactivate",
            "recovery-codes",
            "recovery-codes/download",
        )
    },
    "accounts/^password/reset/key/(?P<uidb36>[0-9A-Za-z]+)-(?P<key>.+)/$": get(
        EVERYONE, "accounts/password/reset/key/1-x/"
    ),
    "accounts/oidc/<provider_id>/login/": get(EVERYONE, "accounts/oidc/sso/login/"),
    "accounts/oidc/<provider_id>/login/callback/": get(NOBODY, "accounts/oidc/sso/login/callback/"),
    "admin/": get({"outsider", "admin"}),
    "admin/time/": get({"outsider", "admin"}),
    "admin/control/": get(ADMIN, f"admin/control/{OWN_TEAM}"),
    "admin/timeline/<id>/": get(ADMIN, "admin/timeline/{space}/") + get(ADMIN, "admin/timeline/{space}/?export=csv"),
    "api/v1/^schema/?$": get(EVERYONE, "api/v1/schema"),
    "api/v1/^docs/?$": get(EVERYONE, "api/v1/docs"),
    "api/v1/tools": get(AGENTS),
    "api/v1/credentials": get(AGENTS),
    "api/v1/profiles": get(AGENTS),
    "api/v1/profiles/<str:name>": get(AGENT, "api/v1/profiles/own"),
    "api/v1/profiles/<str:name>/check": [
        ("JSON", AGENT, "api/v1/profiles/own/check", {"url": "{page}", "signed_in": {"text": "Public"}})
    ],
    "api/v1/tasks": get(AGENTS) + api(AGENTS, title="New") + api(AGENT, title="Child", parent="{task}"),
    "api/v1/tasks/next": api(AGENTS),
    TASK: get(AGENT),
    f"{TASK}/messages": get(AGENT) + api(AGENT, text="Hello"),
    f"{TASK}/progress": api(AGENT, text="Hello"),
    f"{TASK}/tool-calls": api(AGENT, name="search", status="done"),
    f"{TASK}/fetch": api(AGENT, url="{page}"),
    f"{TASK}/questions": get(AGENT) + api(AGENT, kind="text", instruction="Which?"),
    f"{TASK}/steps": get(ADMIN | AGENT),
    "api/v1/steps/<str:id>/picture": get(ADMIN | AGENT, "api/v1/steps/{step}/picture"),
    f"{TASK}/finish": api(AGENT, status="done"),
    "api/v1/spaces": get(AGENTS) + api(AGENT, name="main", task="{task}"),
    **{f"{SPACE}{route}": get(AGENT) for route in ("", "/control", "/files")},
    **{
        f"{SPACE}/{route}": api(AGENT)
        for route in ("hand-off", "sign-in", "box-help", "cdp", "cdp/revoke", "batch", "reopen")
    },
    **{f"{SPACE}/tools/{tool}": api(AGENT) for tool in TOOLS},
    f"{SPACE}/tools/<str:tool>": api(NOBODY, "api/v1/spaces/{space}/tools/unknown"),
    "api/v1/files/<str:id>/content": get(AGENT, "api/v1/files/{file}/content"),
    "api/v1/questions/<str:id>": get(AGENT, "api/v1/questions/{question}"),
    "api/v1/questions/<str:id>/guest-link": api(WORKERS | AGENT, "api/v1/questions/{text}/guest-link"),
    "api/v1/questions/<str:id>/reply": api(WORKERS, "api/v1/questions/{text}/reply", value="March"),
    "api/v1/questions/<str:id>/withdraw": api(AGENT, "api/v1/questions/{text}/withdraw"),
    # These end the question and the space, so they come last.
    "api/v1/questions/<str:id>/claim": api(WORKERS, "api/v1/questions/{question}/claim"),
    "api/v1/answers": api(WORKERS, task_id="{task}", question_id="{question}", action="done"),
    **{f"{SPACE}/{route}": api(AGENT) for route in ("take-over", "complete")},
}
# Django's own admin routes. test_admin.py shows that each model's rows stay with their team.
STOCK_ADMIN = re.compile(
    r"admin/(login/|logout/|password_change/.*|autocomplete/|jsi18n/|r/<.*|\^.*|\(\?P.*|"
    r"\w+/\w+/(add/|<id>/password/|<path:object_id>/(history/|delete/|change/)?)?)"
)
SOCKETS = {
    "^ws/agent/?$": ("ws/agent", AGENTS),
    "cdp/<ticket>": ("cdp/guess", NOBODY),
    "ws/inbox": ("ws/inbox", PEOPLE),
    "ws/board": ("ws/board", PEOPLE),
    "ws/alerts": ("ws/alerts", PEOPLE),
    "ws/conversations/<id>": ("ws/conversations/{conversation}", TEAM),
    "ws/spaces/<id>": ("ws/spaces/{guests_space}", TEAM),
    "ws/guest/<token>": ("ws/guest/{guest}", {"guest"}),
    "": ("ws/unknown", NOBODY),
}


def routes(patterns=None, prefix=""):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, prefix + str(pattern.pattern))
        else:
            yield prefix + str(pattern.pattern)


@pytest.mark.no_browser
def test_every_route_and_socket_is_declared():
    from egosite.asgi import sockets

    assert {route for route in routes() if not STOCK_ADMIN.fullmatch(route)} == set(ROUTES)
    assert {str(socket.pattern) for socket in sockets} == set(SOCKETS)


@pytest.fixture
def scene(cast, server, site):
    agent = cast.add_agent("walked", "script", "guests")
    space = agent.open_space(profile="portal")
    cast.admin.submit("/team", do="invite", role="viewer")
    agent.row.profiles.create(team=cast.team, name="own")
    agent.row.profiles.filter(name="portal").update(saved_at=timezone.now())
    approval, guests_space = agent.ask(agent.task()), agent.open_space("for a guest")
    QuestionPicture.objects.create(question_id=approval["id"], jpeg=b"a")
    guest = Guest(server, cast.admin.guest_link(guests_space.hand_off())).start()
    ids = {
        "step": add_steps(space, 1)[0].id,
        "approval": approval["id"],
        "text": agent.ask(agent.task(), "text")["id"],
        "guest": guest.path.rpartition("/")[2],
        "guests_space": guests_space.id,
        "guests_conversation": guests_space.conversation,
        "rule": cast.add_rule("POST bank.example").id,
        "team": cast.team.pk,
        "agent": agent.row.id,
        "space": space.id,
        "task": space.task["id"],
        "spare_task": agent.task()["id"],
        "conversation": space.conversation,
        "file": ok(space.upload("a.pdf", b"a"), 201)["id"],
        "question": space.hand_off()["id"],
        "spare_question": agent.open_space("spare").hand_off()["id"],
        "profile": agent.row.profiles.get(name="portal").id,
        "member": cast.viewer.row.memberships.get().pk,
        "invitation": cast.team.invitations.get().id,
        "webhook": cast.team.webhooks.create(url=site.serve(""), format="slack").id,
        "viewers_webhook": Webhook.objects.create(person=cast.viewer.row, url=site.serve(""), format="slack").id,
        "credential": cast.add_credential("bank.example", password="secret").id,
        "trusted": cast.team.trusted_origins.create(origin="https://bank.example").id,
        "page": site.serve("Public"),
    }
    # Those with the most rights go last, since what they do may change things.
    callers = {
        "nobody": Caller(server, {}),
        "guest": guest,
        "other agent": cast.agent,
        "outsider": cast.outsider,
        "viewer": cast.viewer,
    }
    yield ids, callers | {"operator": cast.teammate, "admin": cast.admin, "agent": agent}
    for demo in Task.objects.filter(agent__is_demo=True, ended_at=None):
        tasks.cancel_task(actor=None, task=demo)


def passes(response):
    turned_away = re.match("/(accounts|admin)/login/", response.headers.get("location", ""))
    assert response.status_code < 500
    return response.status_code not in (401, 403, 404) and not turned_away


def test_each_route_lets_in_exactly_whom_it_declares(scene, server):
    (ids, callers), wrong = scene, {}
    for route, requests in ROUTES.items():
        for method, allowed, path, fields in requests:
            url = f"{server.url}/" + (path or route).replace("<str:space>", "{space}").replace("<str:id>", "{task}")
            fields = {name: value.format(**ids) if isinstance(value, str) else value for name, value in fields.items()}
            body = {"POST": {"data": fields}, "JSON": {"json": fields}, "FILE": {"files": {"file": b"a"}}}.get(
                method, {}
            )
            method = "POST" if body else "GET"
            passed = {
                name
                for name, caller in callers.items()
                if passes(caller.http.request(method, url.format(**ids), **body))
            }
            if passed != allowed:
                wrong[method, url] = passed ^ allowed
    assert not wrong, str(wrong)
    for name, caller in callers.items():
        assert passes(caller.http.post(f"{server.url}/mcp", json={})) == (name in AGENTS)


@pytest.mark.no_browser
def test_djangos_own_admin_routes_are_for_admins(scene, server):
    _, callers = scene
    for route in filter(STOCK_ADMIN.fullmatch, routes()):
        url = (
            f"{server.url}/" + re.sub(r"<[\w:]+>", "1", route) if "?P" not in route else f"{server.url}/admin/handover/"
        )
        for name in EVERYONE - {"admin", "outsider"} if not route.endswith(("login/", "logout/")) else ():
            assert not passes(callers[name].http.get(url)), (name, route)


@pytest.mark.no_browser
def test_each_socket_lets_in_exactly_whom_it_declares(scene):
    ids, callers = scene

    def opens(caller, path):
        try:
            with caller.socket(f"/{path.format(**ids)}"):
                return True
        except InvalidStatus:
            return False

    for path, allowed in SOCKETS.values():
        assert {name for name, caller in callers.items() if opens(caller, path)} == allowed, path
