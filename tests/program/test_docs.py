"""The manual's examples run and print what it shows, and it leaves nothing out."""

import os
import re
import shutil
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pytest
import typer.main

from simstudy.cli.main import app
from simstudy.config.claims import Claim
from simstudy.config.figures import FigureSpec
from simstudy.config.settings import STUDY_KEYS
from simstudy.config.specs import FAMILIES

ROOT = Path(__file__).parents[2]
PAGES = {
    path.name: path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}
# An example, and the output that is shown straight after it, if any
BLOCKS = re.compile(r"^```(sh|python|yaml)\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.S | re.M)
DECIMAL = re.compile(r"-?\d+\.\d+(?:e[-+]\d+)?")


def layout(text):
    """The words of the text, without its decimals, its spacing and the lengths of its rules."""
    return re.sub(r"-{2,}", "--", DECIMAL.sub("#", text)).split()


def agrees(shown, printed):
    """A decimal may be one off in its last digit, since processors round differently."""
    return layout(shown) == layout(printed) and all(
        abs(Decimal(ours) - Decimal(real)) <= Decimal(10) ** Decimal(ours).as_tuple().exponent
        for ours, real in zip(DECIMAL.findall(shown), DECIMAL.findall(printed), strict=True)
    )


@pytest.mark.parametrize(
    ("printed", "expected"),
    [
        ("lasso   0.52 (0.03) in 5", True),
        ("lasso 0.53 (0.03) in 5", False),
        ("lasso -0.51 (0.03) in 5", False),
        ("lasso 0.51 (0.03) in 6", False),
        ("ridge 0.51 (0.03) in 5", False),
        ("lasso 0.51 (0.03)", False),
    ],
)
def test_only_rounding_may_differ_from_the_output_shown(printed, expected):
    assert agrees("lasso 0.51 (0.03) in 5", printed) == expected


@pytest.mark.skipif(not shutil.which("bash"), reason="needs a shell")
@pytest.mark.parametrize("page", [name for name, text in PAGES.items() if BLOCKS.search(text)])
def test_examples_run(page):
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "COLUMNS": "100",
        "PYTHONUTF8": "1",
    }
    for language, code, shown in BLOCKS.findall(PAGES[page]):
        if named := re.match(r"# (\S+\.(py|yaml))\n", code):
            Path(named[1]).write_text(code, encoding="utf-8")
            continue
        command = {"sh": ["bash", "-ec"], "python": [sys.executable, "-c"]}[language]
        done = subprocess.run(
            [*command, code], env=environment, capture_output=True, encoding="utf-8", timeout=200
        )
        assert done.returncode == 0, f"{code}\n{done.stderr}"
        assert not shown or agrees(shown, done.stdout), f"{code}now prints\n{done.stdout}"


def missing(names, page):
    return [
        name
        for name in names
        if not re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", PAGES[page])
    ]


def test_every_command_and_option_is_documented():
    commands = typer.main.get_command(app).commands
    options = [
        name
        for command in commands.values()
        for option in command.params
        for name in option.opts
        if name.startswith("--")
    ]
    assert missing([*commands, *options], "commands.md") == []


def test_every_kind_option_and_key_is_documented():
    kinds = [kind for base in FAMILIES.values() for kind in base.kinds.values()]
    assert (
        missing(
            [name for kind in kinds for name in (kind.kind, *kind.model_fields)], "components.md"
        )
        == []
    )
    assert missing(STUDY_KEYS, "config.md") == []
    assert missing([*FigureSpec.model_fields, *Claim.model_fields], "figures-and-claims.md") == []


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    folder = ROOT if page == "README.md" else ROOT / "docs"
    for picture in re.findall(r'<img src="([^"]*)"', PAGES[page]):
        assert (folder / picture).exists()
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        assert (folder / target).exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", PAGES[Path(target).name or page], re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings
            ]
