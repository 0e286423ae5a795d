"""Other people's programs, run against the server as their users would."""

import contextlib
import os
import subprocess
import tempfile
from pathlib import Path

import playwright

from tests.support.servers.server import ROOT

CLIENTS = ROOT / ".clients"  # scripts/setup-tests fills it
NODE = Path(playwright.__file__).parent / "driver/node"


class Program:
    def __init__(self, process, output):
        self.process, self._output = process, output

    @property
    def output(self):
        return Path(self._output.name).read_text()

    def running(self):
        assert self.process.poll() is None, self.output
        return True

    def result(self, code=0):
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(60)
        assert self.process.returncode == code, self.output
        return self.output


@contextlib.contextmanager
def started(agent, *command, cwd=None, **environment):
    settings = {"HANDOVER_URL": agent.server.url, "HANDOVER_TOKEN": agent.token, "PYTHONPATH": ROOT / "client"}
    environment = os.environ | {name: str(value) for name, value in (settings | environment).items()}
    with tempfile.NamedTemporaryFile() as output:
        process = subprocess.Popen(list(map(str, command)), env=environment, cwd=cwd, stdout=output, stderr=output)
        try:
            yield Program(process, output)
        finally:
            process.kill()
            process.wait()
