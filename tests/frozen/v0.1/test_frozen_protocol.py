"""Recorded requests go to a real server byte for byte, and its answers are read by field number.

files/requests.json has each request in hex, and for the reader as text. files/schema.txt lists the whole protocol.
"""

import json
import subprocess

import grpc
import numpy as np
import pytest
from formulas import DATA, HERE, extremes, ramp, wind
from schema import schema_lines
from support.server import Server
from wire import Message

REQUESTS = json.loads((HERE / "files/requests.json").read_text())
CATALOGUE = json.loads((DATA / "history/catalogue.libidx").read_text().partition("\n")[2])
GENERATIONS = {number: int(generation, 16) for number, generation, _ in CATALOGUE["steps"]}


@pytest.fixture(scope="module")
def replay(tmp_path_factory):
    """Gives the responses, as bytes. On the wire, every kind of call is a stream in both directions."""
    with Server(DATA, tmp_path_factory.mktemp("server"), ranks=2) as server:
        file = json.loads(server.connection_file.read_text())
        with grpc.insecure_channel(file["address"], [("grpc.enable_http_proxy", 0)]) as channel:

            def call(name, token=file["token"]):
                request = REQUESTS[name]
                method = channel.stream_stream(f"/idx.v1.Query/{request['call']}")
                messages = map(bytes.fromhex, request["hex"])
                return method(messages, metadata=[("authorization", f"Bearer {token}")], timeout=120)

            yield call


@pytest.fixture
def merged(replay):
    return lambda name: Message(b"".join(replay(name)))


def unzstd(frame):
    return subprocess.run(["zstd", "-dc"], input=frame, capture_output=True, check=True).stdout


def exact_bytes(samples, itemsize):
    if samples.has(2):
        return np.frombuffer(unzstd(samples.bytes(2)), np.uint8).reshape(itemsize, -1).T.tobytes()
    return samples.bytes(1)


def part_of(array, lattice):
    (x, y, z), (dx, dy, dz), (nx, ny, nz) = lattice.index3(1), lattice.index3(2), lattice.index3(3)
    return array[z::dz, y::dy, x::dx][:nz, :ny, :nx]


def step_of(step):
    return step.integer(1), step.double(2), step.fixed(3)


def entry(number):
    return number, number / 4, GENERATIONS[number]


def field_of(field):
    return field.text(1), field.integer(2), field.integer(3), field.text(4)


def test_the_protocol_has_only_grown():
    frozen = (HERE / "files/schema.txt").read_text().splitlines()
    assert set(frozen) - set(schema_lines(HERE.parents[2] / "proto")) == set()


def test_ping_list_and_stats(replay, merged):
    assert len(list(replay("ping"))) == 1
    names = sorted(str(path.relative_to(DATA)) for path in DATA.rglob("*.idx"))
    assert [dataset.text(1) for dataset in merged("list").each(1)] == names
    stats = merged("stats")
    assert [rank.integer(1) for rank in stats.each(1)] == [0, 1]
    assert stats.double(2) > 0 and stats.integer(5) > 0


def test_describe(merged):
    description = merged("describe")
    assert (description[1].index3(1), description[1].index3(2)) == ([0, 0, 0], [11, 9, 5])
    assert sorted(description.text(2)) == sorted("V" + "0" * 4 + "1" * 4 + "2" * 3)
    geometry = description[3]
    assert (geometry.vector3(1), geometry.vector3(2), geometry.integer(6)) == ([1, 2, 3], [0.5, 0.25, 2], 1)
    assert [field_of(field) for field in description.each(4)] == [("heat", 9, 1, "K"), ("wind", 3, 2, "m/s")]
    assert [step_of(step) for step in description.each(5)] == [entry(0), entry(10), entry(40)]
    assert [description.integer(number) for number in (6, 7, 8)] == [8, 8, 1]
    stretched = merged("describe a stretched grid")[3]
    assert (stretched.doubles(3), stretched.integer(6)) == ([i * i / 4 for i in range(12)], 2)
    assert stretched.doubles(7) == [0, -1, 0, 10, 1, 0, 0, 20, 0, 0, 1, 30]


def test_describe_step(merged):
    summary = merged("describe a step")
    assert (step_of(summary[1]), summary.integer(2)) == (entry(10), 1)
    assert [(pair.text(1), pair.text(2)) for pair in summary.each(5)] == [("restart", "1")]
    (field,) = summary.each(4)
    assert field.text(1) == "heat" and field.doubles(6) == [1] * 12
    for totals in (field[2], field[3]):
        assert (totals[1].double(1), totals[1].double(2), totals.double(2)) == (5000, 6162, ramp(5000).sum(dtype=float))
    assert [(part[2].index3(2), part.integer(3)) for part in summary.each(7)] == [([11, 9, 5], 11)]


@pytest.mark.parametrize(
    ("name", "scalar_type", "expected"),
    [
        ("read", 3, wind(40)[1::2, 2::3, 3::4]),
        ("read with zstd", 9, ramp(5000)[..., None]),
        ("read an expression", 10, (2 * ramp(40).astype(float) + wind(40)[..., 1])[..., None]),
        ("read what was never written", 3, 0 * wind()),
        ("read from coarser samples", 9, ramp()[:1, :1, [0, 0, 2, 2], None]),
    ],
)
def test_read(name, scalar_type, expected, replay):
    *chunks, last = map(Message, replay(name))
    result = np.full_like(expected, -99)
    for chunk in (response[1] for response in chunks):
        (x0, y0, z0), (x1, y1, z1) = chunk[1].index3(1), chunk[1].index3(2)
        assert (chunk.integer(2), chunk.integer(3), chunk.fixed(6)) == (
            scalar_type,
            expected.shape[3],
            last[2].fixed(1),
        )
        part = result[z0:z1, y0:y1, x0:x1]
        part[...] = np.frombuffer(exact_bytes(chunk[4], part.itemsize), part.dtype).reshape(part.shape)
    np.testing.assert_array_equal(result, expected)
    made_up = {"read what was never written": [11 * 9 * 5, 0], "read from coarser samples": [0, 2]}.get(name, [0, 0])
    assert [last[2].integer(2), last[2].integer(3)] == made_up
    if "coarser" in name:
        assert list(chunks[0][1][5].bytes(1)) == [1, 2, 1, 2]


