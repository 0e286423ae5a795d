"""A device behind a push service. It checks and decrypts by RFC 8291 and 8292, without the server's libraries."""

import base64
import json
import os
import re

import jwt
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat


def as_key(point):
    return ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), point)


class Device:
    def __init__(self, site, person, status=201):
        self.site, self.endpoint = site, site.serve("", site.secure, status)
        self._key, self._secret = ec.generate_private_key(ec.SECP256R1()), os.urandom(16)
        self._point = self._key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
        self._server_key = re.search(r'data-push-key="(.+?)"', person.page("/settings").text)[1]
        keys = {"p256dh": self._point, "auth": self._secret}
        self.keys = {name: base64.urlsafe_b64encode(key).decode().rstrip("=") for name, key in keys.items()}
        assert person.submit("/push", endpoint=self.endpoint, **self.keys).status_code == 204

    def notices(self):
        return [self._open(request) for request in self.site.requests_to(self.endpoint)]

    def _open(self, request):
        token, key = re.fullmatch(r"vapid t=(.+), ?k=(.+)", request.headers["Authorization"]).groups()
        signer = as_key(base64.urlsafe_b64decode(f"{key}=="))
        jwt.decode(token, signer, ["ES256"], audience=self.site.secure, options={"require": ["exp", "sub"]})
        assert key == self._server_key and request.headers["Content-Encoding"] == "aes128gcm"
        assert int(request.headers["TTL"]) > 0 and re.fullmatch(r"[\w-]{1,32}", request.headers["Topic"])
        body = request.body
        assert len(body) <= 4096
        salt, sender, sealed = body[:16], body[21:86], body[86:]
        shared = self._key.exchange(ec.ECDH(), as_key(sender))
        material = HKDF(SHA256(), 32, self._secret, b"WebPush: info\0" + self._point + sender).derive(shared)
        key = HKDF(SHA256(), 16, salt, b"Content-Encoding: aes128gcm\0").derive(material)
        nonce = HKDF(SHA256(), 12, salt, b"Content-Encoding: nonce\0").derive(material)
        return json.loads(AESGCM(key).decrypt(nonce, sealed, None).rstrip(b"\0").removesuffix(b"\2"))
