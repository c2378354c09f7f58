#!/usr/bin/env python3
"""Checks a Mach-O file's ad-hoc signature, as macOS does: each page against its SHA-256.

Usage: signature.py FILE OFFSET, with the `dataoff` of the file's LC_CODE_SIGNATURE.
The layout is that of cs_blobs.h in Apple's XNU, and is big-endian.
"""
import hashlib
import struct
import sys
from pathlib import Path

EMBEDDED_SIGNATURE = 0xFADE0CC0
CODE_DIRECTORY = 0xFADE0C02
AD_HOC = 2
SHA_256 = 2


def fault_in(file: bytes, offset: int) -> str | None:
    magic, _, _, _, first_blob = struct.unpack_from(">5I", file, offset)
    if magic != EMBEDDED_SIGNATURE:
        return "it has no signature"
    directory = file[offset + first_blob :]
    fields = struct.unpack_from(">9I4B", directory)
    magic, _, _, flags, hashes, _, _, count, limit, hash_size, hash_type, _, page_bits = fields
    if magic != CODE_DIRECTORY or not flags & AD_HOC or hash_type != SHA_256:
        return "its signature is not an ad-hoc one with SHA-256"
    pages = range(0, limit, 1 << page_bits)
    if limit != offset or count != len(pages):
        return "its signature does not cover all that comes before it"
    for index, start in enumerate(pages):
        digest = hashlib.sha256(file[start : min(start + pages.step, limit)]).digest()
        if not directory.startswith(digest, hashes + index * hash_size):
            return f"page {index} has changed since it was signed"
    return None


if __name__ == "__main__":
    fault = fault_in(Path(sys.argv[1]).read_bytes(), int(sys.argv[2]))
    sys.exit(fault and f"{sys.argv[1]}: {fault}")
