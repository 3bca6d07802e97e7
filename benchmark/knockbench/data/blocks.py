"""Working through a large matrix without large temporary arrays."""

BLOCK_CELLS = 100_000  # arrays of this size stay in the processor's cache


def column_blocks(n: int, p: int) -> list[slice]:
    """Consecutive runs of the columns of an (n, p) matrix."""
    width = max(BLOCK_CELLS // n, 32)
    return [slice(start, start + width) for start in range(0, p, width)]
