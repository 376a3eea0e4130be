"""The encoding of the release record that helm keeps in a Secret."""

import base64
import gzip
import json

from tools.lab.cluster import Json


def unpack(stored: bytes) -> Json:
    """Takes the Secret's `release`, without the base64 that the API's JSON adds."""
    packed = base64.b64decode(stored)
    record: Json = json.loads(gzip.decompress(packed) if packed[:2] == b"\x1f\x8b" else packed)
    return record


def record_in(secret: Json) -> Json:
    return unpack(base64.b64decode(secret["data"]["release"]))


def secret_data(record: Json) -> Json:
    stored = base64.b64encode(gzip.compress(json.dumps(record).encode(), compresslevel=6))
    return {"release": base64.b64encode(stored).decode()}
