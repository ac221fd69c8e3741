from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.base import clone, is_classifier
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    GroupShuffleSplit,
    PredefinedSplit,
    cross_val_predict,
    cross_val_score,
)
from sklearn.neighbors import KNeighborsRegressor, NeighborhoodComponentsAnalysis
from sklearn.pipeline import Pipeline, make_pipeline

from skpose import (
    LDE,
    LoGFeatures,
    PixelFeatures,
    PoseRegressor,
    PosesAsClasses,
    make_contourlet_pipeline,
    make_lde_pipeline,
    make_pose_pipeline,
    papers,
)
from skpose.datasets import make_heads
from skpose.metrics import exact_rate, make_angle_scorer, mean_angle_error
from tests import reference

CLASSIFIERS = [
    make_lde_pipeline,
    make_contourlet_pipeline,
    papers.lde_pipeline,
    papers.contourlet_pipeline,
]
BY_NEIGHBORS = partial(make_contourlet_pipeline, classifier="knn")
FEW = make_heads(12, poses=[(-67.5, 0), (0, 15), (67.5, 0)], random_state=0)


@pytest.fixture(scope="module")
def heads():
    return make_heads(6, random_state=0)


def test_lde_beats_its_paper_on_unseen_people(pointing):
    splits = GroupShuffleSplit(3, test_size=5, random_state=0)
    truth, predicted = [], []
    for train, test in splits.split(pointing.images, groups=pointing.subjects):
        model = make_lde_pipeline().fit(pointing.images[train], pointing.angles[train])
        truth += list(pointing.angles[test])
        predicted += list(model.predict(pointing.images[test]))
    assert (mean_angle_error(truth, predicted) < [10.09, 11.64]).all()
    assert (exact_rate(truth, predicted) > 0.47).all()


def test_lde_beats_plain_pixels_by_a_quarter_on_loosely_aligned_crops(qmul):
    plain = make_pipeline(PixelFeatures(), KNeighborsRegressor(1))
    folds = PredefinedSplit(qmul.subjects % 5)
    ours, theirs = (
        mean_angle_error(
            qmul.angles, cross_val_predict(model, qmul.images, qmul.angles, cv=folds)
        )
        for model in (make_lde_pipeline(), plain)
    )
    assert (ours < 0.75 * theirs).all()


@pytest.mark.parametrize(
    ("name", "least"),
    [("pointing", 0.86), pytest.param("qmul", 0.63, marks=pytest.mark.qmul)],
)
def test_contourlets_classify_unseen_people(request, name, least):
    data = request.getfixturevalue(name)
    yaw, pitch = data.angles.T
    kept = (pitch == 0) & (yaw % 30 == 0)
    scores = cross_val_score(
        make_contourlet_pipeline(),
        data.images[kept],
        yaw[kept],
        groups=data.subjects[kept],
        cv=GroupShuffleSplit(10, train_size=5, random_state=0),
    )
    assert scores.mean() > least


def test_lde_in_a_parallel_grid_search(heads):
    search = GridSearchCV(
        make_lde_pipeline(),
        {"embed__n_components": [1, 30]},
        scoring=make_angle_scorer(),
        cv=GroupKFold(2),
        n_jobs=2,
    ).fit(heads.images, heads.angles, groups=heads.subjects)
    assert search.best_estimator_["embed"].n_components_ == 30
    assert search.best_score_ > -12


@pytest.mark.parametrize("make", [make_lde_pipeline, make_contourlet_pipeline])
def test_two_people_and_three_poses_are_enough(make):
    heads = make_heads(22, poses=[(-60, 0), (0, 0), (60, 0)], random_state=0)
    rows, yaw = heads.images.reshape(66, -1), heads.angles[:, 0]
    model = make(image_shape=(64, 64)).fit(rows[:6], yaw[:6])
    assert exact_rate(yaw[6:], model.predict(rows[6:])) > 0.8


@pytest.mark.parametrize("classifier", ["knn", "centroid"])
def test_the_contourlet_papers_settings_give_its_figures(pointing, classifier):
    kept = (pointing.angles[:, 1] == 0) & (pointing.angles[:, 0] % 30 == 0)
    X, y, people = pointing.images[kept], pointing.target[kept], pointing.subjects[kept]
    model = papers.contourlet_pipeline(classifier=classifier)
    splits = GroupShuffleSplit(20, train_size=5, random_state=0)
    rate = cross_val_score(model, X, y, groups=people, cv=splits).mean()
    assert rate == pytest.approx(0.72, abs=0.015)
    assert model.fit(X, y)["pca"].n_features_in_ == 2760
    assert model[:-1].transform(X).shape == (len(X), 3)


@pytest.mark.parametrize(
    "embed",
    [LinearDiscriminantAnalysis(), NeighborhoodComponentsAnalysis(10, max_iter=5)],
)
def test_an_embedding_that_needs_classes_fits_on_angles(heads, embed):
    X, y = heads.images, heads.angles + 0.5
    model = clone(make_lde_pipeline().set_params(embed=PosesAsClasses(embed))).fit(
        X[65:], y[65:]
    )
    assert (mean_angle_error(y[:65], model.predict(X[:65])) < 15).all()
    assert len(model[:-1].fit_transform(X, y)) == len(X)


def test_the_lde_papers_method_gives_about_its_table_5(pointing):
    test = pointing.subjects % 3 == 0
    model = papers.lde_pipeline().fit(pointing.images[~test], pointing.angles[~test])
    errors = mean_angle_error(
        pointing.angles[test], model.predict(pointing.images[test])
    )
    assert_allclose(errors, [10.09, 11.64], atol=1.5)


