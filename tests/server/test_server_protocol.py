"""The protocol as stock grpcio sees it. Its channels take messages of at most 4 MiB."""

import math
import re
import time

import grpc
import numpy as np
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc
from server.stock import PATIENCE, PROTO, Client, checked_bricks, failure, merged, part_of, pasted, pb, volume, xyz
from support.arrays import assert_same, convert, damage_first_block, noise, step_folder
from support.programs import run
from support.server import Server

NOISE = noise((70, 130, 140))
NOISE[3, 4, 5:8] = [np.nan, np.inf, -np.inf]
STEPS = [noise((20, 30, 40), seed=step) for step in range(3)]
WIDE = noise((33, 33, 33, 16), "float64")


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    convert(root / "noise.idx", [NOISE], "--field", "f")
    convert(root / "steps.idx", STEPS, "--field", "f")
    convert(root / "wide.idx", [WIDE], "--field", "f")
    return root


@pytest.fixture(scope="module")
def server(root, tmp_path_factory):
    with Server(root, tmp_path_factory.mktemp("server"), ranks=3) as running:
        yield running


@pytest.fixture
def client(server):
    with Client(server) as connected:
        yield connected


def test_the_example_in_the_manual_works(server, root, tmp_path):
    manual = (PROTO.parent / "docs/protocol.md").read_text()
    script = re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1].replace("run.idx", "noise.idx")
    (tmp_path / "example.py").write_text(script.replace('"u"', '"f"') + "np.save('u.npy', u)\n")
    (tmp_path / "server.json").write_text(server.connection_file.read_text())
    outputs = ["--python_out=.", "--grpc_python_out=."]
    run("python", "-m", "grpc_tools.protoc", f"-I{PROTO}", *outputs, "idx/v1/idx.proto", cwd=tmp_path)
    run("python", "example.py", cwd=tmp_path)
    assert_same(np.load(tmp_path / "u.npy"), NOISE)


def test_health_and_reflection(client):
    health = health_pb2_grpc.HealthStub(client.channel)
    for service in ("", "idx.v1.Query"):
        answer = health.Check(health_pb2.HealthCheckRequest(service=service), metadata=client.metadata)
        assert answer.status == health_pb2.HealthCheckResponse.SERVING
    questions = [{"list_services": ""}, {"file_containing_symbol": "idx.v1.Query"}]
    services, file = reflection_pb2_grpc.ServerReflectionStub(client.channel).ServerReflectionInfo(
        iter([reflection_pb2.ServerReflectionRequest(**question) for question in questions]), metadata=client.metadata
    )
    assert {"idx.v1.Query", "grpc.health.v1.Health"} <= {s.name for s in services.list_services_response.service}
    assert b"StreamViews" in file.file_descriptor_response.file_descriptor_proto[0]


def test_every_call_needs_the_token(client):
    paths = [f"/idx.v1.Query/{method.name}" for method in pb.DESCRIPTOR.services_by_name["Query"].methods]
    paths += ["/grpc.health.v1.Health/Check", "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"]
    for path in paths:
        for metadata in ([], [("authorization", "Bearer " + "0" * 64)]):
            call = client.channel.unary_stream(path)(b"", metadata=metadata, timeout=PATIENCE)
            failure("UNAUTHENTICATED", "token", lambda call=call: call)


def test_list_and_describe(client):
    assert {"noise.idx", "steps.idx"} <= {entry.name for entry in merged(client.call("ListDatasets")).datasets}
    description = merged(client.call("Describe", dataset="steps.idx"))
    assert (description.box.hi.x, [step.number for step in description.steps]) == (40, [0, 1, 2])
    summary = merged(client.call("DescribeStep", dataset="steps.idx", step=1, field="f"))
    assert summary.fields[0].value_or_magnitude.range.max == STEPS[1].max()


def test_a_link_is_followed_anew_and_a_removed_dataset_is_gone(client, root):
    for target, size in (("steps.idx", 40), ("noise.idx", 140)):
        (root / "latest.idx").symlink_to(target)
        assert merged(client.call("Describe", dataset="latest.idx")).box.hi.x == size
        (root / "latest.idx").unlink()
    failure("NOT_FOUND", "latest.idx", lambda: client.call("Describe", dataset="latest.idx"))


