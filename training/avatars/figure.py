"""An avatar's upper body, and its random postures.

Coordinates are metres on skpose's axes: at rest, the avatar faces the camera.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from skpose._utils._typing import Array
from skpose.angles import to_rotation
from training.avatars.gltf import Gltf

# The parts that move, each with the part that carries it. All else is the trunk.
_PARTS = {
    "Hips": "Hips",
    "Neck": "Hips",
    "Head": "Neck",
    "LeftEye": "Head",
    "RightEye": "Head",
    "LeftArm": "Hips",
    "LeftForeArm": "LeftArm",
    "RightArm": "Hips",
    "RightForeArm": "RightArm",
}
_INDEX = {name: index for index, name in enumerate(_PARTS)}
_MESHES = ("H_DDS_HighRes", "h_L_eye", "h_R_eye", "h_TeethUp")
# Each expression is a sum of the file's shapes.
_EXPRESSIONS = [
    ("RsmileOpen", "LsmileOpen"),
    ("RsmileClose", "LsmileClose"),
    ("MouthOpen",),
    ("AE_AA",),
    ("ReyeClose", "LeyeClose"),
    ("RbrowUp", "LbrowUp"),
    ("Rsquint", "Lsquint"),
]
# glTF's y points up and its z at the camera.
_FROM_GLTF = np.diag([1.0, -1.0, -1.0, 1.0])


class Posture(NamedTuple):
    """A figure's vertices, and where its head is."""

    points: Array
    normals: Array
    head: Array  # 4 x 4: from the head at rest to the head as it is


class Figure:
    """One person in one outfit."""

    def __init__(self, path: Path) -> None:
        file = Gltf(path)
        nodes = {node["name"]: index for index, node in enumerate(file.tree["nodes"])}
        self.joints = {
            name: (_FROM_GLTF @ file.placement(nodes[name]))[:3, 3]
            for name in (*_PARTS, "LeftHand", "RightHand")
        }
        meshes = [_read_mesh(file, nodes[name]) for name in _MESHES if name in nodes]
        starts = np.cumsum([0, *(len(mesh[0]) for mesh in meshes)])
        *columns, triangles = zip(*meshes, strict=True)
        self.points, self.normals, self.uv, self.weights, self._expressions = (
            np.concatenate(column).astype(np.float32) for column in columns
        )
        joined = np.concatenate(
            [t + s for t, s in zip(triangles, starts, strict=False)]
        )
        is_leg = self.points[joined[:, 0], 1] > self.joints["Hips"][1]
        is_leg &= self.weights[joined[:, 0], _INDEX["Hips"]] > 0.5
        self.triangles = joined[~is_leg].astype(np.int32)
        self.is_head = self.weights[:, _INDEX["Head"]] > 0.5
        self.colors = file.colors()

    @property
    def eyes(self) -> Array:
        """Return the middle of the two eyeballs' centres."""
        return (self.joints["LeftEye"] + self.joints["RightEye"]) / 2

    def posture(self, rng: np.random.Generator, liveliness: float = 1.0) -> Posture:
        """Turn the head and eyes, move the arms and pull a face. 0 keeps the head."""
        neck = liveliness * rng.normal(0, (26, 21, 9)).clip(-55, 55)
        gaze = to_rotation(liveliness * rng.normal(0, (12, 7)))
        turns = {
            "Hips": np.eye(3),
            "Neck": to_rotation(0.4 * neck),
            "Head": to_rotation(neck),
            "LeftEye": to_rotation(neck) @ gaze,
            "RightEye": to_rotation(neck) @ gaze,
        }
        for side, outward in (("Left", 1), ("Right", -1)):
            is_raised = rng.uniform() < 0.15 * liveliness
            upper = (0.6, 0.3, -0.6) if is_raised else (0.25, 1, 0)
            lower = (-0.3, -1, -0.2) if is_raised else (-0.1, 0.7, -0.5)
            bones = [("Arm", "ForeArm", upper), ("ForeArm", "Hand", lower)]
            for start, end, aim in bones:
                direction = rng.normal(aim, 0.35 if is_raised else 0.12) * (
                    outward,
                    1,
                    1,
                )
                bone = self.joints[side + end] - self.joints[side + start]
                turns[side + start] = Rotation.align_vectors(direction, bone)[
                    0
                ].as_matrix()
        moves = np.tile(np.eye(4), (len(_PARTS), 1, 1))
        for index, (name, carrier) in enumerate(_PARTS.items()):
            joint, carried = self.joints[name], moves[_INDEX[carrier]]
            moves[index, :3, 3] = apply(carried, joint) - turns[name] @ joint
            moves[index, :3, :3] = turns[name]
        amounts = rng.uniform(0, 0.9, len(_EXPRESSIONS)).astype(np.float32)
        amounts *= rng.uniform(size=len(amounts)) < 0.22 * liveliness
        points = self.points + (
            self._expressions.reshape(-1, len(amounts)) @ amounts
        ).reshape(-1, 3)
        blends = self.weights @ moves[:, :3].reshape(-1, 12).astype(np.float32)
        blends = blends.reshape(-1, 3, 4)
        return Posture(
            np.einsum("nij,nj->ni", blends[..., :3], points) + blends[..., 3],
            np.einsum("nij,nj->ni", blends[..., :3], self.normals),
            moves[_INDEX["Head"]],
        )


def apply(matrix: Array, points: Array) -> Array:
    """Move points by a 4 x 4 matrix."""
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def _read_mesh(file: Gltf, index: int) -> tuple[Array, ...]:
    """Return points, normals, uv, parts' weights and expressions, then triangles."""
    node = file.tree["nodes"][index]
    mesh, skin = file.tree["meshes"][node["mesh"]], file.tree["skins"][node["skin"]]
    primitive = mesh["primitives"][0]
    read = {name: file.array(key) for name, key in primitive["attributes"].items()}
    binds = file.array(skin["inverseBindMatrices"]).reshape(-1, 4, 4).transpose(0, 2, 1)
    placed = _FROM_GLTF @ np.array([file.placement(j) for j in skin["joints"]]) @ binds
    joints, shares = read["JOINTS_0"], read["WEIGHTS_0"]
    blends = np.einsum("nk,nkij->nij", shares, placed[joints, :3])
    linear = blends[..., :3]
    parts = np.array([_part_of(file, joint) for joint in skin["joints"]])
    weights = np.einsum("nk,nkp->np", shares, np.eye(len(_PARTS))[parts[joints]])
    expressions = np.zeros((len(joints), 3, len(_EXPRESSIONS)))
    for target, name in enumerate(mesh.get("extras", {}).get("targetNames", ())):
        for column, shapes in enumerate(_EXPRESSIONS):
            if name.rpartition(".")[2].removesuffix("_h") in shapes:
                expressions[..., column] += file.array(
                    primitive["targets"][target]["POSITION"]
                )
    normals = np.einsum("nij,nj->ni", linear, read["NORMAL"])
    return (
        np.einsum("nij,nj->ni", linear, read["POSITION"]) + blends[..., 3],
        normals / np.linalg.norm(normals, axis=1, keepdims=True),
        read["TEXCOORD_0"],
        weights,
        linear @ expressions,
        file.array(primitive["indices"]).reshape(-1, 3).astype(int),
    )


def _part_of(file: Gltf, joint: int) -> int:
    name = file.tree["nodes"][joint]["name"]
    if name in _INDEX or joint not in file.parents:
        return _INDEX.get(name, 0)
    return _part_of(file, file.parents[joint])
