"""Playwright's code for an element's role, name and states, lent to the tools' world as `aria`.

Playwright's own snapshot forgets the refs of the one before, and goes through its process. So the host takes the few
modules that it needs from the script that Playwright injects into pages, and calls them itself.
"""

import ast
import functools
import re
from pathlib import Path

import playwright

BUNDLE = Path(playwright.__file__).with_name("driver") / "package/lib/coreBundle.js"
INJECTED_SCRIPT = re.compile(r"generated/injectedScriptSource\.ts\"\(\) \{.*?source\d* = ('[^\n]+');\n", re.DOTALL)
MODULES = (
    "isomorphic/stringUtils.ts",
    "isomorphic/cssTokenizer.ts",
    "injected/src/domUtils.ts",
    "injected/src/roleUtils.ts",
)
LENT = (
    "beginAriaCaches",
    "endAriaCaches",
    "getAriaRole",
    "getCSSContent",
    "getAriaChecked",
    "getAriaDisabled",
    "getAriaExpanded",
    "getAriaInvalid",
    "getAriaLevel",
    "getAriaPressed",
    "getAriaRequired",
    "getAriaSelected",
)
# Playwright asks `isTextNodeNotRendered` about each text that it would put in a name.
NAME_OF = """nameOf(element, isLeftOut) {
    const original = isTextNodeNotRendered;
    isTextNodeNotRendered = (text) => original(text) || isLeftOut(text);
    try { return computeAccessibleNameComposite(element, false, false).text; }
    finally { isTextNodeNotRendered = original; }
}"""


@functools.cache
def script() -> str:
    [literal] = INJECTED_SCRIPT.findall(BUNDLE.read_text("utf-8"))
    _, *parts = re.split(r"^// packages/(\S+)$", ast.literal_eval(literal), flags=re.MULTILINE)
    modules = dict(zip(parts[::2], parts[1::2], strict=True))
    source = "".join(modules[name] for name in MODULES)
    return f"void (globalThis.aria ??= (() => {{{source}\nreturn {{ {', '.join(LENT)}, {NAME_OF} }}; }})())"
