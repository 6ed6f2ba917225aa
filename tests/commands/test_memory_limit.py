"""The private Redis's memory limit, under the files with which Linux describes cgroups."""

import psutil
import pytest

from wordstorm.runtime.memory import redis_limit_bytes

V1, V2 = "cgroup cgroup rw,memory", "cgroup2 cgroup2 rw,nsdelegate"
UNIT = "/system.slice/wordstorm.service"
NO_V1_LIMIT = 9223372036854771712
CASES = {
    "a unit": (f"0::{UNIT}", "/", V2, {UNIT: 600, "/system.slice": "max"}),
    "a slice above it": (f"0::{UNIT}", "/", V2, {UNIT: 900, "/system.slice": 600}),
    "not its neighbour": (f"0::{UNIT}", "/", V2, {UNIT: 600, "/system.slice/other.service": 2}),
    "a container": ("0::/", "/", V2, {"/": 600}),
    "a unit in a container": (f"0::{UNIT}", "/", V2, {UNIT: "max", "/": 600}),
    "a unit, v1": (f"5:cpu:/\n4:memory:{UNIT}\n0::/", "/", V1, {UNIT: 600, "/": NO_V1_LIMIT}),
    "a slice, v1": (f"4:cpu,memory:{UNIT}", "/", V1, {UNIT: NO_V1_LIMIT, "/system.slice": 600}),
    "a container, v1": ("4:memory:/docker/a1", "/docker/a1", V1, {"/": 600}),
    "inside a container, v1": ("4:memory:/docker/a1/job", "/docker/a1", V1, {"/job": 600}),
    "odd names": ("0::/a\\x2db/c:d", "/a\\134x2db", V2, {"/c:d": 600}),
}


@pytest.fixture(autouse=True)
def no_chosen_limit(monkeypatch):
    monkeypatch.delenv("WORDSTORM_MAXMEMORY", raising=False)


@pytest.mark.parametrize(("cgroups", "top", "kind", "limits"), CASES.values(), ids=CASES)
def test_it_is_half_of_the_least_limit_on_the_process(tmp_path, cgroups, top, kind, limits):
    (tmp_path / "cgroup").write_text(f"{cgroups}\n")
    (tmp_path / "mountinfo").write_text(
        "22 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw\n"
        f"35 22 0:30 {top} {tmp_path}/the\\040mount rw,nosuid shared:9 - {kind}\n"
        f"36 22 0:30 /elsewhere {tmp_path}/another rw - {kind}\n"
    )
    for cgroup, limit in limits.items():
        (directory := tmp_path / f"the mount{cgroup}").mkdir(parents=True, exist_ok=True)
        name = "memory.max" if kind == V2 else "memory.limit_in_bytes"
        (directory / name).write_text(f"{limit}\n")
    assert redis_limit_bytes(tmp_path) == 300


def test_with_no_cgroups_it_is_half_of_the_machines_memory(tmp_path):
    assert redis_limit_bytes(tmp_path) == psutil.virtual_memory().total // 2
