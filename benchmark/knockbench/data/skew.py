"""How lopsided a variable is."""

from knockbench.arrays import FloatArray


def skew(x: FloatArray) -> float:
    """The size of the third standardised moment of `x` (n,), whichever side is long. A constant has none."""
    centred = x - x.mean()
    squares = centred * centred
    cube = float(squares.mean()) ** 1.5
    return abs(float(squares @ centred)) / len(x) / cube if cube else 0.0
