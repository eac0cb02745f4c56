"""The manual's examples are run, and its links followed."""

import re
import shlex
import subprocess
import sys
from importlib import import_module

import pytest

from mrclassify.cli import COMMANDS
from tests.commands import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def pages_with(language):
    pages = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.mark.parametrize(
    ("name", "language"),
    [("README.md", "console"), ("commands.md", "console"), ("python.md", "python"), ("estimators.md", "python")],
)
def test_the_examples_are_found(name, language):
    """Or a change to how they are marked would leave the other tests with nothing to run."""
    assert any(blocks(page, language) for page in PAGES if page.name == name)


@pytest.fixture
def clone(cli, tmp_path):
    (tmp_path / "data").symlink_to(ROOT / "data")


@pages_with("console")
def test_commands_print_what_the_page_shows(clone, page):
    """A line of three dots stands for any lines."""
    examples = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks(page, "console")), re.MULTILINE)

    assert examples
    for command, shown in examples:
        printed = subprocess.check_output(["bash", "-c", command], text=True)

        pattern = "".join("(?s:.*)" if line == "..." else re.escape(f"{line}\n") for line in shown.splitlines())
        assert re.fullmatch(pattern, printed), f"{command} printed:\n{printed}"


@pages_with("python")
def test_python_examples_run(clone, page):
    done = subprocess.run([sys.executable, "-c", "\n".join(blocks(page, "python"))], capture_output=True, text=True)

    assert done.returncode == 0, done.stderr


def test_lines_that_need_a_cluster_or_other_files_parse():
    text = "".join(block for page in PAGES for block in blocks(page, "sh")).replace("\\\n", " ")
    lines = re.findall(r"^mrclassify ([^>|\n]*)", text, re.MULTILINE)

    assert lines
    for command, *arguments in (shlex.split(line, comments=True) for line in lines):
        module, name, _ = COMMANDS[command]
        assert getattr(import_module(f"mrclassify.jobs.{module}"), name)(arguments).options.args


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
