"""python -m libidx.tune: on logs made from a formula, where the answer is known, and on real writes."""

import itertools
import json
import math
import random
import subprocess
import sys
import threading
import time
import tomllib

import pytest
from libidx.tune import config_file, follow
from libidx.tune.__main__ import main
from libidx.tune.choices import combinations, spread_sample, usual_space
from libidx.tune.errors import TuneError
from libidx.tune.fit import fit
from libidx.tune.records import Log, parse_record, read_logs
from libidx.tune.search import rounds
from libidx.tune.suggest import suggest
from support.programs import command_line, run, stop

import libidx

SPACE = {
    "aggregators": ["1", "2", "4", "8", "16"],
    "blocks_per_file": ["512", "128", "32", "8"],
    "restructure": ["off", "default"],
    "placement": ["localized", "uniform"],
}


def formula(settings):
    """Least with 4 aggregators, 4 files and no restructuring."""
    writers, files = int(settings["aggregators"]), 512 // int(settings["blocks_per_file"])
    return (1 / writers + writers / 16 + 0.1 * abs(math.log2(files / 4))) * (1 + (settings["restructure"] != "off") / 2)


def log_line(settings, seconds, dataset="/data/run.idx"):
    record = {"version": 1, "time": time.time() + seconds, "dataset": dataset, "grid": [256] * 3, "ranks": 16}
    record |= {"patch": [128, 128, 64], "fields": 1, "sample_bytes": 4 * 256**3, "bits_per_block": 15}
    record |= {"blocks_per_file": int(settings["blocks_per_file"]), "seconds": {"total": seconds}}
    record |= {"bytes_per_second": record["sample_bytes"] / seconds}
    return json.dumps(record | {"options": {"codec": "none", "memory_limit": "64MiB"} | settings}) + "\n"


@pytest.fixture
def log(tmp_path):
    dice = random.Random(1)
    choices = spread_sample(combinations(SPACE), 50, seed=0)
    path = tmp_path / "log.jsonl"
    path.write_text("".join(log_line(one, formula(one) * dice.uniform(0.98, 1.02)) for one in choices * 3))
    return path


@pytest.fixture
def tune(capfd, monkeypatch):
    """Runs a command in this process, since loading scikit-learn takes seconds."""

    def call(*words, status=0):
        monkeypatch.setattr(sys, "argv", ["tune", *map(str, words)])
        try:
            result = main()
        except SystemExit as stopped:
            result = stopped.code
        out, err = capfd.readouterr()
        assert result == status, err
        return out, err

    return call


def test_trees_learn_what_a_line_cannot(log, tmp_path, capfd):
    errors = fit(read_logs([log]), tmp_path / "fit.png")
    assert errors["trees"] < 0.08 and errors["trees"] < errors["linear"] < errors["mean"]
    assert "150 commits in 50 configurations" in capfd.readouterr().out
    assert (tmp_path / "fit.png").read_bytes().startswith(b"\x89PNG")


def test_repeats_do_not_leak_into_the_cross_validation(tmp_path, tune):
    """Each configuration has its own random time, which only a leak could predict."""
    dice = random.Random(2)
    lines = [log_line(choice, dice.uniform(1, 3)) for choice in combinations(SPACE)]
    (tmp_path / "log").write_text("".join(lines * 5))
    out, err = tune("fit", tmp_path / "log")
    trees, _, mean = (float(line.split()[-1].rstrip("%")) for line in out.splitlines()[1:])
    assert trees > 0.9 * mean and "noise" in err


def test_suggest_finds_the_best_and_the_writer_takes_it(log, tmp_path, tune):
    out, err = tune("suggest", log)
    settings = tomllib.loads(out)
    assert (settings["aggregators"], settings["blocks_per_file"], settings["restructure"]) == (4, 128, "off")
    assert "codec" not in settings and not err
    config = tmp_path / "idx.toml"
    config.write_text("codec = 'lz4'\n")
    tune("suggest", log, "--out", config, "--dataset", "run.idx", "--set", "restructure=default")
    options = libidx.configured_options("run.idx", config=config)
    assert (options["codec"], options["aggregators"], options["restructure"]) == ("lz4", "4", "default")