def test_probe(merged):
    answer = merged("probe points")
    assert field_of(answer[1]) == ("wind", 3, 2, "m/s")
    before, there = answer.each(3)
    assert (step_of(before[1]), list(before.bytes(4))) == (entry(10), [3, 3]) and before.text(5)
    assert (step_of(there[1]), list(there.bytes(4))) == (entry(40), [1, 1])
    assert there.bytes(3) == wind(40)[[2, 0], [4, 8], [3, 10]].tobytes()
    answer = merged("probe a line")
    assert [[point.integer(axis) for axis in (1, 2, 3)] for point in answer.each(2)] == [[x, 4, 2] for x in range(11)]
    assert [step.bytes(3) for step in answer.each(3)] == [ramp(n)[2, 4].tobytes() for n in (0, 5000, 40)]


def test_histogram(merged):
    histogram, values = merged("histogram"), wind(40)[1:4, :, 2:, 0]
    counts, edges = np.histogram(values, 4, (-2, 6))
    assert (histogram.fixed(1), histogram[2].index3(1), histogram[2].index3(3)) == (
        GENERATIONS[40],
        [2, 0, 1],
        [9, 9, 3],
    )
    assert (histogram.doubles(3), histogram.integers(4)) == (edges.tolist(), counts.tolist())
    assert (histogram.integer(5), histogram.integer(6)) == ((values < -2).sum(), (values > 6).sum())


def test_find(merged):
    found = [(match.integer(1), match.index3(2), match.double(3)) for match in merged("find maxima").each(1)]
    assert found == [(step, [10, 8, 4], 1162 + n) for step, n in [(10, 5000), (40, 40), (0, 0)]]
    answer = merged("find below")
    # A signed integer is in zigzag form, where -8 is 15.
    assert [(match.index3(2), match.integer(4)) for match in answer.each(1)] == [([0, 8, z], 15) for z in range(2)]
    assert answer.integer(2) == 1
    assert merged("find the largest uint64")[1].integer(5) == extremes("uint64").max()
    assert merged("find NaNs")[1].index3(2) == [0, 2, 0]


def test_watch(replay):
    responses = replay("watch")
    changes = Message(next(responses))
    responses.cancel()
    assert [[step_of(step) for step in changes.each(number)] for number in (1, 2)] == [[entry(40)], [entry(10)]]
    assert changes.integers(3) == [15]


@pytest.mark.parametrize("name", ["view a volume", "view a slice", "view a plane", "view with a held brick"])
def test_views(name, replay):
    first, *bricks, last = map(Message, replay(name))
    assert {response.integer(1) for response in (first, *bricks, last)} == {7}
    assert first.integer(2) > 0 and last.has(5)
    plan = first[3]
    assert (plan.fixed(1), field_of(plan[2])) == (GENERATIONS[10], ("heat", 9, 1, "K"))
    (root,) = (Message(unzstd(plan.bytes(5))) if plan.has(5) else plan).each(3)
    expected = ramp(5000)[:, 4:5] if name == "view a slice" else ramp(5000)
    np.testing.assert_array_equal(part_of(ramp(5000), root[1]), expected)
    assert root.integer(5) == 1 and not root.has(4)
    assert len(bricks) == (name != "view with a held brick")
    for brick in (response[4] for response in bricks):
        assert (brick.bytes(1), brick.fixed(2), brick.integer(3)) == (root.bytes(1), GENERATIONS[10], 1)
        assert exact_bytes(brick[5], 4) == expected.tobytes()


def test_a_view_within_a_tolerance(replay):
    (brick,) = (response[4] for response in map(Message, replay("view within a tolerance")) if response.has(4))
    assert brick.double(7) <= 2
    if brick[5].has(3):
        (component,) = brick[5][3].each(1)
        assert component.bytes(1).startswith(b"zfp") and 5000 <= component.double(2) <= 6162
    else:
        assert exact_bytes(brick[5], 4) == ramp(5000).tobytes()


@pytest.mark.parametrize(
    ("name", "status", "code"),
    [
        ("read outside the box", "INVALID_ARGUMENT", "2"),
        ("describe what is not there", "NOT_FOUND", "3"),
        ("view a step that is not there", "NOT_FOUND", "3"),
        ("read a dropped level", "FAILED_PRECONDITION", "8"),
        ("read an old generation", "ABORTED", "11"),
    ],
)
def test_failures(name, status, code, replay):
    with pytest.raises(grpc.RpcError) as caught:
        list(replay(name))
    assert (caught.value.code().name, dict(caught.value.trailing_metadata())["idx-error-code"]) == (status, code)


def test_another_token_is_refused(replay):
    with pytest.raises(grpc.RpcError) as caught:
        list(replay("ping", token="0" * 64))
    assert caught.value.code().name == "UNAUTHENTICATED"
