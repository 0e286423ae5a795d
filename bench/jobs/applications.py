"""The three jobs. Each starts from the same data every time, and is checked in the application's own."""

import contextlib
import email.message
import imaplib
import itertools
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from tests.apps import gitea_job
from tests.apps.applications import PASSWORD, USER, Gitea
from tests.apps.debian import DokuWiki, Dovecot, Roundcube
from tests.apps.reader import Step, click, fill, see, visit
from tests.support.sites.mail import Mailbox

Downloaded = Callable[[], bytes]


class Job:
    falls_idle = True  # whether its pages ever stop using the network

    def __init__(self, folder: Path, port: int, stack: contextlib.ExitStack) -> None:
        """Starts the application on that port."""

    def sign_in(self) -> list[Step]:
        raise NotImplementedError

    def fresh(self, downloaded: Downloaded) -> contextlib.AbstractContextManager[list[Step]]:
        """Prepares the data, gives the steps, and then checks what they did."""
        raise NotImplementedError


def signing_in(url: str, sign: str) -> list[Step]:
    name, password = (
        fill("Username", 'textbox "Username', USER),
        fill("Password", 'textbox "Password', PASSWORD, enter=True),
    )
    return [visit(url), name, password, see(sign)]


class InGitea(Job):
    CODE = "print(sum([1, 2]))"  # one line, which every server can type into Monaco
    falls_idle = False

    def __init__(self, folder: Path, port: int, stack: contextlib.ExitStack) -> None:
        self._gitea = stack.enter_context(Gitea(folder, port))
        self._numbers = itertools.count(10)

    def sign_in(self) -> list[Step]:
        return signing_in(f"{self._gitea.url}/user/login", "Milestones")

    @contextlib.contextmanager
    def fresh(self, downloaded: Downloaded) -> Iterator[list[Step]]:
        name = f"books-{next(self._numbers)}"
        yield gitea_job.steps(self._gitea.add_repository(name), self.CODE)
        gitea_job.check(self._gitea, name, self.CODE, downloaded())


class InDokuWiki(Job):
    """Search the wiki for "hotel", and replace that page's text. Preview it, and save it as a minor change with a
    summary. Create the page that its new link leads to, and see that both are among the recent changes."""

    OLD = "====== Travel ======\nA hotel may cost 120 euros a night. Keep every receipt."
    NEW = "====== Travel ======\nA hotel may cost 140 euros a night. For your own car, see [[Mileage]]."
    MILEAGE = "====== Mileage ======\nWe pay 30 cents a kilometre."

    def __init__(self, folder: Path, port: int, stack: contextlib.ExitStack) -> None:
        self._wiki = wiki = stack.enter_context(DokuWiki(folder, port, language="en"))
        wiki.add_pages(start="====== Handbook ======\nHow we work. Search for what you need.", travel=self.OLD)
        self._data, self._first = folder / "var/lib/dokuwiki/data", folder / "first"
        shutil.copytree(self._data, self._first)

    def sign_in(self) -> list[Step]:
        return signing_in(self._wiki.url, "Ada Lovelace")

    @contextlib.contextmanager
    def fresh(self, downloaded: Downloaded) -> Iterator[list[Step]]:
        for part in ("pages", "attic", "meta", "index", "locks"):
            shutil.rmtree(self._data / part)
            shutil.copytree(self._first / part, self._data / part, copy_function=shutil.copy)  # newer than its cache
        text = 'textbox(?! "(Search|Edit summary|\\[))'  # The large field has no name.
        yield [
            visit(self._wiki.url),
            fill("Search", 'textbox "(Search|\\[F)', "hotel", enter=True),
            click("travel", 'link "travel"', loads=True),
            click("Edit this page", 'link "Edit this page', loads=True),
            fill("textbox", text, self.NEW),
            fill("Edit summary", 'textbox "Edit summary', "Raise the limit"),
            Step("tick", "Minor Changes", 'checkbox "Minor Changes'),
            click("Preview", 'button "Preview', loads=True),
            see("It is not saved yet"),
            click("Save", 'button "Save', loads=True),
            click("Mileage", 'link "Mileage"', loads=True),
            click("Create this page", 'link "Create this page', loads=True),
            fill("textbox", text, self.MILEAGE),
            click("Save", 'button "Save', loads=True),
            click("Recent Changes", 'link "Recent Changes', loads=True),
            see("Raise the limit"),
        ]
        pages = [(self._data / f"pages/{name}.txt").read_text() for name in ("travel", "mileage")]
        assert pages == [self.NEW, self.MILEAGE], pages
        _, _, kind, _, user, summary, *_ = (self._data / "meta/travel.changes").read_text().splitlines()[-1].split("\t")
        assert (kind, user, summary) == ("e", USER, "Raise the limit")  # A small e is a minor change.