def test_suggest_says_when_it_extrapolates(log, tune):
    out, err = tune("suggest", log, "--dims", "512,512,512", "--ranks", 2, "--set", "codec=zip")
    assert "extrapolating: ranks: 2, where the log has only 16" in err
    assert "samples in the grid" in err and "codec=zip" in err and "extrapolating" in out
    settings = tomllib.loads(out)
    assert settings["aggregators"] <= 2 and settings["blocks_per_file"] == 8 * 128


def configuration(choice):
    return parse_record(log_line(choice, 1)).configuration


def searched(runs, seed, fails=lambda choice: False):
    """The rounds of a search on the formula, and what it measured."""
    choices, seconds, found = combinations(SPACE), {}, []
    for some in rounds(choices, runs, seed, configuration(choices[0]), lambda: seconds):
        found.append(some)
        seconds.update({configuration(choice): formula(choice) for choice in some if not fails(choice)})
    return found, seconds


@pytest.mark.parametrize("seed", range(3))
def test_a_search_finds_the_best_in_a_fifth_of_the_runs(seed):
    """Two of the 80 are best, so 16 at random would have one about every third time."""
    _, seconds = searched(16, seed)
    assert len(seconds) == 16
    assert min(seconds.values()) == min(map(formula, combinations(SPACE)))


@pytest.mark.parametrize(("runs", "sizes"), [(0, []), (3, [3]), (7, [5, 1, 1]), (99, [80])])
def test_a_search_keeps_to_its_runs(runs, sizes):
    assert list(map(len, searched(runs, 0)[0])) == sizes


def test_a_search_turns_away_from_what_fails():
    found, _ = searched(12, 0, fails=lambda choice: choice["placement"] == "uniform")
    assert [choice["placement"] for (choice,) in found[1:]].count("uniform") <= 1


def test_a_measurement_counts_as_it_is():
    seconds = {configuration(choice): formula(choice) for choice in combinations(SPACE)}
    odd = max(seconds, key=seconds.get)
    seconds[odd] = 0.99 * min(seconds.values())
    found = suggest(seconds, odd, odd.job, {})
    assert found.configuration == odd and found.seconds == pytest.approx(seconds[odd])


@pytest.mark.parametrize("given", [{}, {"merge": "off"}, {"index": "local"}])
def test_partitions_are_chosen_only_where_they_are_merged(given):
    start = configuration(combinations(SPACE)[0] | {"merge": "on", "index": "hybrid"})
    assert ("partitions" in usual_space(start.changed(given))) == (not given)
    seconds = {start.changed({"partitions": str(n), "aggregators": str(n)}): 1 / n for n in (1, 2, 4)}
    assert ("partitions" in suggest(seconds, start, start.job, given).settings) == (not given)


def test_waiting_under_async_is_not_tuned():
    entry = json.loads(log_line(combinations(SPACE)[0], 2)) | {"time": 100, "seconds": {"total": 30}}
    record = parse_record(json.dumps(entry))
    assert (record.began, record.seconds) == (70, 2)


