"""`fetch` and webhooks: requests under a space's network rules, but with no browser and no cookies."""

import asyncio
import contextlib
import re
import zlib
from collections.abc import AsyncIterator
from typing import Any, Self

import httpx

from handover.host.egress import certificates, mail
from handover.host.egress.certificates import authorities
from handover.host.egress.dialer import Dialer
from handover.host.egress.proxy import Proxy
from handover.lib.documents.converting import UnreadableError, convert
from handover.lib.documents.decoding import charset_in, decode
from handover.protocol.addresses import endpoint, origin, web_url
from handover.protocol.approvals import matching
from handover.protocol.errors import Problem
from handover.protocol.host import Config, Fetched, Policy, WebReply
from handover.protocol.messages.mailboxes import Mailbox, OpenMailbox

TIMEOUT = 20
MAX_REDIRECTS = 10
MAX_BYTES = 2 * 1024 * 1024
MAX_CHARACTERS = 100_000
HEADERS = {
    "User-Agent": "Mozilla/5.0 (compatible; Handover)",
    "Accept": "text/html,application/xhtml+xml,text/*;q=0.9,*/*;q=0.5",
    "Accept-Encoding": "gzip, deflate",
}
# A whole word, because a spreadsheet's type has "openxmlformats" in it.
TEXT_TYPE = re.compile(r"text/|json|\b(xml|javascript|yaml|csv)\b")


class ProxiedInternet:
    """The `Internet` of `protocol/host.py`. Each request goes through an egress proxy, as a space's do."""

    def __init__(self, config: Config) -> None:
        self._config = config

    async def read_page(self, url: str, policy: Policy) -> Fetched:
        url = web_url(url)
        deadline = asyncio.get_running_loop().time() + TIMEOUT
        async with Fetcher(self._config, policy) as fetcher:
            try:
                async with asyncio.timeout_at(deadline):
                    response = await fetcher.follow(url)
            except TimeoutError:
                raise Problem("tool_failed", f"The page did not answer within {TIMEOUT} seconds.") from None
            kind = response.headers.get("content-type", "").lower() or "text/html"
            if not TEXT_TYPE.search(kind.partition(";")[0]):
                raise Problem("tool_failed", f"This is {kind[:80]}, not text. Open it in a space, and use read_file.")
            body, whole = await read(response, deadline)
        try:
            text = await asyncio.wait_for(readable(body, kind), TIMEOUT)
        except TimeoutError:
            raise Problem("tool_failed", f"The page was not read within {TIMEOUT} seconds.") from None
        return {
            "url": str(response.url),
            "status": response.status_code,
            "text": text[:MAX_CHARACTERS],
            "truncated": not whole or len(text) > MAX_CHARACTERS,
        }

    async def post(self, url: str, policy: Policy, body: str | bytes, headers: dict[str, str]) -> WebReply:
        async with Fetcher(self._config, policy) as fetcher:
            response = await fetcher.send("POST", url, content=body, headers=headers)
        return WebReply(response.status_code, response.headers.get("Retry-After", ""))

    @contextlib.asynccontextmanager
    async def open_mailbox(self, mailbox: Mailbox, policy: Policy) -> AsyncIterator[OpenMailbox]:
        trusted = await asyncio.to_thread(authorities, self._config.ca_file, "imap")
        async with mail.opened(mailbox, Dialer.under(self._config, policy), trusted) as opened:
            yield opened

    async def why_allowed(self, url: str, policy: Policy) -> str:
        dialer = Dialer.under(self._config, policy)
        return dialer.rules.why_allowed(*endpoint(await dialer.checked(url)))


class Fetcher:
    """An HTTP client whose only way out is an egress proxy of its own."""

    def __init__(self, config: Config, policy: Policy) -> None:
        self._config, self._approvals = config, policy.approvals
        self._proxy = Proxy(Dialer.under(config, policy), config.own_ports)
        self._cleanup = contextlib.AsyncExitStack()
        self._cleanup.push_async_callback(self._proxy.close)

    async def __aenter__(self) -> Self:
        self._client = httpx.AsyncClient(
            proxy=f"http://127.0.0.1:{await self._proxy.listen_on_loopback()}",
            verify=await asyncio.to_thread(authorities, self._config.ca_file),
            headers=HEADERS,
            timeout=None,
            trust_env=False,
        )
        self._cleanup.push_async_callback(self._client.aclose)
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._cleanup.aclose()

    async def send(self, method: str, url: str, **options: Any) -> httpx.Response:
        """The reply, with its body unread."""
        try:
            response = await self._client.send(self._client.build_request(method, url, **options), stream=True)
        except (httpx.HTTPError, httpx.InvalidURL, ValueError, OSError) as error:
            site = origin(url)[:200]
            cause = certificates.explain(repr(error), url, site) or f"{site} could not be read: no valid reply came."
            raise self._proxy.failure(url) or Problem("tool_failed", cause) from None
        self._cleanup.push_async_callback(response.aclose)
        if failure := self._proxy.failure(url):
            raise failure
        return response

    async def follow(self, url: str) -> httpx.Response:
        """Redirects are followed here, because httpx would read each one's body to its end."""
        for _ in range(MAX_REDIRECTS + 1):
            if rules := matching(self._approvals, "GET", url):
                raise Problem("address_blocked", "This address needs an approval. Open it in a space.", rule=rules[0])
            response = await self.send("GET", url)
            if response.next_request is None:
                return response
            await response.aclose()
            url = web_url(str(response.next_request.url))
        raise Problem("tool_failed", f"The page redirected more than {MAX_REDIRECTS} times.")


async def read(response: httpx.Response, deadline: float) -> tuple[bytes, bool]:
    """Read the start of a body, and say whether that was all of it. The limit applies after decompression."""
    encoding = response.headers.get("content-encoding", "identity").lower()
    if encoding not in ("identity", "gzip", "x-gzip", "deflate"):
        raise Problem("tool_failed", f"The page is compressed with {encoding[:20]}, which was not asked for.")
    body, inflater = b"", None
    try:
        async with asyncio.timeout_at(deadline):
            async for chunk in response.aiter_raw():
                if encoding != "identity":
                    # Some servers send "deflate" without its header.
                    inflater = inflater or zlib.decompressobj(47 if chunk[:1] in b"\x1f\x78" else -15)
                    chunk = inflater.decompress(chunk, MAX_BYTES - len(body))
                body += chunk
                if len(body) >= MAX_BYTES:
                    return body[:MAX_BYTES], False
    except zlib.error:
        raise Problem("tool_failed", "The page's compression is damaged.") from None
    except (TimeoutError, httpx.HTTPError):
        return body, False
    return body, True


async def readable(body: bytes, content_type: str) -> str:
    text, encoding = await asyncio.to_thread(decode, body, charset_in(content_type))
    if not encoding:
        raise Problem("tool_failed", "This is not text. Download it in a space instead.")
    if "html" in content_type.partition(";")[0]:
        try:
            text = await convert("html", text.encode(errors="replace"))
        except UnreadableError:
            raise Problem("tool_failed", "This page is too large to be laid out as text. Open it in a space.") from None
    return "\n".join(line.rstrip() for line in text.strip().splitlines())
