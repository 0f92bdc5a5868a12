"""Sets of estimates that are correlated, and the block-diagonal matrices that they make."""

from typing import NamedTuple

import numpy as np


class Cells(NamedTuple):
    """A sparse matrix: where its entries are, and what."""

    first: np.ndarray
    second: np.ndarray
    value: np.ndarray


def pairs_within(group: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every ordered pair of rows in the same group, each row with itself included."""
    order = np.argsort(group, kind="stable")
    sizes = np.bincount(group)
    size, start = sizes[group[order]], (np.cumsum(sizes) - sizes)[group[order]]
    shift = np.repeat(start - (np.cumsum(size) - size), size)
    return order[np.arange(len(shift)) + shift], np.repeat(order, size)


def linked(count: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The connected set that each of `count` things is in, numbered in the order met."""
    from scipy import sparse  # slow to import, and a table of outcomes has no need of it

    links = sparse.coo_array((np.ones(len(first)), (first, second)), shape=(count, count))
    return sparse.csgraph.connected_components(links, directed=False)[1]


def leaders(group: np.ndarray) -> np.ndarray:
    """For each row, the first row of its group."""
    _, first, own = np.unique(group, return_index=True, return_inverse=True)
    return first[own]


def nests_in(inner: np.ndarray, outer: np.ndarray) -> bool:
    """Whether the rows of each inner group share their outer one."""
    return bool((outer[leaders(inner)] == outer).all())


def renumbered(group: np.ndarray) -> np.ndarray:
    """The same groups, numbered from 0 in the order met."""
    return np.unique(leaders(group), return_inverse=True)[1]


class BlockLayout:
    """Where a block-diagonal matrix keeps each cell, when its blocks lie end to end."""

    def __init__(self, block: np.ndarray) -> None:
        self.block = block
        self.order = np.argsort(block, kind="stable")
        """The rows, block by block."""
        sizes = np.bincount(block)
        self.sizes, self.cell_count = sizes[sizes > 0], int(sizes @ sizes)
        self._place = np.argsort(self.order) - (np.cumsum(sizes) - sizes)[block]
        self._column = (np.cumsum(sizes**2) - sizes**2)[block] + self._place * sizes[block]

    def cell(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The positions of the cells of pairs of rows, each pair from one block."""
        return self._column[second] + self._place[first]

    def filled(self, cells: Cells) -> np.ndarray:
        """All the cells, with the sums of those given."""
        at = self.cell(cells.first, cells.second)
        return np.bincount(at, cells.value, self.cell_count).astype(float)
