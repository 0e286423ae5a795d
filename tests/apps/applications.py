"""Other people's applications, unmodified, on loopback, and with their update checks and telemetry off.

Each has one account, and keeps its data in a new folder. scripts/setup-apps installs them.
"""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import textwrap
import time

import httpx
import pyotp

from tests.support.cast import NO_TLS
from tests.support.servers.engines import listening
from tests.support.servers.server import ROOT, free_port
from tests.support.waiting import eventually

INSTALLED = ROOT / ".apps"
PYTHON = INSTALLED / "python/bin"
USER, PASSWORD = "operator", "Tr0ub4dor & three"


class Application:
    def __init__(self, folder, port=None):
        self.folder, self.port = folder, port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "LANG": "C.UTF-8"}

    def __enter__(self):
        assert INSTALLED.exists(), "Run scripts/test --apps, which installs the applications."
        command = list(map(str, self.prepare()))
        with (self.folder / "log").open("w") as log:
            options = {"cwd": self.folder, "env": self.environment, "start_new_session": True}
            self.process = subprocess.Popen(command, stdout=log, stderr=log, **options)
        eventually(lambda: self.process.poll() is not None or listening(self.port), seconds=90)
        assert self.process.poll() is None, (self.folder / "log").read_text()
        return self

    def __exit__(self, *exception):
        self.process.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(10)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)

    def run(self, *command, input=None):
        done = subprocess.run(
            command, input=input, cwd=self.folder, env=self.environment, capture_output=True, text=True, timeout=180
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def write(self, name, text):
        (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text))
        return path


class Gitea(Application):
    def prepare(self):
        config = self.write(
            "app.ini",
            f"""
            WORK_PATH = {self.folder}
            I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
            [server]
            HTTP_ADDR = 127.0.0.1
            HTTP_PORT = {self.port}
            ROOT_URL = {self.url}/
            OFFLINE_MODE = true
            DISABLE_SSH = true
            [database]
            DB_TYPE = sqlite3
            SQLITE_JOURNAL_MODE = WAL
            [security]
            INSTALL_LOCK = true
            [service]
            REQUIRE_SIGNIN_VIEW = true
            [cron.update_checker]
            ENABLED = false
            """,
        )
        gitea = (INSTALLED / "gitea/bin/gitea", "--config", config)
        self.run(*gitea, "migrate")
        account = ("--username", USER, "--password", PASSWORD, "--email", "operator@example.com")
        self.run(*gitea, "admin", "user", "create", *account, "--must-change-password=false")
        token = self.run(*gitea, "admin", "user", "generate-access-token", "--username", USER, "--raw").split()[-1]
        headers = {"Authorization": f"token {token}"}
        self.api = httpx.Client(base_url=f"{self.url}/api/v1", headers=headers, verify=NO_TLS, timeout=30)
        return (*gitea, "web")

    def turn_on_second_factor(self):
        with httpx.Client(base_url=self.url, follow_redirects=True, verify=NO_TLS, timeout=30) as web:
            web.post("/user/login", data={"user_name": USER, "password": PASSWORD})
            page = web.get(enrol := "/user/settings/security/two_factor/enroll").text
            totp = pyotp.TOTP(re.search(r"\b[A-Z2-7]{32,}\b", page)[0])
            form = {"passcode": totp.at(time.time() - totp.interval + 2), "_csrf": web.cookies.get("_csrf", "")}
            assert web.post(enrol, data=form).url.path == "/user/settings/security"
        return totp

    def add_repository(self, name):
        self.api.post(
            "/user/repos", json={"name": name, "auto_init": True, "issue_labels": "Default"}
        ).raise_for_status()
        return f"{self.url}/{USER}/{name}"


class JupyterLab(Application):
    def prepare(self):
        self.notebooks = self.folder / "notebooks"
        self.notebooks.mkdir()
        self.environment["PATH"] = f"{PYTHON}:{self.environment['PATH']}"
        hashed = self.run(PYTHON / "python", "-c", f"import jupyter_server.auth as a; print(a.passwd({PASSWORD!r}))")
        server = {"ip": "127.0.0.1", "port": self.port, "root_dir": str(self.notebooks), "allow_root": True}
        lab = {
            "news_url": None,
            "check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
            "extension_manager": "readonly",
        }
        config = {"ServerApp": server, "LabApp": lab, "PasswordIdentityProvider": {"hashed_password": hashed.strip()}}
        self.write(".jupyter/jupyter_server_config.json", json.dumps(config))
        return (PYTHON / "jupyter-lab", "--no-browser")


class Wagtail(Application):
    def prepare(self):
        self.run(PYTHON / "wagtail", "start", "newsroom", ".")
        self.write(
            "newsroom/settings/local.py", "WAGTAIL_ENABLE_UPDATE_CHECK = False\nWAGTAIL_GRAVATAR_PROVIDER_URL = None"
        )
        # A Wagtail site has no kind of page with content until its owner defines one.
        self.write(
            "home/models.py",
            """
            from django.db import models
            from wagtail.fields import RichTextField
            from wagtail.models import Page

            class HomePage(Page):
                subpage_types = ["Article"]

            class Article(Page):
                body = RichTextField()
                picture = models.ForeignKey("wagtailimages.Image", null=True, on_delete=models.SET_NULL)
                content_panels = [*Page.content_panels, "body", "picture"]
            """,
        )
        self.environment["DJANGO_SUPERUSER_PASSWORD"] = PASSWORD
        self.shell(f"""
            from django.core.management import call_command
            call_command("makemigrations", "home")
            call_command("migrate")
            call_command("createsuperuser", username="{USER}", email="operator@example.com", interactive=False)
        """)
        return (PYTHON / "python", "manage.py", "runserver", "--noreload", f"127.0.0.1:{self.port}")

    def shell(self, code):
        return self.run(PYTHON / "python", "manage.py", "shell", "--verbosity=0", "--command", textwrap.dedent(code))


class NodeRed(Application):
    def prepare(self):
        node = shutil.which("node")
        bcrypt = json.dumps(str(INSTALLED / "node_modules/bcryptjs"))
        hashed = self.run(node, "-p", f"require({bcrypt}).hashSync({json.dumps(PASSWORD)}, 8)").strip()
        settings = {
            "uiHost": "127.0.0.1",
            "uiPort": self.port,
            "flowFile": "flows.json",
            "adminAuth": {"type": "credentials", "users": [{"username": USER, "password": hashed, "permissions": "*"}]},
            "telemetry": {"enabled": False, "updateNotification": False},
            "externalModules": {"palette": {"allowInstall": False}},
            "editorTheme": {"tours": False, "palette": {"catalogues": []}},
        }
        self.write("settings.js", f"module.exports = {json.dumps(settings)}")
        return (node, INSTALLED / "node_modules/node-red/red.js", "--userDir", self.folder)
