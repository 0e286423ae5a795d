"""A whole job in each application, checked in the application's own data. A second run then starts signed in.

Each test ends with the two sealed sign-ins, because starting its application takes longer than they do.
"""

import io
import json

import httpx
import pytest
from PIL import Image

from tests.apps import gitea_job
from tests.apps.applications import Gitea, JupyterLab, NodeRed, Wagtail
from tests.apps.conftest import PORT, Run
from tests.apps.reader import Reader
from tests.apps.through_mcp import Handover
from tests.support.cast import ok
from tests.support.clients.mcp import connected

pytestmark = pytest.mark.usefixtures("recorded")

CODE = (
    'def total(rows):\n    for row in rows:\n        if row["März"]:\n            yield row\n\nprint(list(total([])))\n'
)


def test_gitea_commit_a_file_label_an_issue_and_download_the_archive(cast, signed_in, signs_in_both_ways, tmp_path):
    with Gitea(tmp_path, PORT) as gitea:
        repository = gitea.add_repository("books")
        run = signed_in(repository, sign="Add File")
        with connected(cast.agent) as model:
            reader = Reader(handover := Handover(model, cast.agent, run.space.id))
            reader.do(gitea_job.steps(repository, CODE))
        gitea_job.check(gitea, "books", CODE, handover.downloaded())
        assert reader.stale_reads == []
        run.end()

        run = Run(cast)
        run.space.visit(f"{repository}/issues/1")
        run.tool("select_option", target="[role=combobox]:has-text('Labels')", values="Question")
        run.click('heading "Totals are wrong')
        assert gitea_job.labels_in(gitea, "books") == ["bug", "question"]
        signs_in_both_ways(repository, sign="Add File", totp=gitea.turn_on_second_factor())


def test_jupyterlab_run_a_cell_and_download_the_notebook(cast, signed_in, signs_in_both_ways, tmp_path):
    code, table = "for n in (1, 20):\n    print(f'{n:>4}  {n * n:>5}')", "   1      1\n  20    400\n"
    with JupyterLab(tmp_path, PORT) as lab:
        run = signed_in(f"{lab.url}/lab", sign="Python 3 (ipykernel)")
        run.click('button "Python 3')
        run.tool("wait_for", text="| Idle")
        run.type(r"textbox \[active", code)
        run.tool("press_key", key="Shift+Enter")
        run.tool("wait_for", text="400")
        assert (run.space.text(".jp-Cell .cm-content >> nth=0"), run.space.text(".jp-OutputArea-output")) == (
            code,
            table,
        )
        run.tool("press_key", key="Control+s")
        run.type('textbox "File name', "squares.ipynb", submit=True)
        run.click('menuitem "File"')
        downloaded = run.content_of(run.click('menuitem "Download"'))
        assert downloaded == (lab.notebooks / "squares.ipynb").read_bytes()
        cell = json.loads(downloaded)["cells"][0]
        assert ("".join(cell["source"]), "".join(cell["outputs"][0]["text"])) == (code, table)
        run.end()

        run = Run(cast)
        run.space.visit(f"{lab.url}/lab/tree/squares.ipynb")
        assert run.space.tool("read_text", target=".jp-OutputArea-output", timeout=30)["text"] == table
        signs_in_both_ways(f"{lab.url}/lab", sign="squares.ipynb")


def test_wagtail_publish_a_page_with_rich_text_and_an_image(cast, signed_in, signs_in_both_ways, tmp_path):
    Image.new("RGB", (64, 48), "green").save(picture := io.BytesIO(), "PNG")
    with Wagtail(tmp_path, PORT) as wagtail:
        run = signed_in(f"{wagtail.url}/admin/pages/3/", sign="Home")
        ok(run.space.upload("tulips.png", picture.getvalue()), 201)
        run.click('link "Add child page"')
        run.type('textbox "Title', "Spring sale")
        body = 'role=region[name="Body*"] >> role=textbox'
        run.tool("type", target=body, text="Prices fall on Monday.\nCome early.")
        run.tool("select_text", target=body, text="on Monday")
        run.tool("press_key", key="Control+b")
        run.click('button "Choose an image"')
        run.click('tab "Upload"')
        run.tool("file_upload", target=run.find('button "File'), paths=["tulips.png"])
        run.click('button "Upload"')
        # Wagtail saves a draft by itself. Publishing while it does so for the first time would make the page twice.
        run.tool("wait_for", url="*/edit/")
        run.click('button "More actions"')
        run.click('button "Publish"')
        run.find("Spring sale.* published")
        stored = wagtail.shell("""
            import json; from home.models import Article
            page = Article.objects.live().get()
            print(json.dumps([page.title, page.body, page.picture.title, page.picture.width]))
        """)
        title, html, *image = json.loads(stored)
        assert (title, image) == ("Spring sale", ["tulips", 64])
        assert ">Prices fall <b>on Monday</b>.</p>" in html and html.endswith(">Come early.</p>")
        run.end()

        run = Run(cast)
        run.space.visit(f"{wagtail.url}/admin/pages/3/")
        assert 'link "Spring sale"' in run.space.snapshot()
        signs_in_both_ways(f"{wagtail.url}/admin/pages/3/", sign="Spring sale")


def test_node_red_drag_wire_and_deploy_a_flow(cast, signed_in, signs_in_both_ways, tmp_path):
    def middle_of(picture, colour, *, left=0, right=960, top=90, bottom=680):
        """A model looks at the screenshot. This looks for a kind of node's colour in it."""
        rows, columns = (picture[top:bottom, left:right] == colour).all(axis=2).nonzero()
        return int(columns.min()) + left, int(columns.max()) + left, int(rows.mean()) + top

    inject, debug = (166, 187, 207), (135, 169, 128)
    with NodeRed(tmp_path, PORT) as node_red:
        run = signed_in(node_red.url, sign="link in")
        run.tool("wait_for", textGone="Loading")
        for colour, place in [(inject, (350, 200)), (debug, (700, 400))]:
            left, right, y = middle_of(run.space.picture(), colour, right=180, bottom=230)
            run.tool("mouse_drag_xy", startX=(left + right) / 2, startY=y, endX=place[0], endY=place[1])
        picture = run.space.picture()
        (_, output, from_y), (input, _, to_y) = (middle_of(picture, colour, left=180) for colour in (inject, debug))
        run.tool("mouse_drag_xy", startX=output + 5, startY=from_y, endX=input - 5, endY=to_y)
        run.click('link "Deploy"')
        run.find("Successfully deployed")
        nodes = {node["type"]: node for node in json.loads((tmp_path / "flows.json").read_text())}
        assert nodes["inject"]["wires"] == [[nodes["debug"]["id"]]]
        assert nodes["debug"]["x"] - nodes["inject"]["x"] > 300 and nodes["debug"]["y"] - nodes["inject"]["y"] == 200
        run.end()

        run = Run(cast)
        run.space.visit(node_red.url)
        run.tool("wait_for", text="debug 1")
        assert httpx.get(f"{node_red.url}/flows").status_code == 401
        signs_in_both_ways(node_red.url, sign="debug 1")
