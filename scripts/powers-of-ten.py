#!/usr/bin/env python3
"""Prints src/base/powers_of_ten.c."""

LOWEST: int = -342
HIGHEST: int = 324


def leading_bits(power: int) -> int:
    """The first 128 bits of 10 ** power, rounded down."""
    scaled: int = 10**power << 128 if power >= 0 else (1 << 2048) // 10**-power
    return scaled >> (scaled.bit_length() - 128)


def entry(power: int) -> str:
    high, low = divmod(leading_bits(power), 1 << 64)
    return f"{{0x{high:016x}, 0x{low:016x}}},"


def main() -> None:
    entries = [entry(power) for power in range(LOWEST, HIGHEST + 1)]
    print("/* Written by scripts/powers-of-ten.py. */")
    print('#include "base/powers_of_ten.h"\n')
    print("const uint64_t mwi_powers_of_ten[MWI_HIGHEST_POWER - MWI_LOWEST_POWER + 1][2] = {")
    for first in range(0, len(entries), 2):
        print("    " + " ".join(entries[first : first + 2]))
    print("};")


main()
