"""Code and rich-text editors, as their makers publish them. Each test asks the editor's own model what it holds."""

import json

import pytest

from tests.support.clients.programs import CLIENTS

MODULES = CLIENTS / "node_modules"
TEXT = 'def total(rows):\n    for row in rows:\n        if row["a"] > (1):\n            yield  "März <b>"\n\nprint(total([]))'


def import_map(npm):
    imports = {}
    for manifest in (*MODULES.glob("*/package.json"), *MODULES.glob("@*/*/package.json")):
        package = json.loads(manifest.read_text())
        if module := package.get("module") or (package["name"] == "@marijn/find-cluster-break" and "src/index.js"):
            imports[package["name"]] = f"{npm}/{package['name']}/{module}"
    return f"<script type=importmap>{json.dumps({'imports': imports})}</script>"


def page_with(editor, npm):
    """Each begins with some old text, and has a function `held`."""
    return (
        "<div id=box style='width:800px;height:300px;overflow:auto'></div>"
        + {
            "Monaco": f"""<script src={npm}/monaco-editor/min/vs/loader.js></script><script>
            require.config({{paths: {{vs: "{npm}/monaco-editor/min/vs"}}}});
            require(["vs/editor/editor.main"], () => {{
                const editor = monaco.editor.create(box, {{value: "old text", language: "python"}});
                window.held = () => editor.getValue();
            }})</script>""",
            "CodeMirror": f"""{import_map(npm)}<script type=module>
            import {{basicSetup, EditorView}} from "codemirror"; import {{python}} from "@codemirror/lang-python";
            const view = new EditorView({{doc: "old text", extensions: [basicSetup, python()], parent: box}});
            window.held = () => view.state.doc.toString()</script>""",
            "ProseMirror": f"""{import_map(npm)}<link rel=stylesheet href={npm}/prosemirror-view/style/prosemirror.css>
            <script type=module>
            import {{EditorState}} from "prosemirror-state"; import {{EditorView}} from "prosemirror-view";
            import {{schema}} from "prosemirror-schema-basic"; import {{exampleSetup}} from "prosemirror-example-setup";
            const doc = schema.node("doc", null, [schema.node("paragraph", null, [schema.text("old text")])]);
            const view = new EditorView(box, {{state: EditorState.create({{doc, plugins: exampleSetup({{schema, menuBar: false}})}})}});
            window.held = () => view.state.doc.content.content.map((block) => block.textContent).join("\\n")</script>""",
            "Quill": f"""<link rel=stylesheet href={npm}/quill/dist/quill.core.css><script src={npm}/quill/dist/quill.js></script>
            <script>const quill = new Quill(box); quill.setText("old text"); window.held = () => quill.getText().slice(0, -1)</script>""",
        }[editor]
    )


@pytest.fixture(params=["Monaco", "CodeMirror", "ProseMirror", "Quill"])
def editor(request, space, site):
    """The ref that a model would take from a snapshot."""
    space.visit(site.page(page_with(request.param, site.folder(MODULES))))
    space.tool("wait_for", text="old text")
    [line] = [line for line in space.snapshot().splitlines() if "- textbox" in line and "[ref=" in line] or [""]
    return line.partition("[ref=")[2].partition("]")[0] or "#box"


def test_an_editor_is_left_with_exactly_what_was_typed(space, editor):
    space.tool("type", target=editor, text=TEXT)
    assert space.value("held()") == space.text(editor) == TEXT
    space.tool("type", target=editor, text=(short := "if a:\n    b(1)\nc"), slowly=True)
    assert space.value("held()") == short

    space.tool("select_text", target=editor, text="b(1)")
    space.tool("paste", target=editor, text="pass")
    assert space.value("held()") == "if a:\n    pass\nc"
    assert "does not show" in space.failure("select_text", target=editor, text="nowhere")["detail"]

    space.tool("type", target=editor, text=(long := "\n".join(f"line  {number}" for number in range(400))))
    assert space.text(editor) == long
    space.tool("type", target=editor, text="")
    assert space.value("held()") == ""


def test_typing_waits_for_monaco_to_hear_from_the_clipboard(space, site):
    slow = "<script>navigator.clipboard.read = () => new Promise((done) => setTimeout(done, 600, []))</script>"
    space.visit(site.page(slow + page_with("Monaco", site.folder(MODULES))))
    space.tool("wait_for", text="old text")
    space.tool("type", target="#box", text="new text", submit=True)
    assert space.value("held()") == "new text\n"


def test_pasting_and_selecting_in_plain_fields(space, site):
    space.visit(
        site.page("""<textarea id=area>one two three</textarea><div id=rich contenteditable>one <b>two</b> three</div>
        <canvas tabindex=0 onpaste="tell('cells', event.clipboardData.getData('text')); return false"></canvas>""")
    )
    for target in ("#area", "#rich"):
        space.tool("select_text", target=target, text="two thr")
        space.tool("paste", target=target, text="fr")
    assert space.value("[area.value, rich.textContent]") == ["one free"] * 2
    space.tool("paste", target="canvas", text="1\t2")
    site.expect("cells", "1\t2")
