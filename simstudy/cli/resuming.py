"""Telling the user how to go on from a run that was stopped, or has ended."""

import shlex
import shutil
import sys
from dataclasses import fields, replace
from pathlib import Path

from simstudy.api.options import RunOptions


def how_to_resume(
    command: list[str], options: RunOptions, configs: list[str], undeleted: list[str]
) -> str:
    """`undeleted` are the configs whose old rows `--fresh` or `--redo` had yet to delete."""
    if not (options.fresh or options.redo):
        return "Finished work is saved; the same command goes on from there."
    if undeleted and undeleted == configs:
        return "Nothing has been deleted yet, so the same command can be given again."
    lines = [_typed(["run", *undeleted], options)] if undeleted else []
    lines.append(_typed(command, replace(options, fresh=False, redo=())))
    return "\n  ".join(["Finished work is saved. To go on without deleting it:", *lines])


def check_command(options: RunOptions) -> str:
    """`make` does not put the program on the path, so this may have to say where it is."""
    beside_python = shutil.which("simstudy", path=Path(sys.executable).parent)
    program = "simstudy"
    if beside_python and not shutil.which("simstudy"):
        path = Path(beside_python)
        program = str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
    return _typed(["check"], RunOptions(results=options.results), program)


def _typed(command: list[str], options: RunOptions, program: str = "simstudy") -> str:
    words = [program, *command]
    for field in fields(options):
        value, flag = getattr(options, field.name), "--" + field.name.replace("_", "-")
        if value is True:
            words.append(flag)
        elif isinstance(value, list | tuple):
            words += [word for item in value for word in (flag, item)]
        elif str(value) != str(field.default):
            words += [flag, str(value)]
    return shlex.join(words)