def test_a_log_may_be_torn_or_still_growing(tmp_path, capfd):
    line = log_line(combinations(SPACE)[0], 1)
    path = tmp_path / "log"
    path.write_text(line[:40] + line + "[1]\n\n" + line + line[:50])
    reader = Log(path)
    assert len(reader.new_records()) == 1
    assert "not records of commits: 2" in capfd.readouterr().err
    with path.open("a") as file:
        file.write(line[50:])
    assert len(reader.new_records()) == 1


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        ("fit absent", 1, "absent does not exist"),
        ("fit one", 1, "the log has 1"),
        ("suggest one", 1, "varies no option"),
        ("suggest one --dims 1,2", 2, "NX,NY,NZ"),
        ("sweep new --vary agregators=1,2", 2, "the nearest is 'aggregators'"),
        ("sweep new --vary partitions=2,3", 2, "cannot be '3'"),
        ("sweep new --launcher no-such-launcher", 1, "no-such-launcher: No such file"),
        ("sweep new -- true", 1, "logged no commit"),
        ("follow one absent.toml", 1, "absent.toml is not a file"),
        ("follow one idx.toml --vary codec=zip", 2, "not tuned in a running job"),
        ("follow one idx.toml --idle 0.1", 1, "too few commits"),
    ],
)
def test_mistakes_get_one_line(tmp_path, monkeypatch, tune, words, status, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "one").write_text(log_line(combinations(SPACE)[0], 1))
    (tmp_path / "idx.toml").touch()
    _, err = tune(*words.split(), status=status)
    assert cause in err and len(err.splitlines()) == 1


def test_without_scikit_learn(log):
    code = "import runpy, sys; sys.modules['sklearn'] = None; runpy.run_module('libidx.tune', run_name='__main__')"
    result = run(sys.executable, "-B", "-c", code, "suggest", log, status=1)
    assert result.stderr == "libidx.tune: this needs scikit-learn; install it, as with: pip install 'libidx[tune]'\n"


@pytest.mark.parametrize(
    ("dataset", "before", "after"),
    [
        (None, "", "aggregators = 2\n"),
        (None, "aggregators='auto' # why\nsync = false", "aggregators=2 # why\nsync = false\n"),
        (None, "a = 1\n\n# On b\n[dataset.b]\n", "a = 1\naggregators = 2\n\n# On b\n[dataset.b]\n"),
        ("a.b", "aggregators = 1\n", 'aggregators = 1\n\n[dataset."a.b"]\naggregators = 2\n'),
        (
            "run",
            "\ufeff[ dataset.'run.idx' ] # x\r\nkeep_box = [\r\n[0, 1]\r\n]\r\n[dataset.b]\r\naggregators = 1\r\n",
            "\ufeff[ dataset.'run.idx' ] # x\r\nkeep_box = [\r\n[0, 1]\r\n]\r\naggregators = 2\r\n"
            "[dataset.b]\r\naggregators = 1\r\n",
        ),
    ],
)
def test_an_update_keeps_all_else(tmp_path, dataset, before, after):
    real, link = tmp_path / "real.toml", tmp_path / "link.toml"
    real.write_bytes(before.encode())
    real.chmod(0o640)
    link.symlink_to(real)
    with real.open("rb") as open_before:
        config_file.update(link, {"aggregators": "2"}, dataset)
        assert open_before.read() == before.encode()
    assert real.read_bytes() == after.encode()
    assert link.is_symlink() and real.stat().st_mode & 0o777 == 0o640 and len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("text", ["codec = 'lz", "dataset = 3", "dataset.run = {sync = true}"])
def test_a_file_that_cannot_be_updated_stays(tmp_path, text):
    (tmp_path / "idx.toml").write_text(text)
    with pytest.raises(TuneError, match="cannot change"):
        config_file.update(tmp_path / "idx.toml", {"aggregators": "2"}, "run")
    assert (tmp_path / "idx.toml").read_text() == text


def test_sweep_runs_real_writes_under_a_launcher(tmp_path, tune, monkeypatch):
    monkeypatch.chdir(tmp_path)
    job = ("--dims", "64,64,66", "--fields", 2, "--steps", 2, "--set", "sync=off")
    tune("sweep", "log", *job, "--runs", 7, "--launcher", "mpiexec -n 2")
    records = read_logs([tmp_path / "log"])
    assert len(records) == 14 and len({record.configuration for record in records}) >= 6
    job = records[0].configuration.job
    assert (job.ranks, job.patch, job.step_bytes) == (2, (64, 64, 33), 64 * 64 * 66 * 8)
    assert [path.name for path in tmp_path.iterdir()] == ["log"]
    tune("fit", "log")
    assert not tune("suggest", "log")[1]


