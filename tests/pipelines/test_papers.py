import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import r2_score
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
    ContourletFeatures,
    PixelFeatures,
    PosesAsClasses,
    make_contourlet_pipeline,
    make_lde_pipeline,
    make_pose_pipeline,
)
from skpose.datasets import make_heads
from skpose.metrics import exact_rate, make_angle_scorer, mean_angle_error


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


@pytest.mark.parametrize(("name", "least"), [("pointing", 0.86), ("qmul", 0.63)])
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
    model = make_contourlet_pipeline(
        features=ContourletFeatures(),
        variance=0.95,
        n_components=3,
        shrinkage=None,
        classifier=classifier,
    )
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


@pytest.mark.parametrize("dtype", [int, float])
def test_the_score_is_r2_whatever_the_labels_dtype(heads, dtype):
    X, y = heads.images, heads.angles[:, 0].astype(dtype)
    model = make_lde_pipeline().fit(X[65:], y[65:])
    assert model.score(X[:65], y[:65]) == r2_score(y[:65], model.predict(X[:65])) < 1


@pytest.mark.parametrize(
    "make", [make_lde_pipeline, make_contourlet_pipeline, make_pose_pipeline]
)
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
