"""Basic and Digest authentication, as the mock cameras ask for them."""

import base64
import hashlib
import re

_REALM, _NONCE = "camera", "5f3a9c0e"


def challenge(scheme):
    return f'{scheme} realm="{_REALM}", nonce="{_NONCE}"'


def is_authorized(camera, method, authorization):
    if not camera.credentials:
        return True
    user, password = camera.credentials
    if camera.scheme == "Basic":
        secret = base64.b64encode(f"{user}:{password}".encode()).decode()
        return authorization == f"Basic {secret}"

    def digest(*parts):
        return hashlib.md5(":".join(parts).encode()).hexdigest()

    fields = dict(re.findall(r'(\w+)="([^"]*)"', authorization))
    request = digest(method, fields.get("uri", ""))
    return fields.get("response") == digest(digest(user, _REALM, password), _NONCE, request)
