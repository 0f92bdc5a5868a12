"""Randomly shifted lattice points, which fill a cube more evenly than random ones."""

from dataclasses import dataclass

import numpy as np

# The first five were searched for to make the shortest vector of the dual lattice long, in every
# projection and from 2^7 to 2^14 points: a quantile's boundary resonates with a short one.
# ``tools/search-lattice`` finds the others.
GENERATORS = (
    *(1, 6419, 7005, 7961, 3049, 1965, 4361, 1477, 5183, 7217, 3379, 6627, 4267, 2207, 1397, 893),
    *(323, 6181, 2021, 1193, 6645, 8091, 3225, 711, 4937, 8113, 219, 4247, 4575, 8005, 6905, 3653),
    *(1759, 5637, 7979, 3187, 1307, 1433, 4467, 4239, 3683, 539, 5195, 4785, 719, 7275, 5625, 2617),
    *(1491, 7501, 6749, 6745, 251, 2883, 97, 2747, 7741, 3399, 7039, 5147, 6617, 6851, 4183, 4637),
)
_FOR_THREE = (1, 2159, 2199)


@dataclass(frozen=True)
class Lattices:
    """Independent replicates of one lattice; both arrays are (dimension, replicate)."""

    generators: np.ndarray
    shifts: np.ndarray

    @classmethod
    def random(cls, dimensions: int, replicates: int, rng: np.random.Generator) -> Lattices:
        """Each is also turned and mirrored at random, so that no direction resonates in all."""
        shape = (dimensions, replicates)
        searched = _FOR_THREE if dimensions == 3 else GENERATORS[:dimensions]
        turned = rng.permuted(np.tile(np.c_[list(searched)], replicates), axis=0)
        # Beyond those, a random odd generator keeps each coordinate even, and most pairs.
        others = 2 * rng.integers(2**13, size=(dimensions - len(searched), replicates)) + 1
        turned = np.vstack([turned, others])
        return cls(turned * rng.choice([-1, 1], shape), rng.random(shape))

    def points(self, done: int, total: int) -> np.ndarray:
        """(dimension, replicate, point): what extends `done` points to `total`, powers of 2."""
        index = np.arange(total)
        new = index[index % (total // done) != 0] if done else index
        shifted = ((self.generators[..., None] * new) % total) / total + self.shifts[..., None]
        return np.clip(shifted - np.floor(shifted), 1e-12, 1 - 1e-12)
