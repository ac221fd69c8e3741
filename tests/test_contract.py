"""The scikit-learn contract, for every estimator that the package exposes."""

import importlib
import inspect
import pkgutil

import pytest
from sklearn.base import BaseEstimator
from sklearn.utils import estimator_checks, get_tags

import skpose

PUBLIC_MODULES = [
    importlib.import_module(f"skpose.{module.name}")
    for module in pkgutil.iter_modules(skpose.__path__)
    if not module.name.startswith("_")
]
ESTIMATORS = [
    member
    for module in PUBLIC_MODULES
    for member in (getattr(module, name) for name in module.__all__)
    if isinstance(member, type)
    and issubclass(member, BaseEstimator)
    and not inspect.isabstract(member)
]
# The rows of scikit-learn's checks are such images.
pytestmark = pytest.mark.filterwarnings("ignore:X has rows of")
NEEDS_CASCADE = {"EllipsoidYawEstimator", "CropRefiner", "HOGFeatures"}


def each(classes):
    params = [
        pytest.param(
            cls,
            id=cls.__name__,
            marks=[pytest.mark.cascade] if cls.__name__ in NEEDS_CASCADE else [],
        )
        for cls in classes
    ]
    return pytest.mark.parametrize("cls", params)


def test_every_estimator_is_found_and_exported_at_the_top():
    top = [getattr(skpose, name) for name in skpose.__all__]
    assert set(ESTIMATORS) == {m for m in top if isinstance(m, type)} - {skpose.Camera}
    assert len(ESTIMATORS) >= 20


@each(ESTIMATORS)
@pytest.mark.filterwarnings("ignore:The least populated class")
def test_check_estimator(cls):
    results = estimator_checks.check_estimator(cls(), on_skip=None)
    passed = [result for result in results if result["status"] == "passed"]
    skipped = {result["check_name"] for result in results} - {
        result["check_name"] for result in passed
    }
    assert len(passed) >= 45
    # scikit-learn skips this one for any classifier without a decision_function.
    assert skipped <= {"check_classifiers_multilabel_output_format_decision_function"}


@pytest.mark.parametrize("name", sorted(set(skpose.__all__) - {"Camera"}))
def test_every_method_has_references(name):
    assert "References\n----------" in inspect.getdoc(getattr(skpose, name))


@each(ESTIMATORS)
def test_no_tag_switches_checks_off(cls):
    tags = get_tags(cls())
    assert tags.input_tags.two_d_array
    assert not (tags._skip_test)
    assert not (tags.no_validation)
    assert not (tags.non_deterministic)
    for task in (tags.classifier_tags, tags.regressor_tags):
        assert task is None or not task.poor_score


@each(ESTIMATORS)
@pytest.mark.parametrize(
    "check", ["check_param_validation", "check_dataframe_column_names_consistency"]
)
def test_checks_that_check_estimator_omits(cls, check):
    getattr(estimator_checks, check)(cls.__name__, cls())


@each([cls for cls in ESTIMATORS if hasattr(cls, "transform")])
@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize(
    "check",
    [
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_global_output_transform_pandas",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
    ],
)
def test_transformer_output(cls, check):
    getattr(estimator_checks, check)(cls.__name__, cls())


@each([c for c in ESTIMATORS if hasattr(c, "transform") and get_tags(c()).requires_fit])
def test_output_names_need_a_fit(cls):
    estimator_checks.check_get_feature_names_out_error(cls.__name__, cls())
