"""An OpenID Connect provider on loopback. Whoever `claims` describes is signed in there."""

import base64
import hashlib
import json
import secrets
import time
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa


class Identity:
    def __init__(self, site):
        self.claims = {}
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
        discovery = {
            "issuer": self.issuer,
            "authorization_endpoint": site.route(self._authorize),
            "token_endpoint": site.route(self._token),
            "userinfo_endpoint": site.route(lambda request: reply(request, self.claims)),
            "jwks_uri": site.route(lambda request: reply(request, {"keys": [key]})),
        }
        path = f"{urlsplit(self.issuer).path}/.well-known/openid-configuration"
        site.routes[path] = lambda request: reply(request, discovery)

    def _authorize(self, request):
        query, code = dict(parse_qsl(urlsplit(request.path).query)), secrets.token_hex()
        self._challenges[code] = query["code_challenge"]
        request.respond(
            "", 302, Location=f"{query['redirect_uri']}?{urlencode({'code': code, 'state': query['state']})}"
        )

    def _token(self, request):
        form = dict(parse_qsl(request.body.decode()))
        proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).rstrip(b"=")
        assert (self._challenges.pop(form["code"]), form["client_secret"]) == (proof.decode(), "client-secret")
        claims = self.claims | {"iss": self.issuer, "aud": "handover", "exp": int(time.time()) + 60}
        token = jwt.encode(claims, self._key, "RS256", {"kid": "1"})
        reply(request, {"access_token": "access", "token_type": "Bearer", "id_token": token})


def reply(request, data):
    request.respond(json.dumps(data), Content_Type="application/json")
