"""The container recipe of docs/serving.md, acted out with folders in place of an image."""

import importlib
import json
import os
import pkgutil
import re
import shlex
import shutil
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest
from numba.core.caching import CacheImpl

import topicset
from topicset.core.compiling import Kernel

ROOT = Path(__file__).parents[2]
(DOCKERFILE,) = re.findall(r"```dockerfile\n(.*?)```", (ROOT / "docs/serving.md").read_text("utf-8"), re.DOTALL)
TOPICSET = sys.executable, "-m", "topicset"
NOBODY = 65534

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the recipe is for Linux")


def instructions(name):
    return re.findall(rf"^{name} (.*)", DOCKERFILE, re.MULTILINE)


def environment(image):
    """The recipe's settings, with the package and the home folder both in `image`."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("NUMBA_", "XDG_"))}
    settings = dict(setting.split("=") for line in instructions("ENV") for setting in shlex.split(line))
    return inherited | settings | {"PYTHONPATH": f"{image}:{ROOT / 'tests'}", "HOME": str(image)}


def unprivileged(*command):
    """Root would write to any file, so it gives up that right, and the image belongs to another user."""
    return ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all", *command] if os.getuid() == 0 else command


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    """The package after `topicset compile`: moved, with new file times, and read-only."""
    build = tmp_path_factory.mktemp("build")
    shutil.copytree(Path(topicset.__file__).parent, build / "topicset", ignore=shutil.ignore_patterns("__pycache__"))
    assert instructions("RUN")[-1] == "topicset compile"
    subprocess.run([*TOPICSET, "compile"], env=environment(build), cwd=build, check=True)

    image = tmp_path_factory.mktemp("image")
    shutil.move(build / "topicset", image)
    paths = [image, *image.rglob("*")]
    for path in paths:
        os.utime(path, (0, 0))
        path.chmod(0o555 if path == image else path.stat().st_mode & 0o555)
        if os.getuid() == 0:
            os.chown(path, NOBODY, NOBODY)
    assert subprocess.run(unprivileged("touch", image / "topicset/core/__pycache__/probe")).returncode
    yield image
    for path in paths:
        path.chmod(0o755)


def test_the_recipe_copies_what_the_package_is_built_from():
    copied = {name for line in instructions("COPY") for name in line.split()[:-1]}
    assert copied - {"--chmod=644", "shop.topicset"} == {"pyproject.toml", "README.md", "LICENSE", "src"}
    assert all((ROOT / name).exists() for name in copied - {"--chmod=644", "shop.topicset"})


def test_every_kernel_is_compiled_or_is_part_of_one_that_is(image):
    modules = [importlib.import_module(found.name) for found in pkgutil.walk_packages(topicset.__path__, "topicset.")]
    kernels = {value for module in modules for value in vars(module).values() if isinstance(value, Kernel)}
    cached = {path.name.split(".")[1] for path in image.rglob("*.nbc")}
    pending = [kernel for kernel in kernels if kernel.py_func.__qualname__ in cached]
    reached = set()
    while pending:
        function = pending.pop().py_func
        reached.add(function)
        named = [function.__globals__.get(name) for name in function.__code__.co_names]
        named += [cell.cell_contents for cell in function.__closure__ or ()]
        pending += [value for value in named if hasattr(value, "py_func") and value.py_func not in reached]
    assert [kernel for kernel in kernels if kernel.py_func not in reached] == []


def test_no_command_compiles_in_the_image(image, tmp_path):
    command = unprivileged(sys.executable, Path(__file__).with_name("every_command.py"))
    done = subprocess.run(command, env=environment(image), cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-5000:]


def test_the_images_command_serves_at_once(image, model):
    (command,) = map(json.loads, instructions("CMD"))
    stand_ins = {"/shop.topicset": model, "0.0.0.0": "127.0.0.1"}
    arguments = [stand_ins.get(argument, argument) for argument in command[1:]]
    served = unprivileged(*TOPICSET, *arguments, "--port", "0")
    settings = environment(image) | {"TOPICSET_TOKEN": "0123456789abcdef"}
    with subprocess.Popen(served, env=settings, cwd=image, stderr=subprocess.PIPE, text=True) as server:
        try:
            first_line = server.stderr.readline()
            assert first_line.startswith("Serving")
            url = re.search(r"http://127\.0\.0\.1:\d+", first_line)[0]
            body = json.dumps({"texts": ["I was charged twice"]}).encode()
            request = urllib.request.Request(f"{url}/v1/tag", body, {"Authorization": "Bearer 0123456789abcdef"})
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60) as answer:
                assert json.load(answer)["results"][0]["topics"][0]["topic"] == "billing"
        finally:
            server.terminate()


def test_compiling_is_refused_with_nowhere_to_keep_the_kernels(cli, monkeypatch):
    monkeypatch.setattr(CacheImpl, "_locator_classes", [])
    assert "NUMBA_CACHE_DIR" in cli("compile", status=1).err
