"""A fixed cast: one team with an owner, a teammate, an admin, a viewer and an agent; and an outsider."""

import base64
import contextlib
import functools
import itertools
import json
import re
import secrets
import ssl
from urllib.parse import urlsplit

import httpx
from websockets.sync.client import connect

from tests.support.pictures import as_rgb
from tests.support.waiting import eventually

NO_TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # Loading the authorities for each client is slow.
SERIALS = itertools.count(0xA00000)  # Among a run's hundreds of people, two short random names are sometimes the same.


def ok(response, status=200):
    assert response.status_code == status, f"{response.status_code} {response.text}"
    return response.json() if response.content else None


def refused(response, status, code):
    assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json"), (
        response.text
    )
    problem = response.json()
    assert (problem["code"], problem["status"]) == (code, status), problem
    return problem


def refused_on_page(response, status, code):
    assert (response.status_code, response.json()["code"]) == (status, code), response.text


class Caller:
    def __init__(self, server, headers):
        self.server = server
        self.headers = headers
        self.http = httpx.Client(base_url=f"{server.url}/api/v1", headers=headers, timeout=70, verify=NO_TLS)

    def get(self, path, /, **query):
        return self.http.get(path, params=query or None)

    def post(self, path, /, **body):
        return self.http.post(path, json=body)

    def socket(self, path, **options):
        url = self.server.url.replace("http", "ws") + path
        return connect(url, additional_headers=self.headers, proxy=None, max_size=None, close_timeout=1, **options)


class Agent(Caller):
    def __init__(self, server, team, name, permissions=()):
        from agents import tokens
        from handover.actions.teams import teams

        # Tests look into ordinary holds with scripts and desktops. test_exposure.py has such agents under the default.
        policy = {"sealing_policy": "asked"} if {"script", "desktop"} & set(permissions) else {}
        self.row = teams.add_agent(actor=None, team=team, name=name, permissions=permissions, **policy)
        self.token = tokens.issue(self.row)
        super().__init__(server, {"Authorization": f"Bearer {self.token}"})

    def task(self, **fields):
        return ok(self.post("/tasks", **{"title": "Get the invoices"} | fields), 201)

    def ask(self, task, kind="approval", instruction="May I?", **fields):
        return ok(self.post(f"/tasks/{task['id']}/questions", kind=kind, instruction=instruction, **fields), 201)

    def question(self, question, **query):
        return ok(self.get(f"/questions/{question['id']}", **query))

    def status_of(self, task):
        return ok(self.get(f"/tasks/{task['id']}"))["status"]

    def import_login(self, profile):
        """Give a profile one cookie, with no browser."""
        from handover.actions.logins import login_versions
        from handover.protocol.logins.entries import Login

        login = Login.from_storage_state(
            {"cookies": [{"name": "sid", "value": "1", "domain": "example.com", "path": "/"}]}
        )
        login_versions.import_login(user=None, agent=self.row, name=profile, login=login, hosts={"example.com"})

    def space(self, name):
        return Space(self, ok(self.get(f"/spaces/{name}")))

    def open_space(self, name="main", **fields):
        return Space(self, ok(self.post("/spaces", name=name, **fields), 201))


class Person(Caller):
    def __init__(self, server, team, role, name):
        from django.test import Client

        from handover.actions.teams import people

        self.row = people.add_person(username=f"{name}-{next(SERIALS):x}", password=None, team=team.name, role=role)
        self.name = self.row.username
        client = Client()
        client.force_login(self.row)
        self.cookies = {"sessionid": client.cookies["sessionid"].value, "csrftoken": secrets.token_hex(16)}
        cookie = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        super().__init__(server, {"Cookie": cookie, "X-CSRFToken": self.cookies["csrftoken"]})

    def with_email(self, **choices):
        self.email = f"{self.name}@example.com"
        type(self.row).objects.filter(pk=self.row.pk).update(email=self.email, **choices)
        return self

    def claim(self, question):
        return self.post(f"/questions/{question['id']}/claim")

    def answer(self, question, action="done"):
        return self.post("/answers", task_id=question["task"], question_id=question["id"], action=action)

    def reply(self, question, value, **more):
        return self.post(f"/questions/{question['id']}/reply", value=value, **more)

    def guest_link(self, question, **more):
        return ok(self.post(f"/questions/{question['id']}/guest-link", **more))["url"]

    def page(self, path):
        return self.http.get(self.server.url + path)

    def submit(self, path, /, **form):
        """Post to one of the pages' own routes, as their scripts do."""
        return self.http.post(self.server.url + path, data=form, headers={"Accept": "application/json"})

    def press(self, space, verb):
        return self.submit(f"/spaces/{space.id}/{verb}")


class Guest(Caller):
    """A browser with no account, at a guest link."""

    def __init__(self, server, url):
        self.path = urlsplit(url).path
        csrf = secrets.token_hex(16)
        cookie = f"guest={secrets.token_urlsafe(32)}; csrftoken={csrf}"
        super().__init__(server, {"Cookie": cookie, "X-CSRFToken": csrf})

    def open(self, part=""):
        return self.http.get(self.server.url + self.path + part)

    def press(self, verb, **form):
        return self.http.post(f"{self.server.url}{self.path}/{verb}", data=form, headers={"Accept": "application/json"})

    def start(self):
        assert (response := self.press("start")).status_code == 302, response.text
        return self


