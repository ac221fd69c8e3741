"""Every table of the three papers that the data allows, ours beside theirs.

Pointing'04 is downloaded if it is missing. AFLW2000, FacePix, FERET and QMUL are used
if they are in $SKPOSE_DATA or ~/skpose_data.
"""

from benchmarks.accuracy_contourlet import contourlet, feret
from benchmarks.accuracy_ellipsoid import (
    ellipsoid,
    ellipsoid_facepix,
    ellipsoid_harder,
    ellipsoid_paper,
)
from benchmarks.accuracy_lde import (
    lde,
    lde_calls,
    lde_controls,
    lde_facepix,
    regularization,
)
from benchmarks.accuracy_overview import overview
from benchmarks.accuracy_pose import (
    pose,
    pose_cover,
    pose_curve,
    pose_features,
    pose_intervals,
    pose_photos,
)
from benchmarks.report import run

if __name__ == "__main__":
    run(
        __doc__,
        [
            overview,
            pose,
            pose_photos,
            pose_cover,
            pose_intervals,
            pose_curve,
            pose_features,
            lde_calls,
            lde,
            lde_controls,
            lde_facepix,
            regularization,
            contourlet,
            feret,
            ellipsoid,
            ellipsoid_harder,
            ellipsoid_paper,
            ellipsoid_facepix,
        ],
    )
