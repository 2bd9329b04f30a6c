"""Extending, refusing, repairing and merging: nothing finished is lost, repeated or mixed."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import plain
import pytest
from numpy.testing import assert_allclose

import simstudy
from simstudy import InputError
from simstudy.kernels import NUMERICS_REVISION
from simstudy.store.locks import Writer

GRID = {"C": [0.5, 1, 2], "design": ["isotropic", "equicorrelated"], "diagnostics": ["c1"]}
STORED = Path(__file__).parents[1] / "stored"


def parts(results):
    return sorted(results.path.glob("*/part-*.parquet"))


def test_the_folder_has_the_documented_tables(study):
    results = study(**GRID)
    rows = pd.read_parquet(results.path / "replications")
    assert list(rows) == [
        *("scenario", "replication", "estimator", "selected", "risk", "l2_error", "true_positives"),
        *(
            "false_positives",
            "exact_support",
            "lam",
            "sigma_hat",
            "offset",
            "support",
            "coef",
            "error",
        ),
    ]
    assert (
        len(rows)
        == len(rows.drop_duplicates(["scenario", "replication", "estimator"]))
        == 6 * 6 * 5
    )
    assert rows.query("estimator == 'oracle'").groupby("scenario").risk.nunique().eq(6).all()
    scenarios, summary = (
        pd.read_csv(results.path / f"{name}.csv") for name in ("scenarios", "summary")
    )
    assert list(summary) == [
        *scenarios,
        "estimator",
        "measure",
        "estimate",
        "mcse",
        "replications",
        "failed",
    ]
    assert summary.query("measure == 'c1'").estimator.isna().all()
    assert json.loads((results.path / "study.json").read_text())["tables"]["replications"] == list(
        rows
    )


def test_more_replications_add_rows_and_change_no_bits(study):
    before = parts(study(**GRID))
    assert study(**GRID).outcome.computed == 0
    longer = study(**GRID, replications=10)
    assert longer.outcome.computed == 4 * 6 * 6
    assert set(before) < set(parts(longer))
    plain.assert_same_bits(longer.path, study(**GRID, replications=10, name="at once").path)


def test_more_estimators_and_grid_values_agree_with_one_run(study):
    study(C=[0.5, 2], estimators=["post_lasso"], design="equicorrelated")
    wider = {
        "C": [0.5, 1, 2],
        "estimators": ["post_fit_lasso", "post_lasso"],
        "design": "equicorrelated",
    }
    grown, direct = study(**wider), study(**wider, name="at once")
    assert grown.outcome.computed == 6 * (6 - 2)
    assert_allclose(grown.summary.estimate, direct.summary.estimate, rtol=1e-9, atol=1e-9)


def test_a_smaller_run_shows_less_and_deletes_nothing(study):
    whole = study(**GRID)
    before, summary = parts(whole), whole.summary
    smaller = study(C=1, estimators=["lasso"], replications=3)
    assert (len(smaller.replications), set(smaller.summary.replications)) == (3, {3})
    assert parts(smaller) == before
    again = study(**GRID)
    assert again.outcome.computed == 0
    pd.testing.assert_frame_equal(again.summary, summary)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 1}, "seed was 0 and is now 1"),
        (
            {"estimators": [{"kind": "post_t_lasso", "threshold": 2}]},
            "threshold was the default and is now 2",
        ),
        ({"estimators": [{"kind": "lasso", "penalty": {"c": 2}}]}, "--redo lasso"),
        ({"estimators": [{"kind": "scad", "label": "lasso"}]}, 'kind was "lasso"'),
        ({"diagnostics": ["c2"]}, "--redo diagnostics"),
    ],
)
def test_other_definitions_are_refused_and_nothing_changes(study, change, message):
    folder = study(diagnostics=["c1"]).path
    study(estimators=["oracle"])  # A run in between must not make the folder forget.
    before = {path: path.read_bytes() for path in folder.rglob("*.*") if path.is_file()}
    with pytest.raises(InputError, match=message):
        study(**{"diagnostics": ["c1"]} | change)
    assert all(path.read_bytes() == content for path, content in before.items())
    assert study({"fresh": True}, **change).complete


def test_changed_data_and_numerics_are_refused(study, monkeypatch):
    rng, design = np.random.default_rng(0), {"kind": "file", "path": "X.npy"}
    np.save("X.npy", rng.normal(size=(40, 30)))
    first = study(design=design).manifest.ids[0]
    with monkeypatch.context() as patch, pytest.raises(InputError, match="revision"):
        patch.setattr("simstudy.runner.manifests.NUMERICS_REVISION", 99)
        study(design=design)
    np.save("X.npy", rng.normal(size=(40, 30)))
    with pytest.raises(InputError, match="X.npy has changed"):
        study(design=design)
    with pytest.raises(InputError, match="X.npy has changed"):
        simstudy.load("study").data(first, 0)


def test_redo_and_fresh_delete_only_what_they_must(study):
    folder = study().path
    (folder / "notes.txt").write_text("mine")
    kept = plain.stored(folder).query("estimator != 'post_t_lasso'")
    estimators = ["lasso", {"kind": "post_t_lasso", "threshold": 0}]
    rows = study({"redo": ["post-t-lasso"]}, estimators=estimators).replications
    assert rows.groupby("replication").selected.nunique().eq(1).all()
    pd.testing.assert_frame_equal(
        plain.stored(folder).query("estimator != 'post_t_lasso'"), kept, check_exact=True
    )
    study({"fresh": True}, estimators=["lasso"])
    assert len(plain.stored(folder)) == 6
    assert (folder / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    "harm", [lambda b: b[: len(b) // 2], lambda b: b"", lambda b: b[:900] + b"?" * 300 + b[1200:]]
)
def test_a_damaged_part_is_reported_and_computed_again(study, capsys, harm):
    results = study(**GRID)
    victim = parts(results)[-1]
    victim.write_bytes(harm(victim.read_bytes()))
    assert [
        word in " ".join(simstudy.load("study").caveats()) for word in ("damaged", "partial")
    ] == [True, True]
    study(**GRID)
    assert victim.name in capsys.readouterr().err
    plain.assert_same_bits(results.path, study(**GRID, name="whole").path)


def test_a_lost_table_is_made_again_with_the_same_bits(study):
    shutil.rmtree(study(**GRID).path / "diagnostics")
    plain.assert_same_bits(study(**GRID).path, study(**GRID, name="whole").path)


def test_a_second_run_is_refused_but_shards_cooperate(study):
    with Writer(Path("results/study")), pytest.raises(InputError, match="in use by another run"):
        study()
    with Writer(Path("results/study"), "2/2"):
        for shard in (None, "2/2", "1/3"):
            with pytest.raises(InputError, match="in use by shard 2/2"):
                study({"shard": shard})
        assert set(study({"shard": "1/2"}).replications.replication) == {0, 2, 4}
    with pytest.raises(InputError, match="other shards' rows"):
        study({"shard": "2/2", "fresh": True})
    assert study({"shard": "2/2"}).complete


def test_merge_joins_shards_names_missing_ones_and_refuses_strangers(study):
    folders = [
        study({"shard": (i, 3), "results": f"shard{i}"}, **GRID, replications=50).path
        for i in (1, 2, 3)
    ]
    assert "Missing shards: 2/3." in simstudy.merge("joined", [folders[0], folders[2]]).caveats()[0]
    assert simstudy.merge("joined", [*folders, folders[0]]).caveats() == []
    plain.assert_same_bits("joined", study(**GRID, replications=50).path)
    for change, message in (({"seed": 3}, "seed"), ({"C": 7}, "scenarios differ")):
        with pytest.raises(InputError, match=f"disagree.*{message}"):
            simstudy.merge("other", [folders[0], study({"results": message}, **GRID | change).path])
    assert not Path("other").exists()


def test_until_stops_at_the_target_or_the_cap(study, capsys):
    results = study({"until": "risk=0.004"}, estimators=["oracle"], replications=10**5)
    risk = results.summary.query("measure == 'risk'")
    assert 0.003 < risk.mcse.item() <= 0.004
    assert risk.replications.item() == len(plain.stored(results.path))
    assert (
        study(
            {"until": {"risk": 0.004}}, estimators=["oracle"], replications=10**5
        ).outcome.computed
        == 0
    )
    assert (
        len(study({"until": "risk=1e-9"}, estimators=["oracle"], replications=1500).replications)
        == 1500
    )
    assert "Target not met" in capsys.readouterr().err


def test_a_dry_run_counts_and_stores_nothing(study):
    forecast = study({"dry_run": True}, **GRID, replications=200)
    assert (forecast.scenarios, forecast.rows, forecast.to_do) == (6, 7200, 7200)
    assert not Path("results").exists()
    written = sum(path.stat().st_size for path in parts(study(**GRID, replications=200)))
    assert written / 2 < forecast.disk < written * 2
    assert study({"dry_run": True}, **GRID, replications=300).to_do == 3600
    assert study({"dry_run": True, "redo": "lasso"}, **GRID, replications=200).to_do == 1200


def test_replay_and_export_give_the_stored_rows(study):
    results = simstudy.load(study(**GRID, penalty={"start": ["auto", 0.75]}).path)
    rows, last = results.replications, results.manifest.ids[-1]
    table = results.replay(last, 4)
    replayed = pd.DataFrame(table.rows, columns=table.header)
    assert_allclose(
        replayed.risk[:5].astype(float),
        rows.query("scenario == @last and replication == 4").risk,
        rtol=1e-9,
    )
    results.export("rows.parquet"), results.export("rows.csv")
    pd.testing.assert_frame_equal(pd.read_parquet("rows.parquet"), rows)
    exported = pd.read_csv("rows.csv")
    assert_allclose(exported[["C", "risk"]], rows[["C", "risk"]])
    assert json.loads(exported.coef.iloc[-1]) == rows.coef.iloc[-1].tolist()
    with pytest.raises(InputError, match="belongs to the results folder"):
        results.export(results.path / "summary.csv")


@pytest.mark.parametrize("name", ["format-1", "numerics-2"])
def test_stored_results_open_whole(name):
    """Never regenerate these folders: they stand for every user's stored results."""
    shutil.copytree(STORED / name, "results/kept")
    expected, results = pd.read_csv("results/kept/summary.csv"), simstudy.load("kept")
    assert results.complete
    assert_allclose(results.summary.estimate, expected.estimate, rtol=1e-9, atol=1e-12)
    # Unseen events and a bias near 0 were stored with too small an error.
    same = (expected.mcse > 0) & (expected.measure != "bias_corrected")
    assert_allclose(results.summary.mcse[same], expected.mcse[same], rtol=1e-9, atol=1e-12)
    assert [verdict.verdict for verdict in results.check()] == ["holds"]
    assert len(results.plot(formats="png")) == 2


