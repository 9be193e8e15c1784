"""OpenVisus: one file of raw, row-major blocks of 2^`bits` samples, with no write locks. It runs on one rank."""

import contextlib

import OpenVisus as visus


def write(directory, share, settings):
    fields = []
    for name, array in share.arrays.items():
        components = "".join(f"[{count}]" for count in array.shape[3:])
        fields.append(visus.Field(name, f"{array.dtype}{components}", "row_major"))
    url = str(directory / "data.idx")
    dataset = visus.CreateIdx(url=url, dims=[share.edge] * 3, fields=fields, bitsperblock=int(settings["bits"]))
    for name, array in share.arrays.items():
        dataset.write(array, field=name)


@contextlib.contextmanager
def reader(directory, ranks, threads):
    # Its Python method `read` would add a copy of the result.
    def fetch(name, slices, _):
        corners = ([getattr(side, end) for side in reversed(slices)] for end in ("start", "stop"))
        box = visus.BoxNi(*map(visus.PointNi, corners))
        query = dataset.createBoxQuery(box, dataset.getField(name), dataset.getTime(), ord("r"))
        query.end_resolutions.push_back(dataset.getMaxResolution() - 3 * ((slices[0].step or 1).bit_length() - 1))
        dataset.beginBoxQuery(query)
        if not dataset.executeBoxQuery(access, query):
            raise RuntimeError(query.errormsg)
        held.append(query)
        return visus.Array.toNumPy(query.buffer, bShareMem=True)

    dataset = visus.LoadDataset(str(directory / "data.idx")).db
    access = dataset.createAccess()
    held.clear()
    yield fetch


# The queries own the memory of the results, which are checked after the reader has closed.
held = []
