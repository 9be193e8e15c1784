"""Turns the JSON of ./run bench into Markdown tables, on standard output, and a plot of the ratios to the peers."""

import argparse
import itertools
import json
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.ticker import NullLocator
from results import Row, quartiles

# By the start of a row's "against".
PEERS = {
    "System call or bare library": (("pwrite", "pread", "the zfp", "a bare"), "#333333", "s"),
    "OpenVisus": (("OpenVisus",), "#0072b2", "o"),
    "HDF5": (("HDF5",), "#d55e00", "D"),
    "ADIOS2, tuned": (("ADIOS2, tuned",), "#009e73", "^"),
    "ADIOS2, default": (("ADIOS2, default",), "#56b4e9", "v"),
    "TensorStore": (("TensorStore",), "#cc79a7", "P"),
}


def table(rows):
    yield "| Measure | libidx | Against | Its time | Ratio | Must | Aim |"
    yield "|---|---|---|---|---|---|---|"
    for _, alike in itertools.groupby(rows, lambda row: row.measure):
        for index, row in enumerate(alike):
            cells = row.cells() if index == 0 else ("", "", *row.cells()[2:])
            yield "| " + " | ".join(cells).replace("^3", "³").replace("MISSED", "**missed**") + " |"


def plot(rows, title, path):
    rows = [row for row in rows if "cold" not in row.measure]
    by_peer = {name: [row for row in rows if row.against.startswith(starts)] for name, (starts, *_) in PEERS.items()}
    shown = [row for own in by_peer.values() for row in own]
    measures = list(dict.fromkeys(row.measure for row in rows if row in shown))
    figure, axes = plt.subplots(figsize=(9, 1.6 + 0.34 * len(measures)), layout="constrained")
    for place, (name, own) in enumerate(by_peer.items()):
        if not own:
            continue
        _, colour, marker = PEERS[name]
        low, middle, high = zip(*(quartiles(row.scores) for row in own), strict=True)
        lines = [measures.index(row.measure) + 0.09 * (place - 2.5) for row in own]
        axes.hlines(lines, low, high, colour, linewidth=1)
        axes.plot(middle, lines, marker, color=colour, markersize=5, label=name)
    for line in range(0, len(measures), 2):
        axes.axhspan(line - 0.5, line + 0.5, color="#f3f3f3", zorder=0)
    axes.axvline(1, color="#333333", linewidth=0.8)
    axes.set_xscale("log")
    low, high = axes.get_xlim()
    ticks = [tick for tick in (0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30) if low <= tick <= high]
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_yticks(range(len(measures)), [measure.replace("^3", "³") for measure in measures])
    axes.set_ylim(len(measures) - 0.5, -0.5)
    axes.set_xlabel("libidx's time over the other's, with the quartiles. Left of 1, libidx is faster.")
    axes.set_title(title, fontsize=10)
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    figure.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("--plot", type=Path, metavar="FILE.png")
    arguments = parser.parse_args()
    document = json.loads(arguments.results.read_text())
    rows = [Row.from_json(members) for members in document["rows"]]
    machine = document["machine"]
    hardware = f"{machine['processor']}, {machine['cores']} cores, {machine['memory_gib']} GiB, {machine['system']}"
    print(f"{hardware}. {machine.get('peers', 'No peers')}. {sum(document['seconds'].values()) / 60:.0f} minutes.")
    for group, failure in document.get("failures", {}).items():
        print(f"\n**The group {group} failed:** {failure}")
    for group, own in itertools.groupby(rows, lambda row: row.group):
        print(f"\n### {group}\n", *table(own), sep="\n")
    if arguments.plot:
        plot(rows, hardware, arguments.plot)


if __name__ == "__main__":
    main()
