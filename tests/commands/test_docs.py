"""The docs and the project's own files agree with the code."""

import re
import shlex
import tomllib

import pytest

from support.commands import EXAMPLES, ROOT
from wordstorm.cli.main import COMMANDS

PAGES = [ROOT / "README.md", ROOT / "ARCHITECTURE.md", *sorted(ROOT.glob("docs/*.md"))]


def test_every_command_is_documented():
    text = "".join(page.read_text() for page in PAGES)
    names = [command.__name__ for commands in COMMANDS.values() for command in commands]
    assert [name for name in names if f"wordstorm {name}" not in text] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_paths_exist(page):
    text = page.read_text()
    links = [page.parent / it for it in re.findall(r"\]\((?!http)([^)#]+)", text)]
    paths = [ROOT / it for it in re.findall(r"\b(?:src|tests|scripts|examples)/[\w./-]+", text)]
    assert [path for path in links + paths if not path.exists()] == []


@pytest.mark.slow
def test_the_examples_of_questions_run(pipeline, asking, monkeypatch):
    pipeline.settle({path.name: path.read_text() for path in (EXAMPLES / "hello").iterdir()})
    wordstorm, text = asking(pipeline), (ROOT / "docs/questions.md").read_text()
    runnable = "".join(re.findall(r"```sh\n(.*?)```", text, re.S))
    answers = [
        wordstorm(*shlex.split(it)).stdout for it in re.findall(r"^wordstorm (.*)", runnable, re.M)
    ]
    assert "hello\ta.txt-->3 b.txt-->2 c.txt-->2\n" in "".join(answers)
    monkeypatch.setenv("WORDSTORM_REDIS", pipeline.config.redis)
    names = {}
    exec(re.search(r"```python\n(.*?)```", text, re.S)[1].replace("demo", pipeline.name), names)
    assert names["frame"]["count"].sum() == 16


@pytest.mark.slow
def test_the_tutorial_shows_what_its_commands_print(wordstorm):
    shown = "".join(
        re.findall(r"```console\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.S)
    )
    wordstorm.cwd, printed = ROOT, ""
    for line in re.findall(r"^\$ (.*)", shown, re.M):
        command, _, sought = line.partition(" | grep ")
        lines = wordstorm(*shlex.split(command)[1:]).stdout.splitlines(keepends=True)
        printed += "".join([f"$ {line}\n", *(it for it in lines if sought in it)])
    assert printed == shown


def test_workers_install_the_versions_that_the_package_does():
    wanted = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    _, *listed = (ROOT / "virtualenvs/wordcount.txt").read_text().splitlines()
    assert listed == wanted[: len(listed)]
    assert wanted[len(listed)].startswith("fastapi")  # the first that only the commands need
