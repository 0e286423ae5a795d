"""Applications and their servers from Debian's packages, which scripts/setup-apps has unpacked and not installed.

Each program sees those packages as the whole system, with an /etc and a /var of its own, so its paths are Debian's.
"""

import hashlib
import json
import re
import shutil

from tests.apps.applications import INSTALLED, PASSWORD, USER, Application

UID = 1000  # Dovecot and MariaDB refuse to do their work as root.


class Unpacked(Application):
    def __init__(self, folder, port=None):
        super().__init__(folder, port)
        self.root = INSTALLED / self.unpacked_in
        for part in ("etc", "var"):
            shutil.copytree(self.root / part, folder / part, symlinks=True)
        self.write("etc/passwd", f"service:x:{UID}:{UID}::/tmp:/bin/false\n")
        self.write("etc/group", f"service:x:{UID}:\n")
        self.write("etc/hosts", "127.0.0.1 localhost\n")

    def inside(self, *command):
        words = ["bwrap", "--unshare-all", "--share-net", "--hostname", "localhost", "--die-with-parent"]
        words += ["--uid", UID, "--gid", UID, "--ro-bind", self.root / "usr", "/usr", "--dev", "/dev"]
        words += ["--proc", "/proc", "--tmpfs", "/tmp", "--tmpfs", "/run", "--chdir", "/"]
        for part in ("bin", "sbin", "lib", "lib64"):
            words += ["--symlink", f"usr/{part}", f"/{part}"]
        for part in ("etc", "var"):
            words += ["--bind", self.folder / part, f"/{part}"]
        return [*map(str, words), *map(str, command)]


class InPhp(Unpacked):
    def serve(self, documents):
        """PHP's own web server, which notes each form that it is sent."""
        self.write(
            "etc/note.php",
            "<?php if ($_POST) file_put_contents('/var/posts', json_encode($_POST) . PHP_EOL, FILE_APPEND);",
        )
        self.write("var/posts", "")
        modules = [each.read_text() for each in sorted(self.root.glob("usr/share/php*/*/*.ini"))]
        modules.sort(key=lambda text: int(re.search(r"priority=(\d+)", text)[1]))
        settings = ["auto_prepend_file=/etc/note.php", "display_errors=off", "log_errors=on", "session.save_path=/tmp"]
        self.write("etc/php.ini", "\n".join(modules + settings))
        return self.php("-S", f"127.0.0.1:{self.port}", "-t", documents)

    def php(self, *arguments):
        [php] = self.root.glob("usr/bin/php[0-9]*")
        return self.inside(f"/usr/bin/{php.name}", "-c", "/etc/php.ini", *arguments)

    def times_sent(self, password):
        return sum(password in json.loads(line).values() for line in (self.folder / "var/posts").open())


class Dovecot(Unpacked):
    unpacked_in = "roundcube"

    def prepare(self):
        self.write("etc/dovecot/users", f"{USER}:{{PLAIN}}{PASSWORD}:{UID}:{UID}::/tmp/mail\n")
        self.write(
            "etc/dovecot/dovecot.conf",
            f"""
            protocols = imap
            listen = 127.0.0.1
            ssl = no
            log_path = /var/log/dovecot.log
            auth_failure_delay = 0
            default_internal_user = service
            default_internal_group = service
            default_login_user = service
            mail_location = maildir:~/Maildir
            passdb {{
              driver = passwd-file
              args = /etc/dovecot/users
            }}
            userdb {{
              driver = passwd-file
              args = /etc/dovecot/users
            }}
            service anvil {{
              chroot =
            }}
            service imap-login {{
              chroot =
              inet_listener imap {{
                port = {self.port}
              }}
              inet_listener imaps {{
                port = 0
              }}
            }}
            """,
        )
        (self.folder / "var/log").mkdir(exist_ok=True)
        return self.inside("/usr/sbin/dovecot", "-F")


