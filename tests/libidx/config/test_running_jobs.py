"""A writer that is open: how it takes changes of its configuration file, and whom it tells about its steps."""

import json
import os
import signal

import numpy as np
import pytest
from support.programs import error_line, run, wait_until

import libidx

pytestmark = pytest.mark.filterwarnings("ignore::libidx.DataWarning")

VALUES = np.arange(32**3, dtype=np.float32).reshape(32, 32, 32) // 100


def open_writer(folder, **setup):
    fields = [libidx.Field("u", np.float32), libidx.Field("n", np.int32)]
    return libidx.Writer(folder / "run.idx", VALUES.shape, fields, **setup)


def commit(writer, number):
    with writer.begin_step(number) as step:
        step.put("u", VALUES)
        step.put("n", VALUES.astype(np.int32))
    return step.report


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def exists(pid):
    """True of a zombie, too."""
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


@pytest.fixture
def config(tmp_path):
    path = tmp_path / "idx.toml"
    path.write_text("sync = false\n")
    return path


def test_changes_take_effect_at_the_next_step_and_removed_keys_fall_back(tmp_path, config, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = {"partitions": 2, "bits_per_block": 9, "sync": False}
    with open_writer(tmp_path, config="idx.toml", options=options, overrides=["merge=on"]) as writer:
        monkeypatch.chdir("/")
        first = commit(writer, 0)
        config.write_text("merge = false\n[dataset.run]\ncodec = 'zip'\npartitions = 4\n")
        second = commit(writer, 1)
        assert writer.options["merge"] == "on"
        config.write_text("# Nothing.\n")
        third = commit(writer, 2)
    assert [report.partitions for report in (first, second, third)] == [2, 4, 2]
    assert second.stored_bytes < first.stored_bytes / 2 < third.stored_bytes
    assert not first.warnings + second.warnings + third.warnings
    for step in range(3):
        assert np.array_equal(libidx.open(tmp_path / "run.idx")["u"].at(step)[...], VALUES)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "No such file"),
        ("", "is empty"),
        ("codec = 'lz", "line 1: this is not valid TOML"),
        ("\n[dataset.other]\nsink = true", "line 3: there is no option 'sink'"),
        ("codec = 'zfp:tolerance=0.25'", "'n' is int32"),
        ("codec.u = 'zfp:tolerance=0.5'", "cannot change"),
        ("codec.w = 'zip'", "not declared"),
        ("memory_limit = 1000", "too small"),
        ("quota = 10", "does not hold"),
        ("drop_levels = 3\nkeep_box = [40, 0, 0, 50, 1, 1]", "holds no sample"),
        ("drop_levels = 3\nkeep_above = '1:0:w'", "not declared"),
        ("targets = ['absent/deeper']", "absent/deeper"),
    ],
)
def test_a_bad_file_costs_one_warning_and_no_step(tmp_path, config, text, cause):
    config.write_text("sync = false\ncodec.u = 'zfp:tolerance=0.25'")
    with open_writer(tmp_path, config=config) as writer:
        commit(writer, 0)
        config.unlink() if text is None else config.write_text(text)
        (warning,) = commit(writer, 1).warnings
        assert cause in warning and str(config) in warning
        assert not commit(writer, 2).warnings
        assert (writer.options["sync"], writer.options["codec.u"]) == ("off", "zfp:tolerance=0.25")
        config.write_text("sync = false\ncodec = 'lz4'")
        assert not commit(writer, 3).warnings
        assert writer.options["codec"] == "lz4" and "codec.u" not in writer.options
    assert np.array_equal(libidx.open(tmp_path / "run.idx")["n"].at(1)[...], VALUES)


def test_a_bad_file_before_the_first_step(tmp_path, config):
    with open_writer(tmp_path, config=config) as writer:
        config.write_text("memory_limit = 100")
        (warning,) = commit(writer, 0).warnings
    assert "too small" in warning