@pytest.mark.parametrize(
    ("features", "step"), [("raw", PixelFeatures), ("log", LoGFeatures)]
)
def test_the_lde_papers_method_is_its_equations(heads, features, step):
    X, y = heads.images, heads.target
    rows = step(normalize=False).fit_transform(X)
    rows = PCA(0.95).fit(rows[65:]).transform(rows).astype(float)
    _, axes = reference.solve(*reference.adaptive_lde_scatters(rows[65:], y[65:]))
    embedded = rows @ axes[:30].T
    expected = y[65:][cdist(embedded[:65], embedded[65:]).argmin(axis=1)]
    model = papers.lde_pipeline(features=features).fit(X[65:], y[65:])
    assert_array_equal(model.predict(X[:65]), expected)


def test_classic_lde_takes_its_place_in_a_search(heads):
    search = GridSearchCV(
        papers.lde_pipeline(embed=LDE(10, regularization=0)),
        {"embed__k1": [1, 3], "embed__k2": [20]},
        cv=GroupKFold(2),
    ).fit(heads.images, heads.angles, groups=heads.subjects)
    scores = search.cv_results_["mean_test_score"]
    assert 0.1 < scores.min() < scores.max() < 1


@pytest.mark.cascade
def test_the_ellipsoid_papers_method_finds_a_turn():
    heads = make_heads(
        1, poses=[(30, 0)], size=(120, 160), crop=False, color=True, random_state=0
    )
    sweep = papers.ellipsoid_estimator().sweep(heads.images)
    assert_array_equal(sweep.view_angles, np.arange(-90, 91))
    assert sweep.yaw[0] == pytest.approx(30, abs=12)


@pytest.mark.parametrize(
    "call",
    [
        lambda: papers.lde_pipeline(features="gradients"),
        lambda: papers.contourlet_pipeline(classifier="svm"),
        lambda: papers.ellipsoid_estimator(criterion="weighted"),
    ],
)
def test_what_is_not_in_the_paper_is_refused(call):
    with pytest.raises(ValueError, match="must be a str among"):
        call()


LABELS = {
    "text": FEW.angles[:, 0].astype(str),
    "categories": pd.Series(FEW.angles[:, 0].astype(str), dtype="category"),
    "class numbers": FEW.target,
    "fractions": FEW.angles[:, 0],
    "rows": FEW.angles,
    "table": pd.DataFrame(FEW.angles, columns=["yaw", "pitch"]),
}


@pytest.mark.parametrize("kind", LABELS)
@pytest.mark.parametrize("make", [*CLASSIFIERS, BY_NEIGHBORS])
def test_they_classify_labels_of_any_kind(make, kind):
    X, y = FEW.images, LABELS[kind]
    model = make().fit(X[:24], y[:24])
    assert is_classifier(model)
    predicted, truth = model.predict(X[24:]), np.asarray(y)[24:]
    assert (predicted.shape, predicted.dtype) == (truth.shape, truth.dtype)
    is_right = (predicted == truth).reshape(len(truth), -1).all(axis=1)
    assert model.score(X[24:], y[24:]) == is_right.mean() > 0.5


@pytest.mark.parametrize("make", CLASSIFIERS)
def test_a_pose_is_right_only_if_all_its_angles_are(make):
    X, y = FEW.images, LABELS["table"]
    model = make().fit(X, y)
    answers = pd.DataFrame(model.predict(X[:4]), columns=y.columns)
    answers.loc[0, "pitch"] += 15
    assert model.score(X[:4], answers[["pitch", "yaw"]]) == 0.75
    assert model.score(X[:4], answers, sample_weight=[3, 1, 1, 1]) == 0.5
    assert make_angle_scorer(angle="yaw")(model, X[:4], answers[["pitch", "yaw"]]) == 0
    with pytest.raises(ValueError, match="same kind of labels"):
        model.score(X[:4], FEW.target[:4])
    with pytest.raises(ValueError, match="Bin them"):
        model.fit(X, y + np.linspace(0, 1, len(y))[:, None])


@pytest.mark.parametrize("make", CLASSIFIERS)
def test_they_can_be_wrapped_for_faces(make):
    model = PoseRegressor(make()).fit(FEW.images[:24], FEW.angles[:24])
    expected = make().fit(FEW.images[:24], FEW.angles[:24]).predict(FEW.images[24:])
    assert_array_equal(model.predict(FEW.images[24:]), expected)


def test_neighbours_vote_for_whole_poses():
    y = [(0, 0)] * 2 + [(30, 15), (30, 30), (30, 45)]
    model = make_lde_pipeline().set_params(nearest__n_neighbors=5)["nearest"]
    assert model.fit(np.eye(5), y).predict([np.zeros(5)]).tolist() == [[0, 0]]


@pytest.mark.parametrize("make", [*CLASSIFIERS, make_pose_pipeline])
def test_a_factory_returns_pipeline_itself(make):
    assert type(make()) is Pipeline


def test_the_factories_arguments_are_the_steps_parameters(heads):
    assert make_lde_pipeline(n_components=10).get_params()["embed__n_components"] == 10
    X, y = heads.images, heads.angles[:, 0]
    changed = make_contourlet_pipeline(shrinkage=None).set_params(lda__shrinkage=0.5)
    embedded = [
        m[:-1].fit_transform(X, y) for m in (changed, make_contourlet_pipeline())
    ]
    assert_allclose(*embedded, atol=1e-3)
