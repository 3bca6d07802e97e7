"""Working through a large matrix without large temporary arrays."""

BLOCK_CELLS = 100_000  # arrays of this size stay in the processor's cache


def column_blocks(n: int, p: int, least: int = 32) -> list[slice]:
    """Consecutive runs of the columns of an (n, p) matrix, each of `least` or more but the last."""
    width = max(BLOCK_CELLS // n, least)
    return [slice(start, min(start + width, p)) for start in range(0, p, width)]
