"""Finding, opening and joining results folders."""

from collections.abc import Sequence
from pathlib import Path

from simstudy.analysis.summary import summarise
from simstudy.analysis.summary_files import finalise
from simstudy.api.results import Results
from simstudy.core.errors import InputError
from simstudy.store import merging
from simstudy.store.folder import Folder
from simstudy.store.locks import Writer


def load(study: str | Path, results: str | Path = "results") -> Results:
    """Open a study's results. This runs none of the code that its config names.

    Parameters
    ----------
    study : str or path
        A results folder, or its name under `results`. Or a config that ends in .yaml or .yml: its
        results are found by its `name`, and its figures and claims are taken as they are now.
    results : str or path
        The parent of the studies' folders.

    Returns
    -------
    Results

    Examples
    --------
    >>> import pathlib, simstudy
    >>> config = pathlib.Path("mine.yaml")
    >>> _ = config.write_text("{n: 40, p: 20}")
    >>> _ = simstudy.run(config, reps=20, jobs=1, quiet=True)
    >>> simstudy.load("mine").name
    'mine'
    >>> _ = config.write_text("{n: 40, p: 20, claims: [{says: So, measure: risk, above: 0}]}")
    >>> [found.verdict for found in simstudy.load("mine.yaml").check()]
    ['holds']
    """
    path = Path(study)
    is_folder = path.is_dir() or Path(results, study).is_dir()
    if path.suffix.lower() in (".yaml", ".yml") and not is_folder:
        from simstudy.api.edited_configs import results_of_config

        return results_of_config(path, Path(results))
    return Results(Folder.find(study, Path(results)))


def load_all(results: str | Path = "results") -> list[Results]:
    folders = Folder.all_under(Path(results))
    if not folders:
        raise InputError(f"{results} holds no results yet; `simstudy run` makes them")
    return [Results(folder) for folder in folders]


def merge(
    out: str | Path, studies: Sequence[str | Path], results: str | Path = "results"
) -> Results:
    """Join the folders that shards wrote.

    Parameters
    ----------
    out : str or path
        The folder to make, or to add to.
    studies : list of str or path
        The shards' folders, or their names under `results`. They are left as they are.
    results : str or path
        The parent folder in which names are looked up.

    Returns
    -------
    Results
        Those in `out`.

    Examples
    --------
    >>> import simstudy
    >>> config = {"name": "demo", "n": 40, "p": 20, "replications": 20}
    >>> for shard in (1, 2):
    ...     _ = simstudy.run(config, shard=(shard, 2), results=f"part{shard}", jobs=1, quiet=True)
    >>> simstudy.merge("joined", ["part1/demo", "part2/demo"]).complete
    True
    """
    target = Folder(Path(out))
    sources = [Folder.find(study, Path(results)) for study in studies]
    merging.joint_manifest(target, sources)  # Refuses bad input before the lock makes the folder.
    with Writer(target.path):
        manifest = merging.joint_manifest(target, sources)
        merging.merge_into(target, sources, manifest)
        finalise(target, manifest, summarise(target, manifest))
    return Results(target)