def test_a_read_is_exact_bounded_and_can_be_resumed(client):
    *chunks, last = client.start_read("noise.idx", NOISE.shape)
    assert_same(pasted(chunks, NOISE), NOISE)
    assert max(len(response.chunk.data.raw) for response in chunks) <= 1 << 20
    held = [response.chunk.place for response in chunks[:2]]
    rest = list(client.start_read("noise.idx", NOISE.shape, held=held, generation=chunks[0].chunk.generation))
    assert rest == [*chunks[2:], last]


def test_an_expression_is_a_field(client):
    expected = STEPS[0].astype(float) ** 2 + 1
    assert_same(pasted(client.start_read("steps.idx", expected.shape, "f*f + 1"), expected), expected)


def test_probes_at_a_point_through_time_and_along_a_line(client):
    history = merged(client.call("Probe", dataset="steps.idx", field="f", points=[xyz(7, 8, 9)]))
    assert [entry.data for entry in history.steps] == [array[9, 8, 7].tobytes() for array in STEPS]
    line = {"start": xyz(-5, 2, 3), "end": xyz(99, 2, 3)}
    along = merged(client.call("Probe", dataset="steps.idx", field="f", steps=[2, 0], line=line))
    assert [point.x for point in along.points] == list(range(40))
    assert [entry.data for entry in along.steps] == [STEPS[step][3, 2].tobytes() for step in (2, 0)]
    assert along.steps[0].states == bytes([pb.SAMPLE_STATE_COMPLETE] * 40)


def test_a_histogram_counts_as_numpy_does(client):
    histogram = client.call("GetHistogram", dataset="noise.idx", field="f", bins=50, most_samples=0)
    assert list(histogram.counts) == list(np.histogram(NOISE[np.isfinite(NOISE)], list(histogram.edges))[0])
    assert (histogram.below, histogram.above, histogram.nans) == (1, 1, 1)


def test_a_large_find_comes_in_parts(client):
    parts = list(
        client.call("Find", dataset="noise.idx", field="f", kind="FIND_KIND_ABOVE", threshold=0.5, limit=10**6)
    )
    assert sum(part.ByteSize() for part in parts) > 4 << 20
    assert [match.real for match in merged(parts).matches] == NOISE[NOISE > 0.5].tolist()


def test_many_steps_come_in_parts(client, root):
    header = "(version)\n6\n(box)\n0 3 0 3 0 3\n(fields)\nf float32\n(bits)\nV012012\n(bitsperblock)\n6\n"
    (root / "long.idx").write_text(
        header + "(blocksperfile)\n1\n(time)\n0 799999 t%06d/\n(filename_template)\n./long/%04x.bin\n"
    )
    parts = list(client.call("Describe", dataset="long.idx"))
    assert sum(part.ByteSize() for part in parts) > 4 << 20
    assert [step.number for step in merged(parts).steps] == list(range(800000))


def test_a_field_whose_name_is_latin_1_is_served_under_the_name_that_describes_it(client, root):
    fields = "temp\xe9rature uint8 default_value(3)\n+ a\xe9 float32\n+ a\xe8 float32"
    header = f"(version)\n6\n(box)\n0 3 0 3 0 3\n(fields)\n{fields}\n(bits)\nV012012\n(bitsperblock)\n6\n"
    header += "(blocksperfile)\n1\n(filename_template)\n./latin/%04x.bin\n"
    (root / "latin.idx").write_text(header, encoding="latin-1")
    (root / "latin").mkdir()
    name, twin, _ = (field.name for field in merged(client.call("Describe", dataset="latin.idx")).fields)
    expected = np.full((4, 4, 4), 3, np.uint8)
    assert_same(pasted(client.start_read("latin.idx", expected.shape, name), expected), expected)
    checked_bricks(client.start_view("latin.idx", volume(expected.shape, name)), expected)
    for method, more in (("DescribeStep", {}), ("Probe", {"points": [{}]}), ("Find", {"kind": "FIND_KIND_NAN"})):
        assert list(client.call(method, dataset="latin.idx", field=name, **more))
    assert client.call("GetHistogram", dataset="latin.idx", field=name, range={"max": 1}).missing == expected.size
    failure("UNIMPLEMENTED", "not UTF-8", lambda: client.start_read("latin.idx", expected.shape, twin))


