"""The job in Gitea. The benchmark gives the same steps to Playwright MCP, so they use only tools that both have."""

import base64

from tests.apps.applications import USER


def do(steps, repository, code):
    """Commit a file from the web editor, open an issue and label it, and download the archive."""
    steps.call("navigate", url=repository)
    steps.click("Add File")
    steps.click('"New File"')
    steps.type("Name your file", "total.py")
    steps.type('textbox "Editor content', code)
    steps.click('button "Commit Changes"')
    steps.find('link "Raw"')

    steps.call("navigate", url=f"{repository}/issues/new")
    steps.type('textbox "Title', "Totals are wrong")
    steps.click('button "Create Issue"')
    steps.find('heading "Totals are wrong #1"')
    steps.click("strong.*: Labels")
    steps.click('link "bug ')
    steps.click('heading "Totals are wrong #1"')
    steps.find("added the")

    steps.click('link "Code"')
    steps.click('button "Code"')
    return steps.click("Download ZIP")


def result_in(gitea, name):
    """The file and the issue's labels, as Gitea has them."""
    file = gitea.api.get(f"/repos/{USER}/{name}/contents/total.py").json()
    labels = gitea.api.get(f"/repos/{USER}/{name}/issues/1/labels").json()
    return base64.b64decode(file["content"]).decode(), [label["name"] for label in labels]
