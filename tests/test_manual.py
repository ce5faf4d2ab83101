"""Every `$ symbayes …` line in the manual runs, and prints what the manual shows."""

import doctest
import re
import shlex
from importlib import import_module
from pathlib import Path

import pytest
from click.testing import CliRunner

import symbayes as sb
from symbayes.cli.main import symbayes
from symbayes.cli.status import BAD_INPUT

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def pages_with(language):
    return pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, language)], ids=lambda p: p.name)


@pages_with("console")
@pytest.mark.usefixtures("scratch_checkout")
def test_commands_print_what_the_manual_shows(page, needs):
    session = "".join(blocks(page, "console")).replace("\\\n", "")
    for line, shown in re.findall(r"^\$ symbayes (.*)\n((?:(?!\$ ).*\n)*)", session, re.MULTILINE):
        if ".pdf" in line:
            needs("xelatex")
        result = CliRunner().invoke(symbayes, shlex.split(line, comments=True), catch_exceptions=False)
        if shown.strip():
            flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
            assert doctest.OutputChecker().check_output(shown, result.output, flags), f"{line}\n{result.output}"
        else:
            assert result.exit_code != BAD_INPUT, f"{line}\n{result.output}"


def test_whole_problem_files_in_the_manual_solve(tmp_path):
    files = [
        text for page in PAGES for text in blocks(page, "toml") if text.startswith("title") and "[classes." in text
    ]
    assert files
    for text in files:
        (tmp_path / "problem.toml").write_text(text, "utf-8")
        assert not sb.solve(sb.load(tmp_path / "problem.toml")).missing


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_each_stated_limit_is_the_one_in_force():
    rows = re.findall(r"\| ([\d,.]+) [^|]*\| `([\w.]+)\.(\w+)`", (ROOT / "docs/limits.md").read_text("utf-8"))
    assert len(rows) > 30
    for stated, module, name in rows:
        assert float(stated.replace(",", "")) == getattr(import_module(f"symbayes.{module}"), name), name
