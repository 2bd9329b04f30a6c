"""The config that repeats a study, and whatever keeps it from doing so."""

from collections.abc import Callable
from typing import Any, NamedTuple

from simstudy.analysis import stored_config
from simstudy.analysis.chosen_estimates import users_estimators
from simstudy.config.nodes import Node, from_python
from simstudy.config.presentation import KnownNames, read_claims, read_figures
from simstudy.config.statistics import find_statistic
from simstudy.config.yaml_files import as_yaml
from simstudy.core import limits, names
from simstudy.core.errors import InputError
from simstudy.store.manifest import Manifest
from simstudy.version import __version__

Entry = dict[str, Any]  # A figure or a claim


class Rerun(NamedTuple):
    config: str
    obstacles: list[str]  # Why the config does not repeat the study
    notes: list[str]  # What it needs, and how it differs from the one that was written


def rerun_of(manifest: Manifest, is_partial: bool) -> Rerun:
    config = stored_config.config_as_run(manifest)
    presentation, left_out = _valid_presentation(manifest)
    heading = {key: config[key] for key in ("name", "title", "seed") if config.get(key, "") != ""}
    text = as_yaml(heading | config | presentation)
    notes = [*_needs(manifest), *_differences(manifest, is_partial), *left_out]
    return Rerun(text, _obstacles(manifest, text), notes)


def _obstacles(manifest: Manifest, text: str) -> list[str]:
    found = []
    if objects := stored_config.unnamed_objects(manifest):
        found.append(
            f"It cannot hold {', '.join(objects)}. Run the original program or config again. Or, "
            "for an object that was passed from Python, of which this has only the name, define it "
            "with its settings in a file and write file.py:name in its place."
        )
    if len(text.encode()) > limits.CONFIG_BYTES:
        found.append(
            f"It is longer than the {limits.CONFIG_BYTES // 1000} kB that a config file may have. "
            "Read it in Python, and pass it to simstudy.run as a dict."
        )
    return found


def _needs(manifest: Manifest) -> list[str]:
    notes = []
    if files := stored_config.files_named(manifest):
        notes.append(
            "It needs these files as they were, with any that they import; this report does not "
            f"hold them: {', '.join(files)}. Their paths start at the config's folder."
        )
    unnamed = stored_config.unnamed_objects(manifest)
    if code := [one for one in stored_config.imported_references(manifest) if one not in unnamed]:
        notes.append(
            f"It imports {', '.join(code)}, which must be installed, or lie beside the config."
        )
        if manifest.objects is None:
            notes.append(
                "If that was passed from Python as an object with settings of its own, the config "
                "lacks them and does not repeat the study. These results do not record which."
            )
    return notes


def _differences(manifest: Manifest, is_partial: bool) -> list[str]:
    notes = []
    asked = manifest.config.get("replications", manifest.replications)
    if asked != manifest.replications:
        notes.append(
            f"It asks for the {manifest.replications:,} replications that this report rests on. "
            f"The original said {asked:,}, which --until or a merge changed."
        )
    if is_partial:
        notes.append("It runs the whole study, so its numbers will differ from these partial ones.")
    if manifest.config.get("timeout"):
        notes.append("Which fits reach the timeout depends on the machine.")
    if any(one["kind"] == "seconds" for one in manifest.definitions["measures"].values()):
        notes.append("Measured times differ from run to run.")
    made_with = manifest.versions.get("simstudy")
    if made_with != __version__ or manifest.format == 1:
        notes.append(
            f"The results come from simstudy {made_with}. A later version gives other numbers "
            "where its changelog says so."
        )
    return notes


def _valid_presentation(manifest: Manifest) -> tuple[dict[str, Any], list[str]]:
    """Figures and claims to replace the config's, and a note on each that had to go.

    `--set` may remove what they name. A run allows that, but a config file may not say it.
    """
    known = _known_names(manifest)
    changed: dict[str, Any] = {}
    notes, figures, claims = [], [], []

    def read_figure(node: Node) -> object:
        return read_figures(node, manifest.name, known)

    for figure in manifest.figures:
        fault = _fault(read_figure, figure)
        if not fault:
            figures.append(figure)
        elif (trimmed := _trimmed(figure, known)) and not _fault(read_figure, trimmed):
            figures.append(trimmed)
        else:
            name = figure.get("name") or manifest.name
            notes.append(f"It leaves out the figure {name}, which --set made invalid ({fault}).")
    for claim in manifest.claims:
        if fault := _fault(lambda node: read_claims(node, known), claim):
            says = claim["says"]
            notes.append(f"It leaves out the claim “{says}”, which --set made invalid ({fault}).")
        else:
            claims.append(claim)
    if figures != manifest.figures:
        changed["figures"] = figures
    if claims != manifest.claims:
        changed["claims"] = claims
    return changed, notes


def _known_names(manifest: Manifest) -> KnownNames:
    columns = list(dict.fromkeys(name for row in manifest.scenarios for name in row))
    known = stored_config.known_names(manifest, columns, list(manifest.definitions["measures"]))
    if users_estimators(manifest):
        known["some measures"] = known.pop("measure")
    return known


def _fault(read: Callable[[Node], object], entry: Entry) -> str:
    try:
        read(from_python([entry], ""))
    except InputError as error:
        return str(error).partition(";")[0].rstrip(".")
    return ""


def _trimmed(figure: Entry, known: KnownNames) -> Entry | None:
    """Without the names that its drawing skips too. None if that leaves nothing to draw."""
    trimmed = dict(figure)
    for option, what in (("estimators", "estimator"), ("show", "column")):
        if option in figure:
            trimmed[option] = [name for name in figure[option] if names.match(name, known[what])]
    if figure.get("measures") and "measure" in known:
        measures = known["measure"]
        trimmed["measures"] = [one for one in figure["measures"] if find_statistic(one, measures)]
        if not trimmed["measures"]:
            return None
    if figure.get("published"):
        trimmed["published"] = {
            case: {label: cells[label] for label in cells if names.match(label, known["estimator"])}
            for case, cells in figure["published"].items()
            if names.match(case, known["case"])
        }
    if figure.get("panels"):
        panels = [_trimmed(panel, known) for panel in figure["panels"]]
        trimmed["panels"] = [panel for panel in panels if panel is not None]
        if not trimmed["panels"]:
            return None
    return trimmed
