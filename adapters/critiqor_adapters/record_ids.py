"""Ids for records that a fork copies. Gateways, local servers and fixtures count theirs, and reuse them."""

import zlib

_RANDOM_END = 20
_FEWEST_DIFFERENT_CHARACTERS = 9


def is_random(name: str) -> bool:
    """Whether no other session can have this id by chance, as it can `msg_1` or `req_000000000000000001`."""
    return len(name) >= _RANDOM_END and len(set(name[-_RANDOM_END:])) >= _FEWEST_DIFFERENT_CHARACTERS


def under(request: str) -> str:
    """Sets apart equal ids of unrelated sessions: a fork also copies the request that led to a record."""
    return f"/{zlib.crc32(ascii(request).encode()):x}"