@pytest.mark.parametrize("method", ["Read", "StreamViews"])
def test_a_request_that_does_not_parse_is_an_invalid_argument(client, method):
    call = client.channel.unary_stream(f"/idx.v1.Query/{method}")
    failure("INVALID_ARGUMENT", "cannot be read", lambda: call(b"\x0a\x01\xe9", PATIENCE, client.metadata))


def test_a_probe_of_more_bytes_than_a_message_holds_is_refused(client, root):
    convert(root / "widest.idx", [noise((2, 2, 2, 4096), "float64")], "--field", "f")
    failure(
        "INVALID_ARGUMENT", "1 GiB", lambda: client.call("Probe", dataset="widest.idx", field="f", points=[{}] * 70_000)
    )


def test_volumes_and_slices(client):
    whole = checked_bricks(client.start_view("noise.idx", volume(NOISE.shape)), NOISE)
    for shape in ({"axis_slice": {"axis": 2, "index": 3}}, {"plane": {"point": xyz(9, 9, 9), "normal": xyz(1, 1, 1)}}):
        assert len(checked_bricks(client.start_view("noise.idx", volume(NOISE.shape, **shape)), NOISE)) < len(whole)
    held = {"generation": whole[0].generation, "bricks": [brick.samples for brick in whole[:-1]]}
    _, only, _ = client.start_view("noise.idx", volume(NOISE.shape), held=held)
    assert only.brick == whole[-1]


def test_a_huge_brick_comes_in_fragments(client):
    _, *fragments, _ = client.start_view("wide.idx", volume(WIDE.shape))
    assert [response.fragment.last for response in fragments] == [False] * 4 + [True]
    whole = pb.ViewResponse.FromString(b"".join(response.fragment.data for response in fragments))
    assert whole.brick.data.raw == WIDE.tobytes()


def test_a_damaged_block_shows_in_its_bricks_and_samples(client, root):
    convert(root / "spoilt.idx", [NOISE], "--field", "f")
    damage_first_block(max(step_folder(root / "spoilt.idx", 0).rglob("*.bin")))
    _, *responses, done = client.start_view("spoilt.idx", volume(NOISE.shape))
    assert done.HasField("done")
    assert pb.SAMPLE_STATE_DAMAGED in {response.brick.state for response in responses}
    for brick in (response.brick for response in responses):
        expected = part_of(NOISE, brick.samples).ravel()
        states = np.frombuffer(brick.sample_states.raw or bytes([pb.SAMPLE_STATE_COMPLETE]) * expected.size, np.uint8)
        assert states.max() == brick.state
        sound = states == pb.SAMPLE_STATE_COMPLETE
        assert_same(np.frombuffer(brick.data.raw, np.float32)[sound], expected[sound])

    failure("DATA_LOSS", "spoilt", lambda: client.start_read("spoilt.idx", NOISE.shape))
    *chunks, last = client.start_read("spoilt.idx", NOISE.shape, damaged="ON_DAMAGE_FILL", with_states=True)
    marked = sum(response.chunk.states.raw.count(pb.SAMPLE_STATE_DAMAGED) for response in chunks)
    assert marked == last.report.damaged_samples > 0


def test_credit_holds_a_view_back_and_a_new_one_drops_it(client):
    """The pauses give a server that ignores credit the time to show it. A correct one passes at any speed."""
    send, responses = client.open_views()

    def update(view_id, credit):
        view = {"view_id": view_id, "dataset": "noise.idx", "view": volume(NOISE.shape)}
        send(pb.ViewRequest(update=view, credit=credit))

    update(1, 0)
    time.sleep(0.2)
    update(2, 1)
    plan = next(responses)
    assert (plan.view_id, plan.WhichOneof("content")) == (2, "plan")
    send(pb.ViewRequest(credit=plan.cost))
    brick = next(responses)
    assert brick.cost >= brick.ByteSize() > len(brick.brick.data.raw) > 0
    time.sleep(0.2)
    update(3, 0)
    send(None)
    rest = list(responses)
    assert {response.view_id for response in rest} == {3}
    checked_bricks(rest, NOISE)


