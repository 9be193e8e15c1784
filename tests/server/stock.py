"""A client made of nothing but stock grpcio and the .proto."""

import importlib
import json
import os
import queue
import sys
import tempfile
from pathlib import Path

import grpc
import numpy as np
import pytest
from grpc_tools import protoc

PROTO = Path(__file__).resolve().parents[2] / "proto"
# Bounds a test that would otherwise hang.
PATIENCE = 120

# gRPC would log each fork and each refused handshake.
os.environ.setdefault("GRPC_VERBOSITY", "none")

with tempfile.TemporaryDirectory() as _folder:
    _arguments = [f"-I{PROTO}", f"--python_out={_folder}", f"--grpc_python_out={_folder}", "idx/v1/idx.proto"]
    assert protoc.main(["protoc", *_arguments]) == 0
    sys.path.insert(0, _folder)
    pb = importlib.import_module("idx.v1.idx_pb2")
    pb_grpc = importlib.import_module("idx.v1.idx_pb2_grpc")
    sys.path.remove(_folder)


def xyz(x, y, z):
    return {"x": x, "y": y, "z": z}


def part_of(array, lattice):
    first, stride, count = lattice.first, lattice.stride, lattice.count
    return array[first.z :: stride.z, first.y :: stride.y, first.x :: stride.x][: count.z, : count.y, : count.x]


def merged(responses):
    whole, *rest = responses
    for part in rest:
        whole.MergeFrom(part)
    return whole


def failure(status, text, call):
    """`call` must fail so, at once or while its stream is read."""
    with pytest.raises(grpc.RpcError) as caught:
        list(call())
    assert caught.value.code().name == status, caught.value.details()
    assert text in caught.value.details()


def volume(shape, field="f", **changes):
    """A view of all of an array, at a size that shows every sample."""
    middle = np.array(shape[2::-1]) / 2
    camera = {
        "position": xyz(*(middle + 2 * max(shape))),
        "focal_point": xyz(*middle),
        "up": xyz(0, 0, 1),
        "parallel_scale": max(shape),
    }
    shape_of_view = {} if {"plane", "axis_slice"} & changes.keys() else {"volume": {}}
    return {"field": field, "camera": camera, "width": 2000, "height": 2000} | shape_of_view | changes


class Client:
    """Has a connection of its own. `changes` replace keys of the connection file."""

    def __init__(self, server, options=(), **changes):
        self.info = json.loads(server.connection_file.read_text()) | changes
        self.metadata = [("authorization", "Bearer " + self.info["token"])]
        options = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1), *options]
        if self.info.get("certificate"):
            credentials = grpc.ssl_channel_credentials(self.info["certificate"].encode())
            options.append(("grpc.ssl_target_name_override", self.info["server_name"]))
            self.channel = grpc.secure_channel(self.info["address"], credentials, options)
        else:
            self.channel = grpc.insecure_channel(self.info["address"], options)
        self.stub = pb_grpc.QueryStub(self.channel)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.channel.close()

    def call(self, method, **fields):
        request = getattr(pb, pb.DESCRIPTOR.services_by_name["Query"].methods_by_name[method].input_type.name)
        return getattr(self.stub, method)(request(**fields), metadata=self.metadata, timeout=PATIENCE)

    def stats(self):
        return self.call("GetStats")

    def total(self, counter):
        return sum(getattr(rank, counter) for rank in self.stats().ranks)

    def start_read(self, dataset, shape, field="f", **fields):
        return self.call("Read", dataset=dataset, field=field, samples={"count": xyz(*shape[2::-1])}, **fields)

    def start_view(self, dataset, view, **fields):
        """Closing the client's side waives the credit."""
        request = pb.ViewRequest(update={"dataset": dataset, "view": view, **fields})
        return self.stub.StreamViews(iter([request]), metadata=self.metadata, timeout=PATIENCE)

    def open_views(self):
        """Gives a function that sends a request, or with None closes the client's side, and the responses."""
        requests = queue.Queue()
        return requests.put, self.stub.StreamViews(iter(requests.get, None), metadata=self.metadata, timeout=PATIENCE)


def pasted(responses, like):
    """The array that a read's chunks make up."""
    array = np.zeros_like(like)
    for response in responses:
        if response.HasField("chunk"):
            lo, hi = response.chunk.place.lo, response.chunk.place.hi
            part = array[lo.z : hi.z, lo.y : hi.y, lo.x : hi.x]
            part[...] = np.frombuffer(response.chunk.data.raw, array.dtype).reshape(part.shape)
    return array


def checked_bricks(responses, array):
    """The bricks of a whole view, which must be those of its plan and hold the array's samples."""
    plan, *bricks, done = responses
    assert done.HasField("done")
    assert len(bricks) == len(plan.plan.bricks) > 0
    for response in bricks:
        assert response.brick.data.raw == part_of(array, response.brick.samples).tobytes()
    return [response.brick for response in bricks]
