"""Install simstudy as a user would, in each given form, and reproduce the papers with it."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def call(*command: object, folder: Path) -> str:
    words = list(map(str, command))
    return subprocess.run(words, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout


def check(form: str, folder: Path) -> None:
    target = f"git+{ROOT.as_uri()}"
    if form != "git":
        call(
            sys.executable,
            "-m",
            "build",
            f"--{form}",
            "--outdir",
            folder / "dist",
            ROOT,
            folder=folder,
        )
        (target,) = map(str, (folder / "dist").iterdir())
    call(sys.executable, "-m", "venv", "--without-pip", "env", folder=folder)
    programs = folder / "env" / ("Scripts" if os.name == "nt" else "bin")
    pip = sys.executable, "-m", "pip", "--python", folder / "env"
    call(
        *pip,
        "install",
        "--quiet",
        "--no-compile",
        "-c",
        ROOT / "requirements.lock",
        target,
        folder=folder,
    )
    call(programs / "simstudy", "reproduce", "--reps", 20, "--quiet", folder=folder)
    call(programs / "simstudy", "report", "yy-noise", folder=folder)
    call(programs / "simstudy", "init", "mine", folder=folder)
    assert len(list(folder.glob("figures/*.png"))) == 8
    assert list(folder.glob("env/**/simstudy/py.typed"))
    print(f"{form}: {call(programs / 'simstudy', '--version', folder=folder).strip()} works")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        with tempfile.TemporaryDirectory(prefix="installé ") as temporary:
            check(name, Path(temporary))
