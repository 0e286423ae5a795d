"""What `HANDOVER_CA_FILE` makes trusted, for a browser and for `fetch`, and what is said of the rest."""

import contextlib
import datetime
import ipaddress
import os
import socket
import ssl
import threading
from types import SimpleNamespace

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from handover.host.egress.certificates import authorities
from handover.host.egress.fetching import ProxiedInternet
from handover.host.local import LocalHost
from handover.protocol.errors import Problem
from handover.protocol.host import Call, Config, Lease, Policy
from tests.hosts.conftest import Unobserved
from tests.support.sites.site import Handler, Listener, Site

LOCALHOST, LOOPBACK = x509.DNSName("localhost"), x509.IPAddress(ipaddress.ip_address("127.0.0.1"))
ELSEWHERE = x509.DNSName("router.test")
SIGNS_CERTIFICATES = x509.KeyUsage(True, False, False, False, False, True, False, False, False)


def issue(*names, by=None, ca=False, usage=None, days=30):
    """`ca=True` with no `usage` is what `openssl req -x509` makes."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    subject = x509.Name.from_rfc4514_string(f"CN={os.urandom(4).hex()}")
    start, end = now - datetime.timedelta(9), now + datetime.timedelta(days)
    issuer, signer = (by.certificate.subject, by.key) if by else (subject, key)
    builder = x509.CertificateBuilder(issuer, subject, key.public_key(), x509.random_serial_number(), start, end)
    builder = builder.add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), False)
    builder = builder.add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()), False)
    builder = builder.add_extension(x509.SubjectAlternativeName(names), False) if names else builder
    builder = builder.add_extension(usage, True) if usage else builder
    builder = builder if ca is None else builder.add_extension(x509.BasicConstraints(ca, None), True)
    certificate = builder.sign(signer, hashes.SHA256())
    return SimpleNamespace(key=key, certificate=certificate, pem=certificate.public_bytes(Encoding.PEM))


@pytest.fixture(scope="module")
def web(tmp_path_factory):
    """`cases` has each site's address, and the words of its refusal, if it is to be refused."""
    folder, site, listed, cases = tmp_path_factory.mktemp("certificates"), Site(), [], {}
    site.routes["/"] = lambda request: request.respond("Inside", Content_Type="text/plain")

    def trusted(made):
        listed.append(made.pem)
        return made

    def serve(name, made, refusal="", host="localhost", **settings):
        context, file = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), folder / "server.pem"
        file.write_bytes(made.key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()) + made.pem)
        context.load_cert_chain(file)
        for setting, value in settings.items():
            setattr(context, setting, value)
        listener = stack.enter_context(Listener(("127.0.0.1", 0), Handler))
        listener.site = site
        listener.socket = context.wrap_socket(listener.socket, True, do_handshake_on_connect=False)
        threading.Thread(target=listener.serve_forever, args=[0.02], daemon=True).start()
        stack.callback(listener.shutdown)
        cases[name] = (f"https://{host}:{listener.server_port}/", refusal)

    with contextlib.ExitStack() as stack:
        serve("self-signed", own := trusted(issue(LOCALHOST)))
        serve("as openssl makes it", trusted(issue(LOCALHOST, ca=True)))
        serve("with no constraints", trusted(issue(LOCALHOST, ca=None)))
        serve("for an address", trusted(issue(LOOPBACK, ca=True)), host="127.0.0.1")
        serve("listed without its issuer", trusted(issue(LOCALHOST, by=issue(ca=True, usage=SIGNS_CERTIFICATES))))
        serve("its own authority", named := trusted(issue(LOCALHOST, ca=True, usage=SIGNS_CERTIFICATES)))
        serve("by an authority with a name", issue(LOOPBACK, by=named), host="127.0.0.1")
        serve("by an authority", issue(LOCALHOST, by=trusted(issue(ca=True, usage=SIGNS_CERTIFICATES))))
        serve("unlisted", issue(LOCALHOST), "to HANDOVER_CA_FILE")
        serve("expired", trusted(issue(LOCALHOST, days=-1)), "expired")
        serve("under another name", own, "not for this name", host="127.0.0.1")
        router = trusted(issue(ELSEWHERE, ca=True))
        serve("by another server", issue(LOCALHOST, by=router), "not trusted")
        serve("by another server, for an address", issue(LOOPBACK, by=router), "not trusted", host="127.0.0.1")
        serve("takes a client's", own, verify_mode=ssl.CERT_OPTIONAL)
        wants = {"verify_mode": ssl.CERT_REQUIRED}
        serve("wants a client's", own, "client certificate", **wants)
        serve("wants it over TLS 1.2", own, "client certificate", maximum_version=ssl.TLSVersion.TLSv1_2, **wants)
        (ca_file := folder / "listed.pem").write_bytes(b"".join(listed))
        allowed = tuple(url.split("/")[2] for url, _ in cases.values())
        yield SimpleNamespace(cases=cases, settings={"ca_file": str(ca_file), "allow_private": allowed})


async def misjudged(web, open_page):
    wrong = {}
    for name, (url, refusal) in web.cases.items():
        try:
            said = await open_page(url)
        except Problem as problem:
            said = problem.cause
        if (refusal or "Inside") not in said:
            wrong[name] = said
    return wrong


async def test_a_browser_trusts_what_is_listed_for_its_own_names_only(runtime, web, tmp_path):
    chromium, lease = os.environ.get("HANDOVER_CHROMIUM", ""), Lease("spc_1")
    host = LocalHost(Config(tmp_path, chromium, runtime, max_spares=0, **web.settings), Unobserved())

    async def call(tool, **args):
        return await host.call(lease, Call(tool, args))

    async def text_of(url):
        await call("navigate", url=url)
        return (await call("read_text", target="body"))["text"]

    await host.start()
    try:
        if runtime == "box" and (why := (await host.status())["why_no_box"]):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(why)
        await host.open(lease, Policy(), None, "browser")
        assert await misjudged(web, text_of) == {}
        for name in ("unlisted", "wants a client's"):
            url, refusal = web.cases[name]
            await text_of(web.cases["self-signed"][0])
            await call("evaluate", function=f"() => {{ document.body.innerHTML = '<a href={url}>Go</a>' }}")
            assert refusal in (await call("click", target="a"))["problem"]
        assert "problem" not in await call("navigate_back")
    finally:
        await host.stop()


async def test_fetch_trusts_the_same(web, tmp_path):
    async def text_of(url):
        return (await ProxiedInternet(Config(tmp_path, **web.settings)).read_page(url, Policy()))["text"]

    assert await misjudged(web, text_of) == {}


def test_a_mailboxs_connection_trusts_the_same(web):
    def connect(name):
        with socket.create_connection(("127.0.0.1", int(web.cases[name][0].rpartition(":")[2][:-1]))) as plain:
            authorities(web.settings["ca_file"], "imap").wrap_socket(plain, server_hostname="localhost").close()

    connect("as openssl makes it")
    with pytest.raises(ssl.SSLCertVerificationError):
        connect("by another server")
