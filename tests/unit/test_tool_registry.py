import inspect
import shutil
import subprocess
import sys

from handover_browser.tools import POSITIONS
from handover_client import Space

from handover.host.tools.runner import IMPLEMENTATIONS
from handover.protocol.tools import TOOLS
from tests.support.servers.server import ROOT

# What programs and shell scripts pass without a name. A tool may take more after these.
RELEASED = """navigate url; snapshot target; find text; read_text target; read_file file; pdf_save filename;
screenshot target; click target; type target text; paste target text; select_text target text; fill_form fields;
select_option target values; press_key key; hover target; drag start_target end_target; mouse_click_xy x y;
mouse_move_xy x y; mouse_drag_xy start_x start_y end_x end_y; wait_for text; tabs action index; drop target paths;
handle_dialog accept prompt_text; resize width height; evaluate function target; desktop_click x y; desktop_type text;
desktop_key key; desktop_scroll x y direction amount; desktop_drag start_x start_y end_x end_y; exec command"""


def test_every_tool_has_its_code_on_the_host_which_takes_the_declared_arguments():
    taken = {name: inspect.get_annotations(code)["args"] for name, code in IMPLEMENTATIONS.items()}
    assert taken == {name: tool.args for name, tool in TOOLS.items()}


def test_released_positional_arguments_keep_their_places():
    for name, *words in map(str.split, f"{RELEASED}; scroll target; file_upload paths target".split(";")):
        parameters = inspect.signature(getattr(Space, name)).parameters.values()
        assert [each.name for each in parameters if each.kind == each.POSITIONAL_OR_KEYWORD][1:][: len(words)] == words
    for name, *words in map(str.split, f"{RELEASED}; scroll delta_y; file_upload paths".split(";")):
        assert POSITIONS[name].lower().startswith(" ".join(words).replace("_", "")), name


def test_the_check_names_the_generated_files_that_a_changed_declaration_has_left_behind(tmp_path):
    for folder in ("scripts", "docs", "client", "handover/protocol", "handover/lib"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("*.png", "*.gif", "*.webp"))
    for file in ("pyproject.toml", "handover/__init__.py"):
        shutil.copy(ROOT / file, tmp_path / file)
    declarations = tmp_path / "handover/protocol/tools/acting.py"
    declarations.write_text(declarations.read_text().replace("Move the pointer over", "Point at"))
    command = [sys.executable, "-m", "scripts.generate", "--check"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.startswith("Out of date: client/handover_client/tools.py, docs/tools.md. Run")