def test_stored_results_of_these_numerics_can_be_replayed_and_extended():
    shutil.copytree(STORED / f"numerics-{NUMERICS_REVISION}", "results/kept")
    results = simstudy.load("kept")
    # The same ids and streams: a stored fit has its stored risk on the data that are drawn today.
    row = results.replications.iloc[-1]
    X, _, f, _ = results.data(row.scenario, row.replication)
    assert ((f - row.offset - X @ plain.dense(row, 12)) ** 2).mean() == pytest.approx(row.risk)
    options = {"reps": 9, "redo": ["lasso", "post_lasso"], "jobs": 1, "quiet": True}
    assert simstudy.run(results.manifest.config, **options).outcome.computed == 2 * (2 * 9 + 1)


def test_stored_results_of_other_numerics_are_not_mixed_with_new_ones():
    shutil.copytree(STORED / "format-1", "results/kept")
    results = simstudy.load("kept")
    with pytest.raises(InputError, match="another revision of the numerics"):
        results.replay(results.manifest.ids[0], 0)
    with pytest.raises(InputError, match="revision was 1 and is now"):
        simstudy.run(results.manifest.config, reps=9, jobs=1, quiet=True)


def test_a_newer_format_is_refused(study):
    path = study().path / "study.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 99}))
    for attempt in (lambda: simstudy.load("study"), study):
        with pytest.raises(InputError, match="format 99, written by a newer simstudy"):
            attempt()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (({}, "mcp"), ({"penalty": "simulated"}, "mcp")),
        (
            ({"penalty": {"c": 3}}, {"kind": "lasso", "penalty": {"c": 1.1}}),
            ({"penalty": {"c": 3}}, {"kind": "lasso", "penalty": {"alpha": 0.05}}),
        ),
    ],
)
def test_a_penalty_that_changes_in_a_later_case_is_refused(study, before, after):
    def run(settings, estimator):
        return study(cases=[{"label": "x"}, {"label": "y", **settings}], estimators=[estimator])

    run(*before)
    with pytest.raises(InputError, match="penalty was"):
        run(*after)


def test_where_the_lasso_is_not_unique_the_other_grid_values_do_not_matter(study):
    np.save("X.npy", np.random.default_rng(0).random((20, 9000)) < 0.1)
    settings = {
        "n": None,
        "p": None,
        "design": {"kind": "file", "path": "X.npy"},
        "estimators": ["lasso"],
    }
    settings["penalty"] = {"kind": "fixed", "value": 1}
    alone, among = study(**settings), study(**settings, C=[1, 2], name="among")
    assert_allclose(
        alone.replications.l2_error, among.replications.query("C == 1").l2_error, rtol=1e-9
    )


def test_diagnostics_have_the_same_bits_without_the_fits_beside_them(study):
    """As when a run is killed between writing the two tables."""
    settings = {"n": 200, "p": 90, "model": "nonparametric", "diagnostics": ["approximation_error"]}
    whole, resumed = study(name="whole", **settings), study(**settings)
    shutil.rmtree(resumed.path / "diagnostics")
    plain.assert_same_bits(study(**settings).path, whole.path)
