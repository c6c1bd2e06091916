"""The commands and code in the docs run, on the demo corpus. Blocks marked `text` are not run."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize("page", ["README.md", "docs/tagging.md", "docs/discovery.md"])
def test_examples_run(page, cli, demo_folder, tmp_path):
    for name in "tagged.csv", "inbox.csv":
        shutil.copy(demo_folder / name, tmp_path)
    blocks = re.findall(r"```(sh|python)\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)
    assert blocks
    for language, code in blocks:
        if language == "python":
            exec(code, {})
        else:
            for line in code.splitlines():
                cli(*shlex.split(line, comments=True)[1:])


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            linked = page.parent / target if target else page
            assert linked.exists(), f"{page.name} links to {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings], anchor
