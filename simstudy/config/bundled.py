"""The studies that come with simstudy."""

from pathlib import Path

from simstudy.core import names
from simstudy.core.errors import InputError

_PACKAGE = Path(__file__).parents[1]
# A wheel holds the configs inside the package; a checkout has them beside it.
_FOLDER = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"


def bundled_studies() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_FOLDER.glob("*.yaml"))}


def papers_file() -> Path:
    return _FOLDER / "reproduce" / "papers.yaml"


def starter_config() -> Path:
    return _FOLDER / "templates" / "starter.yaml"


def find_config(name: str | Path, folder: Path = Path(), other_than: Path | None = None) -> Path:
    """A file in `folder`, with or without its ending, or else a bundled study."""
    for path in (folder / name, folder / f"{name}.yaml", folder / f"{name}.yml"):
        if path.is_file() and path.resolve() != other_than:
            return path
    studies = bundled_studies()
    if found := names.match(name, studies):
        return studies[found]
    if (folder / name).is_file():
        return folder / name
    nearby = [str(path) for path in (folder / name).parent.glob("*.y*ml")]
    raise InputError(names.unknown("config file or bundled study", name, [*nearby, *studies]))