class InRoundcube(Job):
    """Among 40 mails, open "Invoice 1042 is overdue" and reply that it was paid, with a high priority.
    Then move it to the Archive folder."""

    SUBJECT, SENDER = "Invoice 1042 is overdue", "grace@supplier.example"
    REPLY = "We paid it this morning."

    def __init__(self, folder: Path, port: int, stack: contextlib.ExitStack) -> None:
        dovecot = stack.enter_context(Dovecot(folder / "mail"))
        self._sent = stack.enter_context(Mailbox())
        self._web = stack.enter_context(Roundcube(folder / "web", port, dovecot, language="en_US", smtp=self._sent.url))
        self._imap = stack.enter_context(imaplib.IMAP4("127.0.0.1", dovecot.port))
        self._imap.login(USER, PASSWORD)
        for name in ("Archive", "Drafts", "Sent", "Trash"):
            self._imap.create(name)
            self._imap.subscribe(name)

    def sign_in(self) -> list[Step]:
        name, password = fill("textbox", "textbox", USER), fill("textbox", "textbox", PASSWORD, enter=True, last=True)
        return [visit(self._web.url), name, password, see("Compose")]  # To Chromium, its fields have no names.

    def _fill_inbox(self) -> None:
        for name in ("INBOX", "Archive", "Sent"):
            if self._imap.select(name)[1] != [b"0"]:
                self._imap.store("1:*", "+FLAGS", r"\Deleted")
                self._imap.expunge()
        for number in range(40):
            mail, is_ours = email.message.EmailMessage(), number == 31
            mail["From"] = f"Grace Hopper <{self.SENDER}>" if is_ours else f"Customer {number} <c{number}@shop.example>"
            mail["To"], mail["Date"] = f"{USER}@example.com", f"Mon, 2 Mar 2026 09:{number:02}:00 +0000"
            mail["Subject"] = self.SUBJECT if is_ours else f"Question about order {5000 + number}"
            mail["Message-ID"] = f"<{number}@mail.example>"
            mail.set_content("Hello,\n\nPlease look into this, and let me know.\n")
            self._imap.append("INBOX", "", mail["Date"].datetime, mail.as_bytes())

    def _holds_it(self, name: str) -> bool:
        self._imap.select(name)
        return bool(self._imap.search(None, "SUBJECT", f'"{self.SUBJECT}"')[1][0])

    @contextlib.contextmanager
    def fresh(self, downloaded: Downloaded) -> Iterator[list[Step]]:
        self._fill_inbox()
        self._sent.messages.clear()
        mail = Step("click", self.SUBJECT, f'link "{self.SUBJECT}"', brings="Please look into this")
        yield [
            visit(self._web.url),
            mail,
            click("Reply", 'button "\\W*Reply"', loads=True),
            fill("Message", 'textbox( "Message|.*wrote:)', self.REPLY),
            Step("choose", "Priority", 'combobox "Priority"', "High"),
            click("Send", 'button "\\W*Send"', loads=True),
            see("Messages 1 to 40"),  # The inbox comes back a moment later.
            mail,
            click("More", 'button "\\W*More'),
            click("Move to", "Move to"),
            Step("click", "Archive", r'link "\W*Archive"', last=True, is_caused=True),  # not the one among the folders
            see("moved successfully"),
        ]
        [(recipients, reply)] = self._sent.messages
        assert (recipients, reply["Subject"], reply["X-Priority"]) == ([self.SENDER], f"Re: {self.SUBJECT}", "2 (High)")
        assert reply.get_content().strip() == self.REPLY
        assert self._holds_it("Archive") and not self._holds_it("INBOX")


JOBS: dict[str, type[Job]] = {"gitea": InGitea, "dokuwiki": InDokuWiki, "roundcube": InRoundcube}
