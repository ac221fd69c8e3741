"""HeadPoseEstimator beside YuNet + opentrack's network, on one core.

$SKPOSE_DATA must hold the folders that doc/model_card.rst lists.
"""

from benchmarks.networks import camera, finding, groups, poses, times
from benchmarks.peers import one_core
from benchmarks.report import run

SECTIONS = [
    *(poses.boxes, poses.photos, poses.landmarks, poses.pointing04, poses.limits),
    *(finding.crowds, finding.fruit, finding.turned, finding.clips),
    *(camera.avatars, camera.off_axis, camera.distance),
    groups.groups,
    times.speed,
]

with one_core():
    run(__doc__, SECTIONS)
