"""What `love.data.compress` makes by default: the size in four bytes, then one block of LZ4."""

from migrator.decoding.data import Budget

MORE = 15
"""A length that fills its half of a byte goes on in the next bytes."""
MOST_GROWTH = 255


def decompress(content: bytes, budget: Budget) -> bytes:
    """The format has no mark, but a stream must come out at just the size that it names."""
    size, at, made = int.from_bytes(content[:4], "little"), 4, bytearray()
    if not 0 < size <= min(len(content) * MOST_GROWTH, budget.left):
        raise ValueError("no LZ4")

    def length(first: int) -> int:
        nonlocal at
        total, last = first, 255 if first == MORE else 0
        while last == 255:
            last, at = content[at], at + 1
            total += last
        return total

    while True:
        token, at = content[at], at + 1
        count = length(token >> 4)
        made += content[at : at + count]
        at += count
        if at == len(content) and len(made) == size:
            return bytes(made)
        distance, at = int.from_bytes(content[at : at + 2], "little"), at + 2
        count = length(token & MORE) + 4
        if not 0 < distance <= len(made) or len(made) + count > size:
            raise ValueError("no LZ4")
        # A copy may overlap what it writes.
        piece = made[len(made) - distance : len(made) - distance + count]
        made += (piece * (count // distance + 1))[:count]


def compress(content: bytes) -> bytes:
    """One run of literal bytes, which is valid and no smaller."""
    size = len(content)
    rest = b"\xff" * ((size - MORE) // 255) + bytes([(size - MORE) % 255]) if size >= MORE else b""
    return size.to_bytes(4, "little") + bytes([min(size, MORE) << 4]) + rest + content
