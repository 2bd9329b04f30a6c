"""How time and memory grow, and how well a dry run foresees them."""

import re

from benchmarks.harness import program, scratch, show, span, times, write_config


def main() -> None:
    with scratch() as folder:
        run = "run", "bc-equicorrelated", "--reps"
        program(*run, 2, "--results", "warm", folder=folder)
        forecast = program(*run, 10_000, "--dry-run", folder=folder).output
        small, large = (
            program(*run, reps, "--fresh", folder=folder, watch=True) for reps in (1000, 10_000)
        )
        disk = sum(file.stat().st_size for file in (folder / "results").rglob("*")) / 1e6
        again = program(*run, 10_000, folder=folder)
        wide = write_config(folder, {"n": 1000, "p": 20_000, "design": "toeplitz", "C": [0.5, 1]})
        program("run", wide, "--reps", 1, "--results", "warm", folder=folder)
        big = program("run", wide, "--reps", 8, folder=folder, watch=True)
    seconds, memory, space = (
        float(text.replace(",", "")) for text in re.findall(r"about ([\d,.]+)", forecast)
    )
    rows = [
        [
            "Time, 1,000 to 10,000 replications",
            f"{span(small.seconds)} to {span(large.seconds)} ({times(large.seconds / small.seconds)})",
        ],
        [
            "Peak memory of all processes",
            f"{small.megabytes:.0f} MB to {large.megabytes:.0f} MB ({times(large.megabytes / small.megabytes)})",
        ],
        ["Running the finished 10,000 again", span(again.seconds)],
        ["Dry run over actual: time", times(seconds / large.seconds)],
        ["Dry run over actual: memory per worker", times(memory / large.largest)],
        ["Dry run over actual: disk", times(space / disk)],
        [
            "n = 1,000, p = 20,000, 8 replications",
            f"{span(big.seconds)}, {big.largest:,.0f} MB per worker",
        ],
    ]
    show("Scaling, on bc-equicorrelated", ["What", "Measured"], rows)
