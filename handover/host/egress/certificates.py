"""The certificates of `HANDOVER_CA_FILE`, and what to do about a site whose own is refused.

An authority in that file vouches for any site. A server's certificate there vouches only for its own names, though
`openssl req -x509` marks even those as authorities.
"""

import functools
import re
import ssl
from pathlib import Path
from typing import Any

import httpx
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding

ASK_OPERATOR = "Check the address. If it is right, ask whoever runs Handover to"
EXPIRED = "has a certificate that has expired, or is not valid yet ({}). Its owner must renew it: tell a person."
OTHER_NAME = (
    "has a certificate that is not for this name ({}). Use a name that it lists as an alternative name, or tell a"
    " person that it needs a new one."
)
UNTRUSTED = (
    f"has a certificate that is not trusted ({{}}). {ASK_OPERATOR} add that certificate, or its authority's, to"
    " HANDOVER_CA_FILE. A hand-off does not help."
)
WANTS_CLIENTS = (
    "wants a client certificate ({}), and Handover has none to give. Look for another way to sign in, or ask a person"
    " to do this in their own browser."
)
NO_ENCRYPTION = (
    "did not agree on an encrypted connection ({}). Check the address and its port. The site may speak only http, or"
    " want a client certificate, which Handover cannot give."
)
# A site that wants a client certificate may hang up so fast that its reason is lost.
HUNG_UP = (
    "closed the connection without an answer ({}). Try again later. If it always does, it may want a client"
    " certificate, which Handover cannot give."
)
# The words of Chromium, OpenSSL and httpx. The first that matches explains the failure.
CAUSES = {
    r"ERR_\w*CLIENT_AUTH\w*|\w+_ALERT_(CERTIFICATE_REQUIRED|BAD_CERTIFICATE)": WANTS_CLIENTS,
    r"ERR_CERT_DATE_INVALID|certificate (has expired|is not yet valid)": EXPIRED,
    r"ERR_CERT_COMMON_NAME_INVALID|(Hostname|IP address) mismatch": OTHER_NAME,
    r"ERR_CERT_\w+|CERTIFICATE_VERIFY_FAILED": UNTRUSTED,
    r"ERR_SSL_\w+|\w+_ALERT_HANDSHAKE_FAILURE|WRONG_VERSION_NUMBER": NO_ENCRYPTION,
    r"ERR_(SOCKET_NOT_CONNECTED|CONNECTION_(RESET|CLOSED)|EMPTY_RESPONSE)|(Read|Write)Error|disconnected|EOF": HUNG_UP,
}


def explain(error: str, url: str, site: str = "The site") -> str:
    """The cause and the next step, if this error in opening an address may be about a certificate."""
    for pattern, cause in CAUSES.items() if url.startswith("https:") else ():
        if match := re.search(pattern, error):
            return f"{site} {cause.format(match[0])}"
    return ""


def listed_in(ca_file: str) -> list[x509.Certificate]:
    return x509.load_pem_x509_certificates(Path(ca_file).read_bytes()) if ca_file else []


def extension(certificate: x509.Certificate, kind: type[x509.ExtensionType]) -> Any:
    try:
        return certificate.extensions.get_extension_for_class(kind).value
    except (x509.ExtensionNotFound, x509.DuplicateExtension, ValueError):  # Old authorities have malformed ones.
        return None


def names_of(certificate: x509.Certificate) -> list[x509.GeneralName]:
    names = extension(certificate, x509.SubjectAlternativeName) or ()
    return [name for name in names if isinstance(name, x509.DNSName | x509.IPAddress)]


def is_for_one_server(certificate: x509.Certificate) -> bool:
    """It names sites, and does not say that its key is for signing certificates."""
    usage = extension(certificate, x509.KeyUsage)
    return bool(names_of(certificate)) and not (usage and usage.key_cert_sign)


@functools.cache
def authorities(ca_file: str, protocol: str = "http") -> ssl.SSLContext:
    """Each protocol has a context of its own, because the HTTP client makes its one announce HTTP."""
    context = httpx.create_ssl_context()
    if ca_file:
        context.load_verify_locations(ca_file)
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # A listed certificate needs no listed issuer.
        refuse_as_issuers(context, [each for each in listed_in(ca_file) if is_for_one_server(each)])
    return context


def refuse_as_issuers(context: ssl.SSLContext, servers: list[x509.Certificate]) -> None:
    """OpenSSL has no setting for this, so each connection is checked before anything is sent over it."""
    refused = {each.public_bytes(Encoding.PEM).decode() for each in servers}

    def checking(connection_class: Any) -> Any:
        class Checked(connection_class):
            def do_handshake(self, *args: Any) -> None:
                super().do_handshake(*args)
                # The chain has a public method only from Python 3.13.
                if any(issuer.public_bytes() in refused for issuer in self._sslobj.get_verified_chain()[1:]):
                    raise ssl.SSLCertVerificationError(1, "[CERTIFICATE_VERIFY_FAILED] Its issuer is no authority.")

        return Checked

    if refused:
        context.sslobject_class, context.sslsocket_class = checking(ssl.SSLObject), checking(ssl.SSLSocket)
