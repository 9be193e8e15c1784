"""Has the real OpenVisus store arrays, under a header that the test chose."""

from format_model import write_header

PLAIN_KEYS = {
    "version": 6,
    "box": "0 19 0 13 0 8",
    "fields": "f float32",
    "bits": "V0120120120120",
    "bitsperblock": 8,
    "blocksperfile": 4,
    "filename_template": "./data/%04x.bin",
}
PLAIN_SHAPE = (9, 14, 20)


def store(visus, path, array, field="f", step=0, lo=(0, 0, 0)):
    opened = visus.LoadDataset(str(path))
    # The default access would leave the blocks uncompressed.
    access = opened.createAccessForBlockQuery()
    access.disableWriteLocks()
    axes = opened.getPointDim()
    opened.write(array[(0,) * (3 - axes)].copy(), *lo[:axes], time=step, field=field, access=access)


def load(visus, path, like, field="f", step=0):
    return visus.LoadDataset(str(path)).read(time=step, field=field).reshape(like.shape)


def write_plain(visus, path, array, changes=None, step=0):
    write_header(path, PLAIN_KEYS | (changes or {}))
    store(visus, path, array, step=step)
    return path
