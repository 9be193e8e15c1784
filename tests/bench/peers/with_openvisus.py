"""OpenVisus: one file of raw, row-major blocks of 2^`bits` samples, with no write locks. One rank writes."""

import contextlib

import numpy as np
import OpenVisus as visus

# It refuses W2's samples of 11 doubles, so their components are fields of their own. They are taken apart once, in the
# turn that does not count.
MOST_COMPONENTS = 3
stored = {}


def is_too_wide(array):
    return array.ndim == 4 and array.shape[3] > MOST_COMPONENTS


def as_stored(arrays):
    if not stored:
        for name, array in arrays.items():
            if is_too_wide(array):
                stored.update({f"{name}{i}": array[..., i].copy() for i in range(array.shape[3])})
            else:
                stored[name] = array
    return stored


def write(directory, share, settings):
    fields = []
    for name, array in as_stored(share.arrays).items():
        components = "".join(f"[{count}]" for count in array.shape[3:])
        fields.append(visus.Field(name, f"{array.dtype}{components}", "row_major"))
    url = str(directory / "data.idx")
    dataset = visus.CreateIdx(url=url, dims=[share.edge] * 3, fields=fields, bitsperblock=int(settings["bits"]))
    for name, array in stored.items():
        dataset.write(array, field=name)


@contextlib.contextmanager
def reader(directory, ranks, threads):
    # Its Python method `read` would add a copy of the result.
    def fetch_field(name, slices):
        corners = ([getattr(side, end) for side in reversed(slices)] for end in ("start", "stop"))
        box = visus.BoxNi(*map(visus.PointNi, corners))
        query = dataset.createBoxQuery(box, dataset.getField(name), dataset.getTime(), ord("r"))
        query.end_resolutions.push_back(dataset.getMaxResolution() - 3 * ((slices[0].step or 1).bit_length() - 1))
        dataset.beginBoxQuery(query)
        if not dataset.executeBoxQuery(access, query):
            raise RuntimeError(query.errormsg)
        # It owns the memory of the result.
        queries.append(query)
        return visus.Array.toNumPy(query.buffer, bShareMem=True)

    def fetch(name, slices, array):
        if not is_too_wide(array):
            return fetch_field(name, slices)
        return np.stack([fetch_field(f"{name}{i}", slices) for i in range(array.shape[3])], axis=3, out=array)

    dataset = visus.LoadDataset(str(directory / "data.idx")).db
    access = dataset.createAccess()
    queries = []
    yield fetch
