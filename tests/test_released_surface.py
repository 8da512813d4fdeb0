"""A program that uses what the docs name. It changes only with a step in CHANGELOG.md."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import mil
from lcbir import Collection, Hit, LcbirError, Search
from mil.datasets import BENCHMARKS, load_benchmark, read_bags
from mil.evaluation import METHODS, InTurn, accuracy_folds, auc_draws, compare
from tests.helpers import DISC, lcbir, paint_folder, planted_bags, write_bags

LEARNERS = {
    "ILSMIL": "gamma_a gamma_i n_neighbors graph_gamma gamma_l kernel kernel_gamma init "
    "temperature refine solver max_iter",
    "RWSVM": "n_neighbors sigma restart classifier affinity selection solver init",
    "MISVM": "classifier max_iter",
    "miSVM": "classifier max_iter",
    "SIL": "classifier",
    "PooledSVM": "pooling classifier C sharpness",
    "MILES": "C sharpness",
    "miGraph": "C sharpness",
    "AttentionMIL": "hidden alpha learning_rate epochs random_state",
    "EMDD": "n_starts sharpness steps random_state",
    "MISSL": "sharpness power spread",
}
JSON_KEYS = ["id", "path", "score", "is_match", "box", "boxes", "taken"]
FLAGS = {
    "serve": "--port --browser --no-browser --host --allow-folder",
    "index": "--features --device --workers --scheduler",
    "search": "--like --unlike --method --match --top --json --save",
    "export": "--format --marked --top --overwrite",
    "bench": "--protocol --method --full --repeats --curves --features --seed --data-folder "
    "--label-column --bag-column --positive --decimal --json "
    "--grid --tuning --no-tuning --marks --table --folds --tests --plot",
}


def test_the_python_api(tmp_path, home):
    folder, stages = paint_folder(tmp_path / "photos", 12), []
    collection = Collection.named("birds", "classic", create=True)
    report = collection.add(
        paths=[str(folder), tmp_path / "none.zip"],
        progress=lambda stage, done, total: stages.append(stage),
        device="cpu",
        workers=1,
        scheduler=None,
    )
    counts = report.added, report.duplicates, report.unsupported, report.ignored, report.missing
    assert (counts, [Path(name).name for name, _ in report.skipped]) == (
        (12, 0, 0, 0, 0),
        ["none.zip"],
    )
    assert "Indexing" in stages
    collection.prepare()
    again = Collection.open(directory=collection.directory, features=None, create=False)
    assert (len(again), again.features, again.directory) == (
        12,
        "classic",
        home / "collections/birds",
    )

    search = collection.search(name="kingfishers", create=True)
    search.mark(str(folder / "000-disc.png"), relevant=True, box=DISC)
    search.mark(folder / "003-disc.png", True, DISC)
    search.mark(image=folder / "001.png", relevant=False)
    for method in ("auto", "il-smil", "rw-svm", "whole-image"):
        assert len(search.rank(method=method, limit=None, match="appearance", folder=folder)) == 9
    hit, *_ = hits = search.rank("auto", 2)
    assert (isinstance(search, Search), isinstance(hit, Hit), len({*hits, *search.rank()})) == (
        True,
        True,
        9,
    )
    assert (len(hit.id), hit.path.parent, hit.score > 0.5, hit.is_match) == (64, folder, True, True)
    assert (hit.box, hit.mask().dtype, hit.mask().ndim) == (hit.boxes[0], bool, 2)
    search.mark(hit.id)
    search.unmark(image=hit.id)
    assert search.undo() is True
    for kind in ("csv", "json", "coco", "yolo", "crops", "copies"):
        for which in ("matches", "marked", "top"):
            out = tmp_path / f"{kind}-{which}"
            report = search.export(out=out, format=kind, which=which, top=2, overwrite=False)
            # The second best is no match, and so has no label; CHANGELOG.md has the step.
            held_back = 1 if (kind, which) == ("yolo", "top") else 0
            assert (len(report.skipped), out.exists()) == (held_back, True)
    search.rename(name="halcyons")
    assert (search.name, collection.searches()) == ("halcyons", ["halcyons"])
    search.delete()
    with pytest.raises(LcbirError) as mistake:
        collection.search("halcyons", create=False)
    assert isinstance(mistake.value, ValueError)


def test_the_commands(tmp_path):
    folder, collection = paint_folder(tmp_path / "photos", 9), tmp_path / "by path"
    flags = "--features classic --device cpu --workers 1".split()
    assert lcbir("index", collection, folder, *flags).returncode == 0
    marks = ["--like", folder / "000-disc.png", "--unlike", folder / "001.png", "--save", "s"]
    flags = "--method rw-svm --match appearance --top 2 --json".split()
    hits = json.loads(lcbir("search", collection, *marks, *flags).stdout)
    assert [list(hit) for hit in hits] == [JSON_KEYS] * 2
    for flags in (["--marked"], ["--top", 2]):
        lcbir(
            "export", collection, "s", tmp_path / "out", "--format", "json", "--overwrite", *flags
        )
        assert len(json.loads((tmp_path / "out").read_text())) == 2
    for command, flags in FLAGS.items():
        assert set(flags.split()) <= set(lcbir(command, "--help").stdout.split())


@pytest.mark.parametrize("name", LEARNERS)
def test_the_learners(name):
    (bags, y, _), learner = planted_bags(9, 9), getattr(mil, name)()
    assert set(LEARNERS[name].split()) <= set(learner.get_params())
    assert cross_val_score(make_pipeline(mil.BagScaler(), learner), bags, y, cv=3).mean() > 0.6
    model = pickle.loads(pickle.dumps(clone(learner).fit(bags, [*y[:-1], None])))
    assert model.predict(bags).shape == model.decision_function(bags).shape == (18,)
    assert list(map(len, model.instance_scores(bags))) == list(map(len, bags))


def test_the_scalers_and_readers(tmp_path, shared_data):
    path = write_bags(tmp_path / "bags.csv")
    bags, y = read_bags(path, label_column=0, bag_column=1, positive="1", decimal=".")
    scaled = mil.GraphScaler(n_components=3, n_neighbors=2, smoothing=1.0).fit_transform(bags)
    np.testing.assert_allclose(np.linalg.norm(scaled[0], axis=1), 1, atol=1e-5)
    assert np.isfinite(mil.ILSMIL(gamma_a=1.0, gamma_i=100.0).fit(bags, y).intercept_)
    assert len(BENCHMARKS) >= 12
    assert len(load_benchmark("musk1", folder=shared_data / "mil" / "benchmarks")[0]) == 92


def test_objects_dates_and_handing_on(tmp_path):
    folder = paint_folder(tmp_path / "photos", 12)
    (collection := Collection.named("may", "classic")).add(folder)
    (search := collection.search("discs")).mark(folder / "000-disc.png", boxes=[DISC])
    assert search.rank(since="2024-05-01", until="2024-05-31") == []
    hit, *_ = search.rank(added_since="2000-01-01", order="date")
    thing, *_ = hit.objects()
    search.mark(hit, boxes=[thing])
    assert (hit.taken, len(thing.box), thing.mask().ndim, thing.score > 0) == (None, 4, 2, True)
    assert collection.export_dataset(tmp_path / "set", "yolo", ["discs"], "marked", 0.2).photos == 2
    report = search.tag(which="marked", short_names=False, folder=folder)
    assert (report.tagged, report.unchanged, report.skipped, report.notes) == (2, 0, [], [])

    june = Collection.named("june", "classic")
    search.save(out=tmp_path / "discs.lcbir", overwrite=False)
    loaded = june.load_search(file=tmp_path / "discs.lcbir", name="loaded")
    assert loaded.marks() == search.copy_to(collection=june, name="copied").marks()
    (tmp_path / "names.txt").write_text("001.png")
    report = search.import_marks(file=tmp_path / "names.txt", relevant=False)
    assert (report.relevant, report.irrelevant, report.unmarked, report.skipped) == (0, 1, 0, [])


def test_comparing():
    bags, y, _ = planted_bags(10, 10)
    assert mil.BagPooler(pooling="mean").fit_transform(bags).shape == (20, 6)
    assert len(accuracy_folds(y=y, repeats=2, seed=1)) == 20
    assert len(auc_draws(y=y, marks=3, repeats=2, seed=1)) == 2
    options = {"repeats": 2, "seed": 1, "marks": 3, "scale": True, "folder": None, "n_jobs": None}
    grids, sets = {"MILES": InTurn({"C": [9]})}, {"planted": (bags, y)}
    found = compare(
        methods=[METHODS[0], "MILES"], sets=sets, protocol="auc", grids=grids, **options
    )
    assert " ".join(vars(found.folds[0])).startswith(
        "set method repeat fold score parameters train test y scores predicted seconds"
    )
    assert " ".join(vars(found.tests()[0])).startswith(
        "set method other difference low high p p_holm"
    )
    assert (found.seed, len(found.scores()), len(found.mean_ranks())) == (1, 2, 2)
    assert found.versions["numpy"] == np.__version__
    for text in (found.to_csv, found.to_markdown, found.to_latex, found.folds_to_csv):
        assert "MILES" in text()
    assert len(found.plot_differences(baseline="MILES").data) == 1
