import ast
import importlib
import importlib.util
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import pytest
from numba.core.caching import UserProvidedCacheLocator

import topicset
from topicset.core.kernel_cache import _checksum_and_imports

PACKAGE = Path(topicset.__file__).parent
SOURCE = "from topicset.core.compiling import kernel\n\n@kernel\ndef double(x):\n    return x + x\n"


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def fresh_kernel(cache, write, monkeypatch):
    """Each call imports the kernel anew, as another process would."""
    path = write("doubling.py", SOURCE)

    def fresh_kernel():
        module = importlib.util.module_from_spec(importlib.util.spec_from_file_location("doubling", path))
        monkeypatch.setitem(sys.modules, "doubling", module)
        module.__spec__.loader.exec_module(module)
        return module.double

    return fresh_kernel


def was_compiled(kernel):
    assert kernel(21) == 42
    return bool(kernel.stats.cache_misses)


def with_a_bit_flipped(content, seed):
    flipped = bytearray(content)
    flipped[random.Random(seed).randrange(len(content))] ^= 1 << seed
    return bytes(flipped)


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_a_damaged_file_is_compiled_again_and_mended(fresh_kernel, cache, pattern):
    assert was_compiled(fresh_kernel())
    (file,) = cache.rglob(pattern)
    intact = file.read_bytes()
    flipped = [with_a_bit_flipped(intact, seed) for seed in range(4)]
    for damaged in [b"", intact[: len(intact) // 2], bytes(len(intact)), b"garbage", *flipped]:
        file.write_bytes(damaged)
        assert was_compiled(fresh_kernel())
        assert not was_compiled(fresh_kernel())


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_a_file_that_can_be_neither_read_nor_replaced_is_done_without(fresh_kernel, cache, pattern):
    assert was_compiled(fresh_kernel())
    (file,) = cache.rglob(pattern)
    file.unlink()
    file.mkdir()
    assert was_compiled(fresh_kernel())


def test_the_code_for_another_signature_is_never_used(fresh_kernel, cache):
    kernel = fresh_kernel()
    assert [kernel(1), kernel(0.25)] == [2, 0.5]
    for_integers, for_floats = sorted(cache.rglob("*.nbc"))
    shutil.copy(for_integers, for_floats)
    assert fresh_kernel()(0.25) == 0.5


def test_a_full_disk_does_not_stop_a_kernel(fresh_kernel, cache):
    resource = pytest.importorskip("resource")
    kernel = fresh_kernel()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        compiled = was_compiled(kernel)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert compiled
    assert not [path for path in cache.rglob("*") if path.is_file()]


def test_a_folder_that_cannot_be_written_to_is_read(fresh_kernel, cache, tmp_path, monkeypatch):
    assert was_compiled(fresh_kernel())
    (folder,) = cache.iterdir()
    prebuilt = {path: path.read_bytes() for path in folder.iterdir()}

    def refuse(locator):
        raise PermissionError

    monkeypatch.setattr(UserProvidedCacheLocator, "ensure_cache_path", refuse)
    assert not was_compiled(fresh_kernel())
    assert fresh_kernel()(0.25) == 0.5  # another signature goes to the next folder, and is found there
    later = fresh_kernel()
    assert later(0.25) == 0.5
    assert not was_compiled(later)
    assert {path: path.read_bytes() for path in folder.iterdir()} == prebuilt


def test_the_time_of_a_file_does_not_count(fresh_kernel, tmp_path):
    assert was_compiled(fresh_kernel())
    for path in tmp_path.rglob("*"):
        os.utime(path, (0, 0))
    assert not was_compiled(fresh_kernel())


@pytest.mark.parametrize("attribute", ["_get_host_cpu_name", "_tm_features"])
def test_the_code_for_another_processor_is_never_used(fresh_kernel, monkeypatch, attribute):
    kernel = fresh_kernel()
    assert was_compiled(kernel)
    with monkeypatch.context() as elsewhere:
        elsewhere.setattr(kernel.targetctx.codegen(), attribute, "+other" if "features" in attribute else str)
        assert was_compiled(fresh_kernel())
    assert not was_compiled(fresh_kernel())


def test_a_changed_constant_reaches_the_kernels_of_other_modules(tmp_path, write):
    shutil.copytree(PACKAGE / "core", tmp_path / "topicset" / "core", ignore=shutil.ignore_patterns("__pycache__"))
    write("topicset/__init__.py", "")
    write("topicset/derived.py", "from topicset.constants import BASE\nFACTOR = 10 * BASE\n")
    write("topicset/scaling.py", "from topicset.derived import FACTOR\n" + SOURCE.replace("x + x", "x * FACTOR"))
    command = [sys.executable, "-B", "-c", "from topicset.scaling import double; print(double(1))"]
    for base in (2, 3):
        write("topicset/constants.py", f"BASE = {base}\n")
        output = subprocess.check_output(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(tmp_path)})
        assert int(output) == 10 * base


def test_the_stamp_sees_every_import_that_python_does():
    for path in (PACKAGE / "tagging").rglob("[a-z]*.py"):
        module = ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)
        importlib.import_module(module)
        statements = ast.parse(path.read_bytes()).body
        imported = {node.module for node in statements if isinstance(node, ast.ImportFrom)}
        imported |= {alias.name for node in statements if isinstance(node, ast.Import) for alias in node.names}
        assert {name for name in imported if name.startswith("topicset")} <= set(_checksum_and_imports(module)[1])
