"""PostgreSQL, Redis and nginx on loopback, each a child of the tests."""

import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg
import trustme

from tests.support.servers.server import ROOT, free_port
from tests.support.waiting import eventually

NOT_ROOT = {"user": "nobody", "group": "nogroup", "extra_groups": []} if os.geteuid() == 0 else {}


def folder_for_anyone():
    folder = Path(tempfile.mkdtemp(prefix="handover-tests-"))
    if NOT_ROOT:
        shutil.chown(folder, "nobody")
    return folder


def program(name):
    debians = [*map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)), "/usr/sbin"]
    found = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *debians]))
    assert found, f"These tests need {name}. .ci/run installs it."
    return found


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Engine:
    crash = signal.SIGKILL

    def __init__(self, port=None):
        self.port, self.folder = port or free_port(), folder_for_anyone()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.kill()
        shutil.rmtree(self.folder)

    def start(self):
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(self.command(), cwd=self.folder, stdout=log, stderr=log, **NOT_ROOT)
        eventually(lambda: self.process.poll() is not None or self.ready(), seconds=60)
        assert self.process.poll() is None, (self.folder / "log").read_text()

    def ready(self):
        return listening(self.port)

    def kill(self):
        self.process.send_signal(self.crash)
        self.process.wait()


class Postgres(Engine):
    crash = signal.SIGQUIT  # It ends at once, with its children and with no checkpoint.

    def url(self, database="postgres"):
        return f"postgresql://handover@127.0.0.1:{self.port}/{database}"

    def command(self):
        if not (self.folder / "data").exists():
            setup = [program("initdb"), "-D", "data", "-U", "handover", "-E", "UTF8", "--locale=C.UTF-8", "--no-sync"]
            subprocess.run(setup, cwd=self.folder, check=True, capture_output=True, **NOT_ROOT)
        return [program("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]

    def ready(self):
        try:
            psycopg.connect(self.url()).close()
        except psycopg.OperationalError:
            return False
        return True

    def new_database(self, name):
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)


class Redis(Engine):
    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def command(self):
        return [program("redis-server"), "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]


class Nginx(Engine):
    """With deploy/nginx.conf as it is shipped, but for its addresses, its certificate and its idle time-out."""

    crash = signal.SIGTERM

    def __init__(self, port, upstreams, idle="75s"):
        super().__init__(port)
        self.url, self.ca_file = f"https://localhost:{port}", str(self.folder / "ca.pem")
        (authority := trustme.CA()).cert_pem.write_to_path(self.ca_file)
        authority.issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(self.folder / "site.pem")
        site = (ROOT / "deploy/nginx.conf").read_text()
        servers = iter([f"server 127.0.0.1:{each}" for each in [*upstreams, *upstreams]])
        site = re.sub(r"server 127\.0\.0\.1:\d+", lambda _: next(servers), site)
        site = re.sub(r"/etc/handover/\w+\.pem", str(self.folder / "site.pem"), site)
        site = site.replace("listen 443", f"listen 127.0.0.1:{port}").replace(
            "listen 80", f"listen 127.0.0.1:{free_port()}"
        )
        site = site.replace("proxy_read_timeout 75s", f"proxy_read_timeout {idle}").replace(
            "/var/log/nginx", str(self.folder)
        )
        scratch = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        (self.folder / "nginx.conf").write_text(
            f"daemon off; pid pid; events {{}} http {{ access_log off; {scratch} {site} }}"
        )

    def command(self):
        return [program("nginx"), "-p", self.folder, "-c", "nginx.conf", "-e", "stderr"]
