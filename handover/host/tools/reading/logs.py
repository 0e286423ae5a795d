"""Tools that list what a page has logged and requested."""

from handover.host.page.traffic.request import Request
from handover.host.tools.context import ToolContext
from handover.host.tools.runner import implements
from handover.protocol.host import Json
from handover.protocol.tools.reading import ConsoleMessages, NetworkRequests

MAX_LISTED = 100
MESSAGE_CHARACTERS, URL_CHARACTERS = 1000, 500


@implements("console_messages")
async def console_messages(context: ToolContext, args: ConsoleMessages) -> Json:
    browser = context.browser
    messages = context.memory.console.of(await browser.tabs.front())[-MAX_LISTED:]
    texts = (browser.secrets.in_url(each.text, page=each.page, at=each.at)[:MESSAGE_CHARACTERS] for each in messages)
    return {"messages": [{"level": each.level, "text": text} for each, text in zip(messages, texts, strict=True)]}


@implements("network_requests")
async def network_requests(context: ToolContext, args: NetworkRequests) -> Json:
    def as_json(request: Request) -> Json:
        url = browser.secrets.in_url(request.url, page=request.page, at=request.began)[:URL_CHARACTERS]
        ending = {name: value for name, value in (("status", request.status), ("error", request.error)) if value}
        return {"method": request.method, "url": url, "type": request.type.lower(), **ending}

    browser = context.browser
    requests = browser.requests.of(await browser.tabs.front())
    return {"requests": [as_json(request) for request in requests if is_worth_listing(request)][-MAX_LISTED:]}


def is_worth_listing(request: Request) -> bool:
    """A page's scripts, styles and pictures are listed only if they failed."""
    return (
        request.type in ("Document", "XHR", "Fetch", "EventSource", "Ping")
        or request.status >= 400
        or bool(request.error)
    )
