"""The IDX format in plain numpy, sample by sample. It shares no code with libidx."""

import struct
from dataclasses import dataclass

import numpy as np

ENTRY_BYTES = 40


def covering_template(size):
    """As PIDX orders the digits: x comes last."""
    digits = [(int(length) - 1).bit_length() for length in size]
    turns = range(max(digits), 0, -1)
    return "V" + "".join(str(axis) for left in turns for axis in (2, 1, 0) if digits[axis] >= left)


def strides(template, level):
    return [2 ** template[level + 1 :].count(digit) for digit in "012"]


def hz_addresses(template, x, y, z):
    position = np.broadcast_arrays(*(np.asarray(values, np.int64) for values in (x, y, z)))
    address = np.zeros_like(position[0])
    for at, digit in enumerate(template[1:], start=2):
        address = 2 * address + (position[int(digit)] >> template[at:].count(digit) & 1)
    lowest_bit = np.maximum(address & -address, 1)
    return np.where(address == 0, 0, (address + 2 ** (len(template) - 1)) // (2 * lowest_bit))


def hz_grid(template, shape, lo=(0, 0, 0)):
    """The HZ address of each sample of an array, indexed [z, y, x], that starts at `lo`."""
    z, y, x = np.indices(shape[:3])
    return hz_addresses(template, x + lo[0], y + lo[1], z + lo[2])


def write_header(path, keys):
    path.write_text("".join(f"({key})\n{value}\n" for key, value in keys.items()), encoding="utf-8")


def read_header(path):
    keys = {}
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("("):
            key = line[1:-1]
        else:
            keys[key] = f"{keys.get(key, '')} {line}".strip()
    return keys


def edit_header(path, changes):
    """A value of None removes the key."""
    write_header(path, {key: value for key, value in (read_header(path) | changes).items() if value is not None})


def box_text(size, lo=(0, 0, 0)):
    return " ".join(f"{low} {low + length - 1}" for low, length in zip(lo, size, strict=False))


def spaced(numbers):
    return " ".join(str(number) for number in numbers)


@dataclass
class Entry:
    offset: int = 0
    size: int = 0
    flags: int = 0


def get_entry(path, index):
    """`index` is field * blocks per file + slot."""
    with path.open("rb") as file:
        file.seek(ENTRY_BYTES * (1 + index) + 8)
        low, high, size, flags = struct.unpack(">4I", file.read(16))
    return Entry(low + (high << 32), size, flags)


def put_entry(path, index, entry):
    words = struct.pack(">4I", entry.offset % 2**32, entry.offset >> 32, entry.size, entry.flags)
    put_bytes(path, ENTRY_BYTES * (1 + index) + 8, words)


def put_bytes(path, offset, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(content)


def write_blocks(name_of, fields, addresses, block_bits, per_file, *, start=0, short=False, keep=None):
    """Stores raw HZ blocks in the files `name_of(first block)`.

    Each of `fields` has an item for each of `addresses`. `short` ends every file with its last item, and
    `keep(block)` chooses among the blocks.
    """
    addresses = addresses.ravel()
    numbers = addresses >> block_bits
    ends = {}
    for field, items in enumerate(fields):
        items = np.ascontiguousarray(items).reshape(len(addresses), -1).view(np.uint8)
        for number in filter(keep or (lambda _: True), np.unique(numbers).tolist()):
            places = addresses[numbers == number] % 2**block_bits
            block = np.zeros((2**block_bits, items.shape[1]), np.uint8)
            block[places] = items[numbers == number]
            path = name_of(number - number % per_file)
            offset = ends.get(path, start + ENTRY_BYTES * (1 + per_file * len(fields)))
            put_entry(path, field * per_file + number % per_file, Entry(offset, block.size))
            put_bytes(path, offset, (block[: places.max() + 1] if short else block).tobytes())
            ends[path] = offset + block.size
