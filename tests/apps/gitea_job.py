"""Add total.py to this repository, open the issue "Totals are wrong" and label it as a bug, and download the ZIP."""

import base64
import io
import zipfile

from tests.apps.applications import USER
from tests.apps.reader import Step, click, fill, see, visit

TITLE = "Totals are wrong"


def steps(repository, code):
    return [
        visit(repository),
        click("Add File", "Add File"),
        click("New File", '"New File"', loads=True),
        fill("Name your file", 'textbox "Name your file', "total.py"),
        fill("Editor", 'textbox "Editor content', code),
        click("Commit Changes", 'button "Commit Changes"', loads=True),
        see("Add total.py"),
        click("Issues", 'link "Issues"', loads=True, last=True),  # The first is the whole site's.
        click("New Issue", 'link "New Issue"', loads=True),
        fill("Title", 'textbox "Title', TITLE),
        click("Create Issue", 'button "Create Issue"', loads=True),
        click("Labels", "(strong|combobox|clickable).*Labels"),
        click("bug", 'link "bug '),
        click(TITLE, f'heading "{TITLE} ?#1"', loads=True),  # The labels are saved when their menu closes.
        see("added the"),
        click("Code", 'link "Code"', loads=True),
        click("Code", 'button "Code"'),
        Step("download", "Download ZIP", "Download ZIP"),
    ]


def labels_in(gitea, name):
    return [label["name"] for label in gitea.api.get(f"/repos/{USER}/{name}/issues/1/labels").json()]


def check(gitea, name, code, archive):
    file = gitea.api.get(f"/repos/{USER}/{name}/contents/total.py").json()
    assert base64.b64decode(file["content"]).decode() == code
    assert gitea.api.get(f"/repos/{USER}/{name}/issues/1").json()["title"] == TITLE
    assert labels_in(gitea, name) == ["bug"]
    assert zipfile.ZipFile(io.BytesIO(archive)).read(f"{name}/total.py").decode() == code
