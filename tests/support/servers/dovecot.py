"""Debian's Dovecot on loopback. Every user name has a mailbox there, and all have the same password."""

import contextlib
import grp
import imaplib
import os
import pwd
import secrets
import shutil
import ssl
import subprocess
import tempfile
from pathlib import Path

import trustme

from tests.support.servers.server import free_port
from tests.support.waiting import eventually

CONFIG = """
base_dir = {folder}/run
state_dir = {folder}/state
log_path = {folder}/log
listen = 127.0.0.1
protocols = imap
default_internal_user = {user}
default_internal_group = {group}
default_login_user = {user}
first_valid_uid = 1
auth_failure_delay = 0
mail_fsync = never
mail_location = maildir:{folder}/mail/%u
ssl_cert = <{folder}/certificate.pem
ssl_key = <{folder}/certificate.pem
passdb {{
  driver = static
  args = password={password}
}}
userdb {{
  driver = static
  args = uid={user} gid={group}
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {port}
  }}
  inet_listener imaps {{
    port = {tls_port}
  }}
}}
"""


class Dovecot:
    def __init__(self, port=None):
        self.port, self.tls_port, self.authority = port or free_port(), free_port(), trustme.CA()
        self.password = f"mailbox-{secrets.token_hex(6)}"
        self.address = f"imap://127.0.0.1:{self.port}"

    def __enter__(self):
        self._folder = folder = Path(tempfile.mkdtemp(prefix="dovecot"))
        user = pwd.getpwuid(os.getuid()) if os.getuid() else pwd.getpwnam("nobody")  # It reads no mail as root.
        os.chown(folder, user.pw_uid, user.pw_gid)
        folder.chmod(0o755)
        certificate = self.authority.issue_cert("localhost", "mail.test")
        certificate.private_key_and_cert_chain_pem.write_to_path(folder / "certificate.pem")
        names = {"folder": folder, "user": user.pw_name, "group": grp.getgrgid(user.pw_gid).gr_name}
        (folder / "config").write_text(CONFIG.format(**names, **vars(self)))
        self._process = subprocess.Popen(["/usr/sbin/dovecot", "-F", "-c", folder / "config"])
        eventually(self._answers)
        return self

    def __exit__(self, *exception):
        self._process.terminate()
        self._process.wait()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _answers(self):
        assert self._process.poll() is None
        with contextlib.suppress(OSError), imaplib.IMAP4("127.0.0.1", self.port):
            return True

    @property
    def trusting(self):
        self.authority.configure_trust(context := ssl.create_default_context())
        return context

    @contextlib.contextmanager
    def _client(self, user):
        with imaplib.IMAP4("127.0.0.1", self.port) as client:
            client.login(user, self.password)
            yield client

    def deliver(self, user, raw):
        with self._client(user) as client:
            assert client.append("INBOX", None, None, raw)[0] == "OK"

    def unseen(self, user):
        with self._client(user) as client:
            client.select(readonly=True)
            return len(client.search(None, "UNSEEN")[1][0].split())
