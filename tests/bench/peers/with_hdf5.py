"""Parallel HDF5, through h5py: one file, aligned to 2 MiB, with no fill values, filters or chunk cache.

The setting `chunk` is the edge of a chunk, `rank` for a rank's box, or `none` for contiguous datasets. Transfers are
independent, since ranks never share a chunk; collective ones only add a copy here.
"""

import contextlib

import h5py


def write(directory, share, settings):
    alignment = {"alignment_threshold": 1 << 20, "alignment_interval": 2 << 20}
    driver = {"driver": "mpio", "comm": share.ranks} if share.ranks.size > 1 else {}
    with h5py.File(directory / "data.h5", "w", libver="latest", **driver, **alignment) as file:
        for name, array in share.arrays.items():
            chunk = settings["chunk"]
            chunks = (
                None if chunk == "none" else array.shape if chunk == "rank" else (int(chunk),) * 3 + array.shape[3:]
            )
            dataset = file.create_dataset(name, share.shape_of(name), array.dtype, chunks=chunks, fill_time="never")
            dataset.write_direct(array, dest_sel=share.box)


@contextlib.contextmanager
def reader(directory, ranks, threads):
    def fetch(name, slices, array):
        datasets[name].read_direct(array, slices)
        return array

    # Readers need no agreement, so each takes the plain driver, which is the faster.
    with h5py.File(directory / "data.h5", "r") as file:
        datasets = dict(file)
        yield fetch