def test_sweep_runs_a_program_and_goes_on_after_a_failure(tmp_path, tune, monkeypatch):
    monkeypatch.chdir(tmp_path)
    program = "idx-demo-sim run.idx --dims 32,32,32 --steps 1 --overwrite"
    _, err = tune(*f"sweep log --set sync=off --vary memory_limit=10,8MB -- {program}".split())
    assert "memory_limit=10B ended with status 1" in err
    assert [one.configuration.settings["memory_limit"] for one in read_logs([tmp_path / "log"])] == ["64MiB", "8MB"]


def test_sweep_may_vary_a_key_that_the_log_resolves(tmp_path, tune, monkeypatch):
    monkeypatch.chdir(tmp_path)
    varied = "--vary blocks_per_file=auto,1,2,4 --vary threads=1,2"
    tune(*f"sweep log --dims 16,16,16 --steps 1 --set sync=off --runs 7 {varied}".split())
    assert len(read_logs([tmp_path / "log"])) == 7


def test_sweep_keeps_to_its_time(tmp_path, tune, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tune("sweep", "log", "--dims", "16,16,1", "--steps", 1, "--seconds", 1e-9, "--set", "sync=off")
    assert len(read_logs([tmp_path / "log"])) == 1


@pytest.mark.parametrize("pinned", [{}, {"restructure": "default"}, {"aggregators": "16", "restructure": "default"}])
def test_follow_settles_on_the_best_that_the_job_takes(tmp_path, tune, monkeypatch, pinned):
    monkeypatch.setattr(follow, "POLL_SECONDS", 0.005)
    log, config, done = tmp_path / "log", tmp_path / "idx.toml", threading.Event()
    config.write_text("aggregators = 16\nrestructure = 'default'\nblocks_per_file = 128\n")

    def job():
        while not done.wait(0.01):
            settings = libidx.configured_options("run.idx", config=config) | pinned
            with log.open("a") as file:
                file.write(log_line(settings, formula(settings)) + log_line(settings, 9, "other.idx"))

    thread = threading.Thread(target=job)
    thread.start()
    try:
        varied = ("--vary", "aggregators=1,2,4,8,16", "--vary", "restructure=off,default")
        out, err = tune("follow", log, config, "--dataset", "run", *varied, status=int(len(pinned) == 2))
    finally:
        done.set()
        thread.join()
    assert ("does not take" in err) == bool(pinned)
    assert out.startswith("settled") or "takes no change" in err
    assert tomllib.loads(config.read_text())["dataset"]["run"] == {
        "aggregators": int(pinned.get("aggregators", 4)),
        "restructure": pinned.get("restructure", "off"),
    }


def test_follow_tunes_a_real_job(tmp_path, tune):
    log, config = tmp_path / "log", tmp_path / "idx.toml"
    text = "# Mine.\nsync = false\nlog = 'log'  # For tuning.\n"
    config.write_text(text)
    words = ["idx-demo-sim", tmp_path / "run.idx", "--dims", "32,32,32", "--steps", 100_000, "--iterations", 1]
    with subprocess.Popen(command_line(*words, "--pause", 0.05, "--config", config, ranks=2)) as job:
        try:
            out, err = tune("follow", log, config, "--repeats", 1, "--idle", 60)
            chosen = dict(word.split("=") for word in out.removeprefix("settled on").split())
            reader = Log(log)
            reader.skip_to_end()
            later = []
            while len(later) < 3 and job.poll() is None:
                later += reader.new_records()
                time.sleep(0.05)
        finally:
            stop(job)
    assert "warning" not in err and config.read_text().startswith(text)
    assert later[-1].configuration.settings.items() >= chosen.items()
    changes = itertools.groupby(record.configuration for record in read_logs([log]))
    assert len(list(changes)) > follow.BLIND_TRIALS + follow.SETTLING_TRIALS
    run("idx", "verify", tmp_path / "run.idx")
