import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it forks only on Linux")

KERNEL = """
from topicset.cli.first_run import side_by_side
from topicset.core.compiling import kernel

@kernel
def double(x):
    return x + x
"""


def run_with_an_empty_cache(script, folder):
    """All that the script prints."""
    (folder / "script.py").write_text(script)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")}
    command = [sys.executable, folder / "script.py"]
    return subprocess.check_output(command, env=environment, stderr=subprocess.STDOUT, text=True)


@pytest.mark.parametrize(("in_fork", "loaded"), [("double(0)", 1), ("1 / 0", 0)])
def test_what_the_fork_compiles_is_loaded_and_its_failure_is_silent(in_fork, loaded, tmp_path):
    lines = f"""
side_by_side(lambda: print("here"), lambda: {in_fork})
print(double(21), double.stats.cache_hits.total())
"""
    assert run_with_an_empty_cache(KERNEL + lines, tmp_path) == f"here\n42 {loaded}\n"


def test_the_two_halves_reach_every_kernel_of_tagging(model, tmp_path):
    script = f"""
from numba.core import event
from topicset.tagging.tagger import Tagger, halves_of_tagging

tagger = Tagger.load({str(model)!r})
for half in halves_of_tagging(tagger):
    half()
with event.install_recorder("numba:compile") as recorder:
    tags = tagger.tag(["Where is my parcel?", "I was charged twice"])
print(len(tags.topics), len(recorder.buffer))
"""
    assert run_with_an_empty_cache(script, tmp_path) == "2 0\n"
