"""idx plan, against formulas and against real writes."""

import pytest
from support.arrays import convert, info, noise, step_folder, strict_json
from support.programs import error_line, run


def settings(text):
    return [f"--set={setting}" for setting in text.split()]


def plan(dims, ranks, *options):
    return strict_json(run("idx", "plan", "--dims", dims, "--ranks", ranks, *options, "--json").stdout)


def test_figures_of_a_regular_job():
    layout = settings("template=V210210210210210210210210 bits_per_block=15 blocks_per_file=4 partitions=8")
    planned = plan("256,256,256", "8,8,8", "--fields", "3", "--dtype", "float64", *layout)
    step_bytes = 256**3 * 3 * 8
    files = 256**3 // (4 << 15)
    assert (planned["ranks"], planned["partitions"], planned["files"]) == (512, 8, files)
    assert (planned["sample_bytes"], planned["merge_bytes"]) == (step_bytes, step_bytes * 8 // files)
    # Each partition has a first file, and then 1, 2, 4 and 8 on the finer levels.
    by_level = {level["level"]: level["files"] for level in planned["levels"]}
    assert by_level == {20: 8, 21: 8, 22: 16, 23: 32, 24: 64}
    assert planned["known_patches"] == {"mean": 3 * 512 / 8, "most": 3 * 512 // 8}
    assert planned["messages_sent"]["mean"] == pytest.approx(planned["messages_received"]["mean"])
    assert 0.9 * step_bytes / 512 < planned["bytes_sent"]["mean"] < planned["bytes_sent"]["most"] == step_bytes / 512


def test_one_aggregator_gets_all_other_ranks_samples():
    planned = plan("64,64,64", "2,2,2", *settings("aggregators=1"))
    share = 32**3 * 4
    assert (planned["aggregators"], planned["merge_bytes"]) == (1, 0)
    assert planned["bytes_sent"] == {"mean": share * 7 / 8, "most": share}
    assert planned["messages_received"]["most"] == 7 * planned["messages_sent"]["most"]


@pytest.mark.parametrize("limit", [8, 64])
def test_memory_follows_the_limit(limit):
    planned = plan("1024,1024,1024", "4,4,4", *settings(f"memory_limit={limit}MiB"))
    assert 0 < planned["memory_bytes"]["most"] <= limit << 20


def test_a_rank_does_no_more_in_a_larger_job_with_partitions_of_the_same_size():
    small = plan("256,256,256", "8,8,8", *settings("partitions=2 aggregators=8"))
    large = plan("512,512,512", "16,16,16", *settings("partitions=16 aggregators=64"))
    assert small["known_patches"]["most"] == large["known_patches"]["most"] == 256
    assert small["bytes_sent"]["most"] == large["bytes_sent"]["most"] == 32**3 * 4
    assert large["files"] == 8 * small["files"]
    assert large["merge_bytes"] * 16 == large["sample_bytes"]


@pytest.mark.parametrize(
    "options",
    [
        "",
        "bits_per_block=10 blocks_per_file=4",
        "partitions=32",
        "partitions=32 merge=off",
        "partitions=32 index=global",
        "partitions=4 index=global merge=off",
        "partitions=32 index=local",
    ],
)
def test_files_are_those_of_a_real_write(dataset, options):
    # idx convert cuts this grid along z.
    planned = plan("33,37,65", "1,1,3", "--steps", "2", *settings(options))
    convert(dataset, [noise((65, 37, 33))] * 2, *settings(options), ranks=3)
    written = info(dataset)
    for key in ("template", "bits_per_block", "blocks_per_file"):
        assert planned[key] == written[key]
    assert planned["run_files"] == 1 + sum(path.is_file() for path in dataset.with_suffix("").rglob("*"))
    blocks = list(step_folder(dataset, 0).glob("*.bin"))
    if not written["steps"][0]["merged"]:
        assert planned["partitions"] == len({path.name[:5] for path in blocks if path.name.startswith("p")})
    if planned["partitions"] == 1 or not written["steps"][0]["merged"]:
        assert planned["files"] == len(blocks) == sum(level["files"] for level in planned["levels"])


def test_the_text_has_the_same_figures():
    job = ["64,64,64", "2,2,2", "--steps", "10", *settings("partitions=2")]
    planned = plan(*job)
    text = " ".join(run("idx", "plan", "--dims", job[0], "--ranks", *job[1:]).stdout.split())
    assert f"ranks 8 template {planned['template']}" in text
    assert f"in {planned['files']} files of blocks" in text and f"{planned['run_files']} files for 10 steps" in text


@pytest.mark.parametrize(
    ("arguments", "status", "named"),
    [
        ("--dims 8,8,8", 2, "--ranks"),
        ("--dims 8,8 --ranks 1,1,1", 2, "--dims"),
        ("--dims 8,8,8 --ranks 1,1,x", 2, "--ranks"),
        ("--dims 8,8,8 --ranks 1,1,1 --fields 0", 2, "--fields"),
        ("--dims 8,8,8 --ranks 1,1,1 --steps 0", 2, "--steps"),
        ("--dims 8,8,8 --ranks 1,1,1 --dtype real", 2, "--dtype"),
        ("--dims 8,8,8 --ranks 1,1,1 --set partitions=3", 2, "power of two"),
        ("--dims 8,8,8 --ranks 0,1,1", 2, "positive"),
        ("--dims 8,8,8 --ranks 1024,1024,1024", 1, "at most"),
        ("--dims 8,8,8 --ranks 1,1,1 --set template=V012", 1, "template"),
        ("--dims 64,64,64 --ranks 2,2,2 --set memory_limit=100", 1, "memory_limit"),
    ],
)
def test_mistakes(arguments, status, named):
    assert named in error_line("idx", "plan", *arguments.split(), status=status)


def test_a_codec_for_a_named_field_does_not_stop_the_plan():
    assert plan("64,64,64", "2,2,2", "--set", "codec.u=zip") == plan("64,64,64", "2,2,2")
