"""TensorStore: raw Zarr 3 in local files, with no cache and no syncs of its own. It runs on one rank, with threads.

The settings are the edges of a `chunk` and, optionally, of a `shard`, and the `threads` that write.
"""

import contextlib

import tensorstore as ts


def spec(path, threads, **context):
    limit = {"limit": threads}
    context |= {"data_copy_concurrency": limit, "file_io_concurrency": limit, "file_io_sync": False}
    return {"driver": "zarr3", "kvstore": {"driver": "file", "path": str(path)}, "context": context}


def write(directory, share, settings):
    for name, array in share.arrays.items():
        chunk, shard = (
            [int(edge)] * 3 + list(array.shape[3:])
            for edge in (settings["chunk"], settings.get("shard", settings["chunk"]))
        )
        store = ts.open(
            spec(directory / name, int(settings["threads"]), file_io_locking={"mode": "none"}),
            create=True,
            dtype=array.dtype,
            shape=array.shape,
            chunk_layout=ts.ChunkLayout(read_chunk_shape=chunk, write_chunk_shape=shard),
        ).result()
        store.write(array, can_reference_source_data_indefinitely=True).result()


@contextlib.contextmanager
def reader(directory, ranks, threads):
    def fetch(name, slices, array):
        ts.array(array, copy=False, write=True).write(stores[name][slices].translate_to[0]).result()
        return array

    stores = {
        path.name: ts.open(spec(path, threads, file_io_mode={"mode": "memmap"}), read=True).result()
        for path in directory.iterdir()
    }
    yield fetch
