import builtins
import io
import os
import sys

import pytest

from topicset.core.threads import thread_count

VERSION_1 = {"/sys/fs/cgroup/cpu/cpu.cfs_quota_us": "250000\n", "/sys/fs/cgroup/cpu/cpu.cfs_period_us": "100000\n"}


@pytest.mark.skipif(sys.platform != "linux", reason="control groups are Linux's")
@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({"/sys/fs/cgroup/cpu.max": "400000 100000\n"}, 4),
        ({"/sys/fs/cgroup/cpu.max": "50000 100000\n"}, 1),
        ({"/sys/fs/cgroup/cpu.max": "max 100000\n"}, 64),
        (VERSION_1, 3),
    ],
)
def test_a_containers_quota_limits_the_threads(files, cores, monkeypatch):
    thread_count(None)
    with monkeypatch.context() as patch:
        patch.setattr(os, "cpu_count", lambda: 64)
        patch.setattr(os, "sched_getaffinity", lambda process: range(64))
        patch.setattr(os.path, "exists", files.__contains__)
        patch.setattr(builtins, "open", lambda path: io.StringIO(files[path]))
        counts = [thread_count(n_jobs) for n_jobs in (None, -1, -2, 100)]
    assert counts == [cores, cores, max(1, cores - 1), 100]
