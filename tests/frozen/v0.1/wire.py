"""Protobuf's encoding, read by field number and without the .proto, as a client that was built long ago does."""

import collections
import struct


def varint(data, at):
    value = shift = 0
    while data[at] & 0x80:
        value, shift, at = value | (data[at] & 0x7F) << shift, shift + 7, at + 1
    return value | data[at] << shift, at + 1


class Message:
    """Each reader takes a field's number. What is absent has its default."""

    def __init__(self, data):
        self.fields = collections.defaultdict(list)
        at = 0
        while at < len(data):
            key, at = varint(data, at)
            if key & 7 == 0:
                value, at = varint(data, at)
            else:
                size, at = varint(data, at) if key & 7 == 2 else ({1: 8, 5: 4}[key & 7], at)
                value, at = data[at : at + size], at + size
            self.fields[key >> 3].append(value)

    def has(self, number):
        return bool(self.fields[number])

    def __getitem__(self, number):
        return Message(b"".join(self.fields[number]))

    def each(self, number):
        return [Message(data) for data in self.fields[number]]

    def integer(self, number):
        return [0, *self.fields[number]][-1]

    def bytes(self, number):
        return [b"", *self.fields[number]][-1]

    def text(self, number):
        return self.bytes(number).decode()

    def double(self, number):
        return struct.unpack("<d", self.bytes(number) or bytes(8))[0]

    def fixed(self, number):
        return struct.unpack("<Q", self.bytes(number) or bytes(8))[0]

    def doubles(self, number):
        return [value for (value,) in struct.iter_unpack("<d", b"".join(self.fields[number]))]

    def integers(self, number):
        data, at, values = b"".join(self.fields[number]), 0, []
        while at < len(data):
            value, at = varint(data, at)
            values.append(value)
        return values

    def index3(self, number):
        return [self[number].integer(axis) for axis in (1, 2, 3)]

    def vector3(self, number):
        return [self[number].double(axis) for axis in (1, 2, 3)]
