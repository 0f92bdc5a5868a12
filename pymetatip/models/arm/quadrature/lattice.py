"""Randomly shifted lattice points, which fill a cube more evenly than random ones."""

from dataclasses import dataclass

import numpy as np

# By dimension. Each was searched for to make the shortest vector of the dual lattice long, in
# every projection and from 2^7 to 2^14 points: a quantile's boundary resonates with a short one.
_GENERATORS = {3: [1, 2159, 2199], 4: [1, 6419, 7005, 7961], 5: [1, 6419, 7005, 7961, 3049]}


@dataclass(frozen=True)
class Lattices:
    """Independent replicates of one lattice; both arrays are (dimension, replicate)."""

    generators: np.ndarray
    shifts: np.ndarray

    @classmethod
    def random(cls, dimensions: int, replicates: int, rng: np.random.Generator) -> "Lattices":
        """Each is also turned and mirrored at random, so that no direction resonates in all."""
        shape = (dimensions, replicates)
        searched = _GENERATORS[min(dimensions, max(_GENERATORS))]
        turned = rng.permuted(np.tile(np.c_[searched], replicates), axis=0)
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
