"""How long a user waits for small things."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.harness import program, scratch, show, span, study_seconds, write_config

TINY = {"n": 50, "p": 20}


def interrupt_seconds(folder: Path) -> float:
    command = [sys.executable, "-m", "simstudy", "run", "bc-equicorrelated", "--reps", "100000"]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) as process:
        time.sleep(4)
        started = time.perf_counter()
        process.send_signal(signal.SIGINT)
    return time.perf_counter() - started


def main() -> None:
    with scratch() as folder:
        (folder / "deep.yaml").write_text("n: " + "[" * 200_000)
        refused = {
            "A mistake in a config": write_config(folder, TINY | {"design": "toeplits"}),
            "Too many scenarios": write_config(
                folder, TINY | {"let": {f"a{i}": [1, 2] for i in range(40)}}
            ),
            "Too deep a config": "deep.yaml",
        }
        rows = [["--help", span(min(program("--help", folder=folder).seconds for _ in range(3)))]]
        for name, config in refused.items():
            rows.append(
                [
                    name,
                    span(
                        min(
                            program("run", config, folder=folder, status=2).seconds
                            for _ in range(3)
                        )
                    ),
                ]
            )
        rows.append(
            [
                "A tiny study: n = 50, p = 20, 100 replications",
                span(study_seconds([TINY], 100, runs=3)),
            ]
        )
        cold = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")}
        first = program("run", write_config(folder, TINY), "--reps", 100, folder=folder, env=cold)
        rows.append(["The same on first use, compiling the kernels", span(first.seconds)])
        rows.append(["Answering Ctrl-C", span(interrupt_seconds(folder))])
    show("Waiting", ["What", "Time"], rows)
