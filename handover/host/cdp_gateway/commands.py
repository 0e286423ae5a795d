"""Which CDP commands an agent's own client may send. This module does no I/O."""

from handover.protocol.addresses import origin
from handover.protocol.errors import Problem
from handover.protocol.host import Json

WHOLE_DOMAINS = {
    *("Accessibility", "Animation", "Audits", "CSS", "CacheStorage", "Console", "DOM", "DOMDebugger", "DOMSnapshot"),
    *("DOMStorage", "Debugger", "Emulation", "Fetch", "IO", "IndexedDB", "Input", "Inspector", "Log", "Network"),
    *("Overlay", "Page", "Performance", "Profiler", "Runtime"),
}
SOME_OF = {
    "Browser": {
        *("getVersion", "getWindowBounds", "getWindowForTarget", "cancelDownload"),
        *("grantPermissions", "setPermission", "resetPermissions"),
    },
    "Security": {"enable", "disable"},
    "Storage": {"getCookies", "setCookies", "clearCookies", "clearDataForOrigin", "getUsageAndQuota"},
    "Target": {
        *("activateTarget", "attachToBrowserTarget", "attachToTarget", "closeTarget", "createTarget"),
        *("detachFromTarget", "getTargetInfo", "getTargets", "setAutoAttach", "setDiscoverTargets"),
    },
}
EXCEPT = {
    "DOM.getFileInfo": "it names the host's files",
    "Input.setIgnoreInputEvents": "it would shut out a person",
    "Network.continueInterceptedRequest": "use the Fetch domain",
    "Network.setRequestInterception": "use the Fetch domain",
    "Page.addCompilationCache": "it loads code that the browser has not checked",
    "Page.crash": "complete the space instead",
}
# Answered with success and not carried out: clients send these on connecting, and fail if they are refused.
IGNORED = {"Browser.setWindowBounds", "Browser.setContentsSize", "Page.setDownloadBehavior"}
OPEN_AN_ADDRESS = {"Page.navigate", "Target.createTarget", "Network.loadNetworkResource", "Fetch.continueRequest"}


def check(method: str, params: Json) -> None:
    """Raise the refusal, if there is one."""
    domain, _, name = method.partition(".")
    if method in EXCEPT:
        raise refusal(method, EXCEPT[method])
    if domain not in WHOLE_DOMAINS and name not in SOME_OF.get(domain, ()):
        raise refusal(method, "it is not among the commands that a space takes")
    if method in OPEN_AN_ADDRESS and not is_web_address(params.get("url", "")):
        raise Problem("address_blocked", "Only http and https pages open.")
    attaches = method == "Target.attachToTarget" or (method == "Target.setAutoAttach" and params.get("autoAttach"))
    if attaches and params.get("flatten") is not True:
        raise refusal(method, "it needs flatten: true")
    if method == "Input.dispatchDragEvent" and (not isinstance(data := params.get("data"), dict) or data.get("files")):
        raise refusal(method, "it may not carry the host's files")
    if method == "Target.createTarget" and params.get("hidden"):
        raise refusal(method, "every page must be one that a person can see")


def check_under_approval_rules(method: str, params: Json, *, is_for_a_page: bool) -> None:
    """Refuse what could send or change a request after the host has looked at it."""
    if method == "Network.loadNetworkResource":
        raise refusal(method, "it would pass the approval rules")
    if (
        method == "Fetch.continueRequest"
        and not is_for_a_page
        and params.keys() & {"url", "method", "postData", "headers"}
    ):
        raise refusal(method, "under approval rules, only a page's own session may change a request")


def is_web_address(url: object) -> bool:
    try:
        return url in ("", "about:blank") or (isinstance(url, str) and url[:4].lower() == "http" and bool(origin(url)))
    except ValueError:
        return False


def refusal(method: str, reason: str) -> Problem:
    return Problem("forbidden", f"{method[:100]} is refused: {reason}.")
