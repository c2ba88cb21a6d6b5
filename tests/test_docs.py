"""The manual's code and the examples run as written."""

import re
import runpy
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, names = page.read_text(encoding="utf-8"), {}
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", text):
        assert (page.parent / target).exists(), target
    for block in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(compile(block, page.name, "exec"), names)


def test_the_references_are_those_of_the_docstrings():
    for page, write in runpy.run_path(str(ROOT / "docs/reference.py"))["PAGES"].items():
        assert (ROOT / "docs" / page).read_text(encoding="utf-8") == write(), (
            "run docs/reference.py"
        )


def test_the_wheel_has_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = (file.parent.relative_to(ROOT) for file in ROOT.glob("daskembed/**/__init__.py"))
    assert {".".join(folder.parts) for folder in folders} <= set(listed)


def run_example(name, monkeypatch, folder, *arguments):
    monkeypatch.chdir(folder)
    monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
    runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")
    return list(folder.glob("*.png"))


def test_biobricks_example_reaches_the_papers_accuracy(data, tmp_path, monkeypatch, capsys):
    assert len(run_example("biobricks_paper.py", monkeypatch, tmp_path, data / "biobricks")) == 4
    isomap, eigenmaps = re.findall(r"(?m)^(?:isomap|eigenmaps) .* (\S+)$", capsys.readouterr().out)[
        :2
    ]
    assert float(isomap) >= 0.857 and float(eigenmaps) >= 0.844


def test_expression_example(tmp_path, monkeypatch):
    assert run_example("expression_paper.py", monkeypatch, tmp_path)