CAMERA = volume(NOISE.shape)["camera"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"camera": CAMERA | {"position": xyz(math.nan, 0, 0)}}, "finite"),
        ({"camera": {}}, "view angle"),
        ({"width": 0}, "viewport"),
        ({"height": 2**31 - 1}, "viewport"),
        ({"crop": {"lo": xyz(9, 9, 9), "hi": xyz(1, 1, 1)}}, "reversed"),
        ({"plane": {}}, "normal"),
        ({"tolerance": math.nan}, "tolerance"),
        ({"byte_budget": 2**63}, "8 GiB"),
        ({"field": "f +"}, "f +"),
    ],
)
def test_a_senseless_view_is_an_invalid_argument(client, changes, cause):
    responses = client.start_view("noise.idx", volume(NOISE.shape, **changes))
    assert next(responses).error.code == pb.ERROR_CODE_INVALID_ARGUMENT
    failure("INVALID_ARGUMENT", cause, lambda: responses)


@pytest.mark.parametrize(
    ("method", "fields", "status"),
    [
        ("Read", {"samples": {"count": xyz(-4, 1, 1)}}, "INVALID_ARGUMENT"),
        ("Read", {"samples": {"count": xyz(2**62, 2**62, 2**62)}}, "INVALID_ARGUMENT"),
        ("Read", {"samples": {"count": xyz(2, 2, 2), "stride": xyz(2**63 - 1, 1, 1)}}, "INVALID_ARGUMENT"),
        ("Read", {"samples": {"count": xyz(2, 2, 2), "stride": {}}}, "INVALID_ARGUMENT"),
        ("Read", {"samples": {"count": xyz(2, 2, 2)}, "rate": math.nan}, "INVALID_ARGUMENT"),
        ("Read", {"samples": {"count": xyz(2, 2, 2)}, "generation": 1}, "ABORTED"),
        ("Read", {"samples": {"count": xyz(2, 2, 2)}, "step": 9}, "NOT_FOUND"),
        ("GetHistogram", {"box": {"lo": xyz(9, 9, 9), "hi": xyz(1, 1, 1)}}, "INVALID_ARGUMENT"),
        ("Probe", {}, "INVALID_ARGUMENT"),
        ("Probe", {"line": {"end": xyz(math.inf, 0, 0)}}, "INVALID_ARGUMENT"),
        ("Probe", {"line": {"start": xyz(-9, -9, -9), "end": xyz(-8, -8, -8)}}, "INVALID_ARGUMENT"),
        ("Find", {}, "INVALID_ARGUMENT"),
        ("Find", {"kind": "FIND_KIND_NAN", "limit": 2**62}, "INVALID_ARGUMENT"),
        ("DescribeStep", {"dataset": "absent.idx"}, "NOT_FOUND"),
        ("DescribeStep", {"dataset": "../noise.idx"}, "INVALID_ARGUMENT"),
        ("DescribeStep", {"field": "x" * (5 << 20)}, "RESOURCE_EXHAUSTED"),
    ],
)
def test_failures_have_fitting_statuses(client, method, fields, status):
    failure(status, "", lambda: client.call(method, **({"dataset": "noise.idx", "field": "f"} | fields)))


def test_a_watch_tells_of_committed_replaced_and_dropped_steps(client, root):
    live = root / "live.idx"
    convert(live, STEPS[:2])
    first = merged(client.call("Describe", dataset="live.idx")).steps[0]
    watch = client.call("Watch", dataset="live.idx", known=[first, {"number": 7}])

    def change():
        changes = next(watch)
        return [step.number for step in changes.committed], [step.number for step in changes.replaced], changes.dropped

    assert change() == ([1], [], [7])
    convert(live, STEPS[2:], "--step", 2)
    assert change() == ([2], [], [])
    convert(live, STEPS[2:], "--step", 0, "--overwrite")
    assert change() == ([], [0], [])
    live.with_suffix("").rename(root / "moved")
    live.unlink()
    with pytest.raises(grpc.RpcError) as caught:
        change()
    assert caught.value.code() == grpc.StatusCode.NOT_FOUND
