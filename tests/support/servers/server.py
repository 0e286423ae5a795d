"""The real `handover serve`, as a subprocess."""

import contextlib
import itertools
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx
import psutil

from handover.lib import lock_files
from tests.support.cast import NO_TLS
from tests.support.waiting import becomes, eventually

ROOT = Path(__file__).parents[3]
MANAGE = [sys.executable, str(ROOT / "manage.py")]
ADJUSTABLE = [sys.executable, "-m", "tests.support.servers.serve"]


# Below the ports that the kernel hands out, and apart for each worker, so that nothing takes one before it is used.
PORTS = itertools.count(12_000 + os.getpid() % 100 * 200)


def free_port():
    while True:
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port := next(PORTS))):
            return port


def environment_with(settings):
    inherited = {name: value for name, value in os.environ.items() if name != "DJANGO_ALLOW_ASYNC_UNSAFE"}
    return inherited | {name: str(value) for name, value in settings.items()}


def read_each(read, processes):
    """What `read` gives for each process. A browser's helpers come and go, so those that have ended are left out."""
    found = {}
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            found[process] = read(process)
    return found


def alive(processes):
    running = read_each(lambda each: each.is_running() and each.status() != psutil.STATUS_ZOMBIE, processes)
    return [process for process, is_running in running.items() if is_running]


def handover(*args, stdin="", **settings):
    environment = environment_with(settings)
    return subprocess.run([*MANAGE, *args], input=stdin, env=environment, capture_output=True, text=True, timeout=90)


class Server:
    def __init__(self, port=0, *, command="serve", program=MANAGE, options=None, **settings):
        self.settings = settings
        self.shared = self.desktop = self._group = None
        environment = environment_with(settings)
        self.folder = Path(environment["HANDOVER_DATA_DIR"])
        self._output = Path(tempfile.mkstemp(dir=os.environ["HANDOVER_DATA_DIR"], suffix=".log")[1])
        with self._output.open("a") as output:
            words = [*program, *command.split(), "--port", str(port)]
            self.process = subprocess.Popen(words, env=environment, stdout=output, stderr=output, **options or {})
        eventually(lambda: "is running at" in self.log or not self.running, seconds=90)
        assert self.running, self.log
        self.port = port or int(re.search(r"(?:listening on|running at) \S+:(\d+)", self.log)[1])
        self.url = f"http://127.0.0.1:{self.port}"

    @property
    def log(self):
        return self._output.read_text()

    @property
    def running(self):
        return self.process.poll() is None

    @property
    def host(self):
        """The process of its own host, which is not its child if it was adopted."""
        running = lock_files.holder(self.folder / "host.lock")
        return psutil.Process(running["pid"]) if running else None

    def share_spaces_within(self, group):
        """Each group of tests gets new shared spaces, so that it runs alike whichever group came before it."""
        if group != self._group:
            for space in filter(None, (self.shared, self.desktop)):
                space.cast.__exit__()
            self.shared, self.desktop, self._group = None, None, group

    def descendants(self):
        found = psutil.Process(self.process.pid).children(recursive=True)
        return found if (host := self.host) is None or host in found else [*found, host, *host.children(recursive=True)]

    def running_with(self, word):
        """The processes that have this word in their command."""
        return [each for each, words in read_each(psutil.Process.cmdline, self.descendants()).items() if word in words]

    def browsers(self):
        """The main process of each Chromium, oldest first."""
        found = {}
        for process in self.descendants():
            with contextlib.suppress(psutil.Error):
                line = " ".join(process.cmdline())
                if process.name().startswith("chrom") and "--remote-debugging-pipe" in line and "--type=" not in line:
                    found[process] = process.ppid()
        # A child of Chromium's looks just like it, until it has started its own program.
        ids = {process.pid for process in found}
        return sorted(
            (process for process, parent in found.items() if parent not in ids), key=psutil.Process.create_time
        )

    def next_browser(self):
        """The spare, once every browser that was closing has gone. The next space or sealed sign-in gets it."""
        from handover.models import Space

        becomes(lambda: len(self.browsers()) - Space.objects.filter(state="open").count(), 1)
        return self.browsers()[-1]

    def crash_the_looping_page(self):
        """End the process of a page that is in an endless loop, as the system does when memory runs out."""

        def is_looping(process):
            """On a busy machine any page may be ready to run for a while, but not for this much of its own time."""
            with contextlib.suppress(psutil.Error):
                if "--type=renderer" in " ".join(process.cmdline()):
                    enough = process.cpu_times().user + 0.4
                    while process.status() == psutil.STATUS_RUNNING:
                        if process.cpu_times().user > enough:
                            return True
                        time.sleep(0.01)
            return False

        eventually(lambda: next(filter(is_looping, self.descendants()), None)).kill()

    def waiters(self):
        """How many requests and sockets are waiting for a change."""
        headers = {"Authorization": f"Bearer {self.settings['HANDOVER_METRICS_TOKEN']}"}
        metrics = httpx.get(f"{self.url}/metrics", headers=headers, verify=NO_TLS).text
        return float(re.search(r"^handover_waiters (.+)", metrics, re.M)[1])

    @contextlib.contextmanager
    def until_waiting(self, count=1):
        """Leave this block only once that many more are waiting than before it."""
        before = self.waiters()
        yield
        eventually(lambda: self.waiters() >= before + count)

    def displays(self):
        mine = set(self.descendants())
        return [each for each in psutil.process_iter(["name"]) if each.info["name"] == "Xtigervnc" and each in mine]

    def stores(self, secret, *, skipping=("spaces",)):
        """The files in the data folder that hold this text, the database and the logs among them."""
        assert not re.fullmatch("[0-9a-f]{0,9}", secret), f"{secret} could be part of any time, id or hash"
        found = []
        for folder, folders, names in os.walk(self.folder):
            folders[:] = set(folders) - set(skipping)
            for path in (Path(folder, name) for name in names):
                with contextlib.suppress(FileNotFoundError):  # The server is still running.
                    content = path.read_bytes() if path.is_file() else b""
                    if secret.encode() in content or secret.encode("utf-16-le") in content:
                        found.append(path.name)
        if url := os.environ.get("DATABASE_URL"):
            found += ["database"] if secret.encode() in subprocess.check_output(["pg_dump", url]) else []
        return found

    def stop(self):
        self.process.terminate()
        try:
            return self.process.wait(60)
        except subprocess.TimeoutExpired:
            self.kill()
            raise

    def kill_web_process(self):
        self.process.kill()
        self.process.wait()

    def kill(self):
        """With its host, as in a power cut."""
        self.kill_web_process()
        if host := self.host:
            host.kill()
            becomes(lambda: self.host, None)


class Servers:
    """One server at a time on the tests' data folder, restarted when a test needs other settings."""

    def __init__(self, **common):
        self.common = common
        self.current = None

    def with_settings(self, **settings):
        settings = self.common | settings
        if not (self.current and self.current.running and self.current.settings == settings):
            self.stop()
            self.current = Server(program=ADJUSTABLE, options={"cwd": ROOT}, **settings)
        return self.current

    def restart(self, **changes):
        """On the same port, so that clients can carry on."""
        self.stop()
        self.current = Server(
            self.current.port, program=ADJUSTABLE, options={"cwd": ROOT}, **self.current.settings | changes
        )
        return self.current

    def stop(self):
        if self.current and self.current.running:
            self.current.stop()
