"""The papers that `simstudy reproduce` runs, and the layout of their verdicts."""

from simstudy.config.bundled import papers_file
from simstudy.config.yaml_files import read_yaml
from simstudy.core.component import Options


class Paper(Options):
    title: str
    studies: dict[str, list[str]]  # By the heading over their columns of the grid
    across: str | None = None  # The setting whose values are the columns under each heading
    abbreviations: dict[str, str] = {}
    key: str = ""  # A line that explains the grid's terms


def papers() -> list[Paper]:
    path, found = papers_file(), []
    for node in read_yaml(path, str(path)).items():
        with node.blamed():
            found.append(Paper.build(node.as_json()))
    return found


def paper_studies() -> list[str]:
    return [name for paper in papers() for names in paper.studies.values() for name in names]
