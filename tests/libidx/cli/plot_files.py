"""A model of block-structured AMR data, and writers of it in AMReX's and Chombo's formats."""

import itertools
from dataclasses import dataclass

import h5py
import numpy as np

NAMES = ["density", "x momentum"]


@dataclass
class Level:
    """Arrays are [variable, z, y, x]. Corners and sizes are x, y, z, counted from the domain's corner."""

    values: np.ndarray
    boxes: list
    corner: np.ndarray
    spacing: np.ndarray

    @property
    def size(self):
        return np.array(self.values.shape[:0:-1])

    def given(self):
        mask = np.zeros(self.values.shape[1:], bool)
        for box in self.boxes:
            mask[slices(box)] = True
        return mask

    def patch(self, box, ghosts, dimensions):
        layers = [(0, 0)] + [(ghosts * (axis < dimensions),) * 2 for axis in (2, 1, 0)]
        return np.pad(self.values[(slice(None), *slices(box))], layers, constant_values=-999)


def slices(box):
    return tuple(slice(lo, hi) for lo, hi in zip(*box, strict=True))[::-1]


def hierarchy(size, ratios, seed, dtype="float64", corner=(0, 0, 0), edge=4):
    """Level 0 is whole, and each other level has about half of the boxes that lie inside the one before."""
    generator = np.random.default_rng(seed)
    size, corner, spacing, allowed = np.array(size), np.array(corner), np.array([0.5, 0.25, 2.0]), None
    levels = []
    for ratio in [(1, 1, 1), *ratios]:
        size, corner, spacing = size * ratio, corner * ratio, spacing / ratio
        step = np.minimum(edge * np.array(ratio), size)
        starts = itertools.product(*(range(0, n, length) for n, length in zip(size, step, strict=True)))
        boxes = [(np.array(lo), np.minimum(lo + step, size)) for lo in starts]
        if levels:
            allowed = refined(levels[-1].given(), ratio)
            boxes = [box for box in boxes if allowed[slices(box)].all() and generator.random() < 0.5]
        levels.append(Level(generator.normal(size=(2, *size[::-1])).astype(dtype), boxes, corner, spacing))
    return levels


def refined(array, ratio):
    for axis, factor in enumerate(ratio):
        array = array.repeat(factor, axis=-1 - axis)
    return array


def composite(levels):
    """On the finest grid, the value of the finest cell that covers each place."""
    values = levels[0].values
    for coarse, fine in itertools.pairwise(levels):
        values = np.where(fine.given(), fine.values, refined(values, fine.size // coarse.size))
    return values


def write_amrex(folder, levels, time, dimensions=3, ghosts=0, big_endian=False):
    def joined(numbers, separator=" "):
        return separator.join(str(n) for n in list(numbers)[:dimensions])

    def box_text(lo, hi):
        return f"(({joined(lo, ',')}) ({joined(hi - 1, ',')}) ({joined([0] * 3, ',')}))"

    origin = levels[0].corner * levels[0].spacing
    header = ["HyperCLaw-V1.1", len(NAMES), *NAMES, dimensions, time, len(levels) - 1, joined(origin)]
    header += [joined(origin + levels[0].size * levels[0].spacing), "2 " * (len(levels) - 1)]
    header += [" ".join(box_text(level.corner, level.corner + level.size) for level in levels), "70 " * len(levels)]
    header += [*(joined(level.spacing) for level in levels), 0, 0]
    size = levels[0].values.itemsize
    real = "(8, (64 11 52 0 1 12 0 1023))" if size == 8 else "(8, (32 8 23 0 1 9 0 127))"
    order = " ".join(map(str, range(1, size + 1) if big_endian else range(size, 0, -1)))
    for number, level in enumerate(levels):
        (folder / f"Level_{number}").mkdir(parents=True)
        header += [f"{number} {len(level.boxes)} {time}", 70]
        header += [*(["0 1"] * dimensions * len(level.boxes)), f"Level_{number}/Cell"]
        places = []
        for i, (lo, hi) in enumerate(level.boxes):
            with (folder / f"Level_{number}/Cell_D_{i % 3:05d}").open("ab") as file:
                places.append(f"FabOnDisk: Cell_D_{i % 3:05d} {file.tell()}")
                grown = box_text(level.corner + lo - ghosts, level.corner + hi + ghosts)
                file.write(f"FAB ({real},({size}, ({order}))){grown} {len(NAMES)}\n".encode())
                file.write(level.patch((lo, hi), ghosts, dimensions).astype(f"{'<>'[big_endian]}f{size}").tobytes())
        boxes = [box_text(level.corner + lo, level.corner + hi) for lo, hi in level.boxes]
        lines = [1, 1, len(NAMES), ghosts, f"({len(boxes)} 0", *boxes, ")", len(boxes), *places]
        (folder / f"Level_{number}/Cell_H").write_text("".join(f"{line}\n" for line in lines))
    (folder / "Header").write_text("".join(f"{line}\n" for line in header))
    return folder


def write_chombo(path, levels, time, dimensions=3, ghosts=0):
    axes = "ijk"[:dimensions]
    box_type = np.dtype([(f"{end}_{axis}", "i4") for end in ("lo", "hi") for axis in axes])

    def box_of(lo, hi):
        return (*lo[:dimensions], *(hi - 1)[:dimensions])

    def vector(name, values, kind):
        return np.array(tuple(values[:dimensions]), [(name + axis, kind) for axis in axes])

    with h5py.File(path, "w") as file:
        file.attrs.update(num_levels=len(levels), num_components=len(NAMES), time=time, iteration=70)
        file.attrs.update(component_0=np.bytes_(NAMES[0]), component_1=NAMES[1])
        for number, level in enumerate(levels):
            group = file.create_group(f"level_{number}")
            group.attrs["prob_domain"] = np.array(box_of(level.corner, level.corner + level.size), box_type)
            group.attrs["vec_dx"] = vector("", level.spacing, "f8")
            group.create_group("data_attributes").attrs["outputGhost"] = vector("intvect", [ghosts] * 3, "i4")
            group["boxes"] = np.array(
                [box_of(level.corner + lo, level.corner + hi) for lo, hi in level.boxes], box_type
            )
            patches = [level.patch(box, ghosts, dimensions).ravel() for box in level.boxes]
            group["data:datatype=0"] = np.concatenate(patches)
            group["data:offsets=0"] = np.cumsum([0, *map(len, patches)])
    return path
