"""zfp's error at each rate, in libidx's chunks and after HZ ordering. docs/storing-less.md gives the method.

./run exec python tests/bench/zfp_errors.py VORTICITY_FILE [--demo DATA.idx] [--plot FILE.png]
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

sys.path.append(str(Path(__file__).parents[1] / "libidx" / "foreign"))
from format_model import covering_template, hz_grid, strides
from pidx_model import zfp_at_rate

RATES = [1, 2, 4, 8, 16, 32]
BLOCK_BITS = 15


def command(*words):
    subprocess.run([str(word) for word in words], check=True, stdout=subprocess.DEVNULL)


def read(dataset, field, folder):
    command("idx", "read", dataset, "--field", field, "--step", "last", "--out", folder / "read.npy")
    return np.load(folder / "read.npy")


def in_chunks(array, rate):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.save(folder / "given.npy", array)
        command("idx", "convert", folder / "given.npy", folder / "chunks.idx", "--set", f"codec=zfp:rate={rate}")
        return read(folder / "chunks.idx", "data", folder)


def padded(array):
    """The template, and the array grown to its extent. The padding's bits are not counted against the HZ orders."""
    template = covering_template(array.shape[::-1])
    missing = [(0, extent - length) for extent, length in zip(strides(template, 0)[::-1], array.shape, strict=True)]
    return template, np.pad(array, missing, mode="edge")


def in_hz_order(array, rate):
    """Each run of 64 samples in HZ order is one zfp block."""
    template, whole = padded(array)
    addresses = hz_grid(template, whole.shape)
    sequence = np.empty(whole.size, whole.dtype)
    sequence[addresses] = whole
    return zfp_at_rate(sequence.reshape(-1, 4, 4), rate)[1].ravel()[addresses][tuple(map(slice, array.shape))]


def level_by_level(array, rate):
    """Each HZ level is a 3D array, as in row-major blocks."""
    template, whole = padded(array)
    x, y, z = strides(template, BLOCK_BITS)
    levels = [whole[::z, ::y, ::x]]
    for level in range(BLOCK_BITS + 1, len(template)):
        (x, y, z), first = strides(template, level - 1), [0, 0, 0]
        first[int(template[level])] = strides(template, level)[int(template[level])]
        levels.append(whole[first[2] :: z, first[1] :: y, first[0] :: x])
    for samples in levels:
        samples[...] = zfp_at_rate(samples, rate)[1]
    return whole[tuple(map(slice, array.shape))]


METHODS = {"chunks": in_chunks, "HZ order": in_hz_order, "level by level": level_by_level}


def measure(array):
    """For each method and rate, the RMS and the largest error."""

    def errors(method, rate):
        difference = method(array, rate).astype(np.float64) - array
        return np.sqrt(np.mean(difference**2)), np.abs(difference).max()

    return {name: np.array([errors(method, rate) for rate in RATES]) for name, method in METHODS.items()}


def print_table(title, errors):
    names = [f"{kind}, {name}" for kind in ("RMS", "Largest") for name in METHODS]
    print(f"{title}\n\n| Rate | {' | '.join(names)} |\n|{'---|' * (len(names) + 1)}")
    for i, rate in enumerate(RATES):
        cells = []
        for kind in range(2):
            ours, *others = (errors[name][i, kind] for name in METHODS)
            cells += [f"{ours:.1e}", *(f"{other:.1e} ({other / ours:.1f}x)" for other in others)]
        print(f"| {rate} | {' | '.join(cells)} |")
    print(flush=True)


def plot(results, path):
    figure = Figure(figsize=(9, 6.5), layout="constrained")
    for row, (title, errors) in zip(figure.subplots(2, 2, sharex=True, sharey="row"), results.items(), strict=True):
        for kind, (axes, label) in enumerate(zip(row, ("RMS error", "largest error"), strict=True)):
            for (name, values), marker in zip(errors.items(), "os^", strict=True):
                axes.loglog(RATES, values[:, kind], marker=marker, label=name)
            axes.set_xticks(RATES, map(str, RATES))
            axes.minorticks_off()
            axes.set_title(f"{title}: {label}")
            axes.grid(alpha=0.3)
    figure.supxlabel("bits for each value")
    figure.axes[0].legend()
    figure.savefig(path, dpi=90)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vorticity", type=Path, help="the file vorticity.128_128_41")
    parser.add_argument("--demo", type=Path, help="a dataset of idx-demo-sim; by default the simulation is run")
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        demo = arguments.demo or Path(name, "demo.idx")
        if not arguments.demo:
            command("idx-demo-sim", demo)
        arrays = {
            "Vorticity": np.fromfile(arguments.vorticity, "<f4").reshape(41, 128, 128),
            "The demo's v": read(demo, "v", Path(name)),
        }
    results = {title: measure(array) for title, array in arrays.items()}
    for title, errors in results.items():
        print_table(f"{title}, from {arrays[title].min():.3g} to {arrays[title].max():.3g}", errors)
    if arguments.plot:
        plot(results, arguments.plot)


if __name__ == "__main__":
    main()
