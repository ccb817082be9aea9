"""Randomness that depends on what is drawn for, never on when or where it is drawn."""

import hashlib


def seed_of(*parts: object) -> int:
    text = "\0".join(map(str, parts)).encode(errors="surrogateescape")
    return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest(), "little")