class Roundcube(InPhp):
    """It has no check for updates. `smtp` is the address of a server that takes its mail."""

    unpacked_in = "roundcube"

    def __init__(self, folder, port, mail, *, language, smtp=""):
        super().__init__(folder, port)
        self.mail, self.language, self.smtp = mail, language, smtp

    def prepare(self):
        self.write(
            "etc/roundcube/config.inc.php",
            f"""\
            <?php
            $config['db_dsnw'] = 'sqlite:////tmp/roundcube.db';
            $config['imap_host'] = '127.0.0.1:{self.mail.port}';
            $config['smtp_host'] = '{self.smtp.removeprefix("smtp://")}';
            $config['smtp_user'] = '';
            $config['mail_domain'] = 'example.com';
            $config['language'] = '{self.language}';
            $config['plugins'] = [];
            $config['enable_spellcheck'] = false;
            """,
        )
        return self.serve("/var/lib/roundcube/public_html")


class DokuWiki(InPhp):
    """Nobody may read it without signing in."""

    unpacked_in = "dokuwiki"

    def __init__(self, folder, port, *, language):
        super().__init__(folder, port)
        self.language = language

    def prepare(self):
        self.write(
            "etc/dokuwiki/local.php",
            f"""\
            <?php
            $conf['lang'] = '{self.language}';
            $conf['useacl'] = 1;
            $conf['updatecheck'] = 0;
            """,
        )
        hashed = hashlib.sha1(PASSWORD.encode()).hexdigest()
        self.write("var/lib/dokuwiki/acl/users.auth.php", f"{USER}:{hashed}:Ada Lovelace:operator@example.com:user\n")
        self.write("var/lib/dokuwiki/acl/acl.auth.php", "* @ALL 0\n* @user 8\n")
        return self.serve("/usr/share/dokuwiki")

    def add_pages(self, **texts):
        for name, text in texts.items():
            self.write(f"var/lib/dokuwiki/data/pages/{name}.txt", text)
        self.run(*self.php("/usr/share/dokuwiki/bin/indexer.php"))


class MariaDb(Unpacked):
    unpacked_in = "phpmyadmin"

    def prepare(self):
        (self.folder / "var/lib/mysql").mkdir(parents=True, exist_ok=True)
        options = ["--no-defaults", "--datadir=/var/lib/mysql", "--innodb-log-file-size=4M"]
        [tables] = self.root.glob("usr/share/m*/m*_system_tables.sql")
        first = f"CREATE DATABASE mysql;\nUSE mysql;\n{tables.read_text()}"
        self.run(*self.inside("/usr/sbin/mariadbd", *options, "--bootstrap"), input=first)
        self.write(
            "etc/account.sql",
            f"""
            CREATE DATABASE ledger;
            GRANT ALL ON ledger.* TO '{USER}'@'127.0.0.1' IDENTIFIED BY '{PASSWORD}';
            """,
        )
        address = ["--bind-address=127.0.0.1", f"--port={self.port}", "--socket=/tmp/socket", "--skip-name-resolve"]
        return self.inside("/usr/sbin/mariadbd", *options, *address, "--init-file=/etc/account.sql")


class PhpMyAdmin(InPhp):
    """In Russian."""

    unpacked_in = "phpmyadmin"

    def __init__(self, folder, port, database):
        super().__init__(folder, port)
        self.database = database

    def prepare(self):
        self.write(
            "etc/phpmyadmin/config.inc.php",
            f"""\
            <?php
            $cfg['blowfish_secret'] = '{"x" * 32}';
            $cfg['Servers'][1] = ['host' => '127.0.0.1', 'port' => '{self.database.port}', 'auth_type' => 'cookie'];
            $cfg['Lang'] = 'ru';
            $cfg['VersionCheck'] = false;
            $cfg['SendErrorReports'] = 'never';
            """,
        )
        return self.serve("/usr/share/phpmyadmin")