def test_a_warning_about_the_file_outlives_a_step_that_fails(tmp_path, config):
    with open_writer(tmp_path, config=config) as writer:
        config.write_text("codek = 'zip'\n")
        with pytest.raises(libidx.InvalidArgumentError), writer.begin_step(0) as step:
            step.put("u", VALUES[:7])
        (warning,) = commit(writer, 0).warnings
        assert "codek" in warning
        assert commit(writer, 1).warnings == []
        config.write_text("sink = false\n")
        with pytest.raises(libidx.InvalidArgumentError), writer.begin_step(2) as step:
            step.put("u", VALUES[:7])
        assert "sink" in writer.close()[-1].warnings[0]


def test_a_first_step_that_fails_does_not_fix_the_codec(tmp_path, config):
    masked = np.where(VALUES == 7, np.nan, VALUES)
    config.write_text("codec = 'zfp:rate=8'\n")
    with libidx.Writer(tmp_path / "run.idx", VALUES.shape, [libidx.Field("u")], config=config) as writer:
        with pytest.raises(libidx.InvalidArgumentError, match="zfp:tolerance"), writer.begin_step(0) as step:
            step.put("u", masked)
        config.write_text("codec = 'zfp:tolerance=0.5'\n")
        with writer.begin_step(0) as step:
            step.put("u", masked)
        assert step.report.warnings == []
    np.testing.assert_allclose(libidx.open(tmp_path / "run.idx")["u"].at(0)[:], masked, atol=0.5)


def test_the_layout_stays_while_the_rest_changes(tmp_path, config):
    with open_writer(tmp_path, config=config) as writer:
        commit(writer, 0)
        config.write_text("sync = false\nbits_per_block = 6\ncodec = 'lz4'")
        (warning,) = commit(writer, 1).warnings
        assert "bits_per_block cannot change" in warning
        assert (writer.options["bits_per_block"], writer.options["codec"]) == ("auto", "lz4")


def test_a_fault_reaches_every_rank_and_only_rank_0_reads(tmp_path, config):
    config.write_text("sync = false\ncodec = 'gzip'")
    command = ("idx-demo-sim", tmp_path / "run.idx", "--dims", "16,16,16", "--steps", 1)
    assert "line 2" in error_line(*command, ranks=2, env=os.environ | {"IDX_CONFIG": str(config)})
    config.write_text("sync = false\nlog = 'log'\ncodec = 'lz4'\naggregators = 1")
    on = [("env", f"IDX_CONFIG={file}", *command, "--set", "aggregators=2") for file in (config, "absent.toml")]
    run(*on[0], ":", "-n", 1, *on[1], ranks=1)
    record = json.loads((tmp_path / "log").read_text())
    assert (record["ranks"], record["patch"], record["fields"]) == (2, [16, 16, 8], 2)
    assert (record["options"]["codec"], record["options"]["aggregators"]) == ("lz4", "2")


def test_idx_plan_sees_the_file(config):
    config.write_text("bits_per_block = 10\n[dataset.run]\npartitions = 4")
    command = ("idx", "plan", "--dims", "64,64,64", "--ranks", "2,2,2", "--json")
    plan = json.loads(run(*command, env=os.environ | {"IDX_CONFIG": str(config)}).stdout)
    assert (plan["bits_per_block"], plan["partitions"]) == (10, 1)
    plan = json.loads(run(*command, "--config", config, "--dataset", "run", "--set", "bits_per_block=9").stdout)
    assert (plan["bits_per_block"], plan["partitions"]) == (9, 4)


