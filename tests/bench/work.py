"""The data that all contestants write and read. Its files are made once, and stay for the next run."""

from dataclasses import dataclass

import numpy as np


def turbulence(edge, seed):
    """A periodic field of unit variance with random phases and Kolmogorov's spectrum, E(k) ~ k^(-5/3).

    The power law runs from 4 waves across the cube down to the grid. There is no dissipation range to smooth it.
    """
    random = np.random.default_rng(seed)
    squares = np.fft.fftfreq(edge, 1 / edge).astype(np.float32) ** 2
    half = edge // 2 + 1
    modes = random.standard_normal((edge, edge, half, 2), np.float32).view(np.complex64)[..., 0]
    for plane, square in zip(modes, squares, strict=True):
        k2 = square + squares[:, None] + squares[None, :half]
        # Von Karman's form. A shell holds about k^2 modes, which share its energy.
        plane *= np.sqrt(k2) * (k2 + 16) ** np.float32(-17 / 12)
    field = np.fft.irfftn(modes, (edge,) * 3, axes=(0, 1, 2))
    field /= field[::4].std(dtype=np.float64)
    return field


@dataclass(frozen=True)
class Work:
    name: str
    edge: int
    dtype: str
    components: dict
    repeats: int = 1  # of the cube on each axis

    @property
    def size(self):
        return self.edge * self.repeats

    @property
    def bytes(self):
        return self.size**3 * sum(self.components.values()) * np.dtype(self.dtype).itemsize

    def arguments(self, directory, ranks):
        """What a team is started with."""
        words = [self.size, ",".join(map(str, ranks)), self.edge]
        for seed, (field, components) in enumerate(self.components.items()):
            path = directory / "sources" / f"{field}-{self.edge}-{self.dtype}.raw"
            if not path.exists():
                self._make(path, components, seed)
            words += [field, self.dtype, components, path]
        return words

    def _make(self, path, components, seed):
        values = np.empty((self.edge,) * 3 + (components,), self.dtype)
        for component in range(components):
            values[..., component] = turbulence(self.edge, (seed, component))
        if self.dtype == "float64":
            # Otherwise 29 bits of each value would be zero, and compress as no simulation's do.
            values *= np.pi / 3
        path.parent.mkdir(exist_ok=True)
        values.tofile(path.with_suffix(".part"))
        path.with_suffix(".part").rename(path)


def w1(quick, repeats=1):
    return Work("W1", 256 if quick else 512, "float32", {"f": 1}, repeats)


def w2(quick):
    return Work("W2", 100 if quick else 200, "float64", {"pressure": 1, "temperature": 1, "velocity": 3, "species": 11})
