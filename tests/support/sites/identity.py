"""An OpenID Connect provider on loopback. Whoever `claims` describes is signed in there."""

import base64
import hashlib
import json
import secrets
import time
from urllib.parse import parse_qsl, urlencode, urlsplit

import httpx
import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.support.cast import NO_TLS


class Identity:
    def __init__(self, site):
        self.claims = {}
        self.token_claims = None  # Those of the ID token, if they are not the same.
        self.login = None  # A SignInSite, if people are to sign in first.
        self._key = rsa.generate_private_key(65537, 2048)
        self._challenges = {}
        self.issuer = site.route(None)
        self.settings = {
            "HANDOVER_OIDC_ISSUER": self.issuer,
            "HANDOVER_OIDC_CLIENT_ID": "handover",
            "HANDOVER_OIDC_CLIENT_SECRET": "client-secret",
            "HANDOVER_OIDC_NAME": "Example ID",
        }
        key = jwt.algorithms.RSAAlgorithm.to_jwk(self._key.public_key(), as_dict=True) | {"kid": "1"}
        self._discovery = discovery = {
            "issuer": self.issuer,
            "authorization_endpoint": site.route(self._authorize),
            "token_endpoint": site.route(self._token),
            "userinfo_endpoint": site.route(lambda request: reply(request, self.claims)),
            "jwks_uri": site.route(lambda request: reply(request, {"keys": [key]})),
        }
        path = f"{urlsplit(self.issuer).path}/.well-known/openid-configuration"
        site.routes[path] = lambda request: reply(request, discovery)

    def claim_to_be(self, issuer):
        """Give another name in tokens. Every address stays on loopback."""
        self._discovery["issuer"] = issuer

    def _authorize(self, request):
        if self.login and not self.login.is_signed_in(request):
            self.login.after = request.path
            return request.respond("", 302, Location=f"{self.login.url}/login")
        query, code = dict(parse_qsl(urlsplit(request.path).query)), secrets.token_hex()
        self._challenges[code] = query["code_challenge"]
        return request.respond(
            "", 302, Location=f"{query['redirect_uri']}?{urlencode({'code': code, 'state': query['state']})}"
        )

    def _token(self, request):
        form = dict(parse_qsl(request.body.decode()))
        proof = challenge_of(form["code_verifier"])
        assert (self._challenges.pop(form["code"]), form["client_secret"]) == (proof, "client-secret")
        claims = (self.token_claims or self.claims) | {
            "iss": self._discovery["issuer"],
            "aud": "handover",
            "exp": int(time.time()) + 60,
        }
        token = jwt.encode(claims, self._key, "RS256", {"kid": "1"})
        reply(request, {"access_token": "access", "token_type": "Bearer", "id_token": token})


def reply(request, data):
    request.respond(json.dumps(data), Content_Type="application/json")


def relying_party(site, identity):
    """The address of an application on the site's other origin, which people sign in to through the provider."""
    verifier, session = secrets.token_hex(), secrets.token_hex()
    endpoints = httpx.get(f"{identity.issuer}/.well-known/openid-configuration", verify=NO_TLS).json()

    def serve(request):
        if code := dict(parse_qsl(urlsplit(request.path).query)).get("code"):
            form = {"code": code, "code_verifier": verifier, "client_secret": "client-secret"}
            httpx.post(endpoints["token_endpoint"], data=form, verify=NO_TLS).raise_for_status()
            request.respond("", 302, Location=url, Set_Cookie=f"app_session={session}; HttpOnly")
        elif session in request.headers.get("Cookie", ""):
            request.respond('<body style="background:lime">Welcome to the application')
        else:
            query = urlencode({"redirect_uri": url, "state": "1", "code_challenge": challenge_of(verifier)})
            link = f'href="{endpoints["authorization_endpoint"]}?{query}"'
            request.respond(f'<body style="background:red"><a autofocus {link}>Sign in with Example ID</a>')

    url = site.route(serve, site.other)
    return url


def challenge_of(verifier):
    return base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).rstrip(b"=").decode()