@pytest.mark.parametrize("is_async", [False, True])
def test_the_log_has_a_line_for_each_step(tmp_path, is_async):
    options = {"log": tmp_path / "log", "sync": False, "async": is_async, "partitions": 2, "bits_per_block": 9}
    reports = []
    with open_writer(tmp_path, options=options, on_commit=lambda _, report: reports.append(report)) as writer:
        for number in (5, 7):
            commit(writer, number)
    records = list(map(json.loads, (tmp_path / "log").read_text().splitlines()))
    assert [record["step"] for record in records] == [5, 7]
    for record, report in zip(records, reports, strict=True):
        assert (record["grid"], record["patch"], record["sample_bytes"]) == ([32] * 3, [32] * 3, 2 * VALUES.nbytes)
        assert (record["partitions"], record["files"], record["memory_limit"]) == (2, report.files, 64 << 20)
        assert record["seconds"]["total"] == report.seconds["total"] > 0
        phases = ("plan", "restructure", "exchange", "encode", "write", "merge", "publish")
        working = sum(record["seconds"][phase] for phase in phases) if is_async else np.inf
        assert record["bytes_per_second"] == pytest.approx(2 * VALUES.nbytes / min(working, report.seconds["total"]))


def test_what_cannot_be_told_is_a_warning(tmp_path):
    options = {"log": tmp_path / "absent" / "log", "after_commit": f"touch {tmp_path}/made; true", "sync": False}
    with open_writer(tmp_path, options=options) as writer:
        log, program = commit(writer, 0).warnings
    assert "cannot append to the log" in log
    assert "for step 0 could not be started: No such file" in program
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(("body", "fault"), [("exit 3", "ended with status 3"), ("kill 0", "was ended by signal 15")])
def test_a_program_that_fails_is_a_later_warning_and_no_zombie(tmp_path, body, fault):
    program = script(tmp_path / "tell", f'echo $$ >"$1.new"; mv "$1.new" "$1.$2"; {body}')
    writer = open_writer(tmp_path, options={"after_commit": program, "sync": False})
    assert not commit(writer, 0).warnings
    wait_until((tmp_path / "run.idx.0").exists)
    wait_until(lambda: not exists(int((tmp_path / "run.idx.0").read_text())))
    reports = [commit(writer, 1)]
    wait_until((tmp_path / "run.idx.1").exists)
    warnings = [warning for report in reports + writer.close() for warning in report.warnings]
    assert warnings == [f"the program {program} for step {step} {fault}" for step in (0, 1)]


def test_a_program_that_hangs_holds_up_nothing(tmp_path):
    folder = tmp_path / "a $(b) 'c'"
    folder.mkdir()
    reader, own_end = os.pipe()
    os.set_inheritable(own_end, True)
    program = script(folder / "tell me", 'echo $$ >"$1.new"; mv "$1.new" "$1.$2"; exec sleep 300')
    with open_writer(folder, options={"after_commit": program, "sync": False}) as writer:
        commit(writer, 4)
        wait_until((folder / "run.idx.4").exists)
    pid = int((folder / "run.idx.4").read_text())
    try:
        # It holds neither the dataset's lock nor the pipe, which would then not end.
        open_writer(folder, existing="append").close()
        os.close(own_end)
        os.set_blocking(reader, False)
        assert os.read(reader, 1) == b""
        assert exists(pid)
    finally:
        os.kill(pid, signal.SIGKILL)
        os.close(reader)
    wait_until(lambda: not exists(pid))


def test_a_program_may_run_idx_from_inside_a_job(tmp_path, config):
    body = """cd "$(dirname "$1")" && idx verify "$1" && idx read "$1" --step "$2" --field u --out u.npy &&
        idx convert u.npy copy.idx --field u --step "$2" && touch done"""
    script(tmp_path / "tell", body)
    config.write_text("sync = false\nafter_commit = './tell'\nlog = 'log'")
    environment = os.environ | {"IDX_CONFIG": str(config)}
    run("idx-demo-sim", tmp_path / "run.idx", "--dims", "16,16,16", "--steps", 1, ranks=2, env=environment)
    wait_until((tmp_path / "done").exists)
    copy, original = (libidx.open(tmp_path / name)["u"].at(0)[...] for name in ("copy.idx", "run.idx"))
    assert np.array_equal(copy, original)
    assert len((tmp_path / "log").read_text().splitlines()) == 1