class Space:
    cast = None

    def __init__(self, agent, created):
        self.agent = agent
        self.id, self.url, self.task = created["id"], created["url"], {"id": created["task"]}
        self.conversation = self.url.partition("?")[0].rpartition("/")[2]
        self.path = f"/spaces/{self.id}"

    def get(self):
        return ok(self.agent.get(self.path))

    def control(self, **query):
        return ok(self.agent.get(f"{self.path}/control", **query))

    def post(self, route, /, **body):
        return self.agent.post(f"{self.path}/{route}", **body)

    def tool(self, name, /, **args):
        return ok(self.post(f"tools/{name}", **args))

    def failure(self, name, /, **args):
        return refused(self.post(f"tools/{name}", **args), 422, "tool_failed")

    def picture(self, **args):
        return as_rgb(base64.b64decode(self.tool("screenshot", **args)["data"]))

    def text(self, target="body"):
        return self.tool("read_text", target=target)["text"]

    def visit(self, url):
        return self.tool("navigate", url=url)

    def snapshot(self):
        return self.tool("snapshot")["snapshot"]

    def ref(self, name):
        """The ref of the element with this name, in a new snapshot."""
        return re.search(rf'"{name}".*?\[ref=(\w+)\]', self.snapshot())[1]

    def value(self, expression):
        return self.tool("evaluate", function=f"() => {expression}")["result"]

    def hand_off(self, **fields):
        return ok(self.post("hand-off", **{"instruction": "Please sign in"} | fields))["question"]

    def sign_in(self, **fields):
        """The question, once it is done or people have been asked."""
        from handover.models import Question

        id = ok(self.post("sign-in", **fields))["question"]["id"]
        eventually(lambda: not Question.objects.get(pk=id).is_unattended, seconds=45)
        return ok(self.agent.get(f"/questions/{id}"))

    def files(self):
        return ok(self.agent.get(f"{self.path}/files"))["results"]

    def upload(self, name, content, **options):
        return self.agent.http.post(f"{self.path}/files", files={"file": (name, content)}, **options)


class Cast:
    def __init__(self, server, permissions=()):
        from handover.actions.teams import teams

        self.server = server
        self.team = teams.team_named(f"team-{secrets.token_hex(4)}")
        self.agents = []
        self.agent = self.add_agent("agent", *permissions)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for agent in self.agents:
            for id in agent.row.spaces.filter(state="open").values_list("id", flat=True):
                agent.row.permissions = ["force"]
                agent.row.save(update_fields=["permissions"])
                with contextlib.suppress(httpx.TransportError):
                    agent.post(f"/spaces/{id}/complete")
            agent.http.close()

    def add_agent(self, name, *permissions):
        self.agents.append(Agent(self.server, self.team, name, permissions))
        return self.agents[-1]

    def add_credential(self, *origins, name="portal", username="ada", agents=None, **secrets):
        from handover.actions.signing_in import credentials

        details = credentials.Details(name, list(origins), username, agents or [self.agent.row], **secrets)
        return credentials.add_credential(user=self.owner.row, team=self.team, details=details)

    def add_rule(self, text, agents=(), approvers=()):
        from handover.actions.teams import approvals

        rows = {"agents": [each.row for each in agents], "approvers": [each.row for each in approvers]}
        return approvals.add_rule(user=None, team=self.team, text=text, **rows)

    def trust(self, *origins):
        for origin in origins:
            self.team.trusted_origins.get_or_create(origin=origin)

    def open_space(self, name="main", agent=None, **fields):
        agent = agent or self.agent
        space = agent.open_space(name, task=agent.task(owner=self.owner.name)["id"], **fields)
        space.cast = self
        return space

    owner = functools.cached_property(lambda self: Person(self.server, self.team, "operator", "owner"))
    teammate = functools.cached_property(lambda self: Person(self.server, self.team, "operator", "teammate"))
    admin = functools.cached_property(lambda self: Person(self.server, self.team, "admin", "admin"))
    viewer = functools.cached_property(lambda self: Person(self.server, self.team, "viewer", "viewer"))
    outsider = functools.cached_property(lambda self: Cast(self.server).admin)


def next_of(socket, type, where=lambda message: True):
    """The next JSON message of this type."""
    while True:
        data = socket.recv(timeout=15)
        if isinstance(data, str) and (message := json.loads(data))["type"] == type and where(message):
            return message


class Visitor:
    """Somebody at the pages' forms, who begins signed out."""

    def __init__(self, server):
        self.http = httpx.Client(base_url=server.url, follow_redirects=True, timeout=60, verify=NO_TLS)
        self.get = self.http.get
        self.get("/accounts/login/")

    def post(self, path, /, **form):
        return self.http.post(path, data=form | {"csrfmiddlewaretoken": self.http.cookies["csrftoken"]})

    def sign_in(self, login, password):
        return self.post("/accounts/login/", login=login, password=password)

    @property
    def signed_in(self):
        return self.get("/settings").url.path == "/settings"
