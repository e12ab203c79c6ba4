"""The skin of a body: segments on a plane, and triangles in a volume."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from vrflow.fields import Floats

Indices = NDArray[np.integer]


@dataclass(frozen=True, eq=False)
class Surface:
    vertices: Floats  # (n, axes)
    facets: Indices  # (m, axes), anticlockwise from outside

    @property
    def bounds(self) -> tuple[Floats, Floats]:
        return self.vertices.min(0), self.vertices.max(0)

    @cached_property
    def parts(self) -> Indices:
        """For each facet, the number of its piece. Triangles join along edges, and not at a mere corner."""
        count, corners = self.facets.shape
        joints = self.facets.ravel() if corners == 2 else np.unique(self._edge_keys(), return_inverse=True)[1]
        ends = np.repeat(np.arange(count), corners), count + joints
        links = coo_array((np.ones(len(joints), bool), ends), (count + joints.max() + 1,) * 2)
        return np.asarray(connected_components(links, directed=False)[1][:count])

    def volume(self) -> float:
        """Within triangles that all face out."""
        return float(np.linalg.det((self.vertices - self.vertices.mean(0))[self.facets]).sum() / 6)

    def open_edges(self) -> Indices:
        """(k, 2): the edges of an odd number of triangles. A closed surface has none."""
        keys, uses = np.unique(self._edge_keys(), return_counts=True)
        return np.stack(np.divmod(keys[uses % 2 == 1], len(self.vertices)), 1)

    def welded(self) -> "Surface":
        """With one vertex for all that coincide but for rounding, as an STL file's do."""
        return self._clustered(1e-6 * np.ptp(self.vertices, axis=0).max(), np.zeros(len(self.vertices), int))

    def single_sided(self) -> "Surface":
        """With one of each repeated triangle, unless the repeats are the wall between two solids."""
        _, firsts, uses = np.unique(np.sort(self.facets, 1), axis=0, return_index=True, return_counts=True)
        single = Surface(self.vertices, self.facets[np.sort(firsts)])
        return single if (uses > 1).all() or not len(single.open_edges()) else self

    def simplified(self, most: int) -> "Surface":
        """With at most that many triangles, by merging near vertices. A closed surface stays closed."""
        if len(self.facets) <= most:
            return self
        a, b, c = self.vertices[self.facets].transpose(1, 0, 2)
        area, size = np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2, np.ptp(self.vertices, axis=0)
        cell, parts = max(np.sqrt(area / most), 1e-5 * size.max()), np.zeros(len(self.vertices), int)
        parts[self.facets] = self.parts[:, None]
        while len((coarse := self._clustered(cell, parts)).facets) > most:
            cell *= 1.25
        return coarse

    def _clustered(self, cell: float, parts: Indices) -> "Surface":
        cells = np.rint((self.vertices - self.vertices.min(0)) / cell).astype(np.int64).T
        place = np.unique(np.ravel_multi_index(tuple(cells), cells.max(1) + 1), return_inverse=True)[1]
        cluster = np.unique(place * (parts.max() + 1) + parts, return_inverse=True)[1]
        means = np.stack([np.bincount(cluster, axis) for axis in self.vertices.T], 1)
        facets = cluster[self.facets]
        facets = facets[(facets != np.roll(facets, 1, 1)).all(1)]
        used, renumbered = np.unique(facets, return_inverse=True)
        return Surface((means / np.bincount(cluster)[:, None])[used], renumbered.reshape(facets.shape))

    def _edge_keys(self) -> Indices:
        """A number for each edge of each triangle, which is the same in either direction."""
        ends = np.stack([self.facets, np.roll(self.facets, -1, 1)]).reshape(2, -1).astype(np.int64)
        return np.asarray(ends.min(0) * len(self.vertices) + ends.max(0))
