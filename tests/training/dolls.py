"""Write a doll of two balls as the avatars' files are written."""

import json
import struct

import cv2
import meshoptimizer
import numpy as np

# Each joint's parent, and its place in metres with y up.
JOINTS = {
    "Hips": (None, (0, 1, 0)),
    "Neck": ("Hips", (0, 1.5, 0)),
    "Head": ("Neck", (0, 1.6, 0)),
}
for side, x in [("Left", 1), ("Right", -1)]:
    JOINTS[f"{side}Eye"] = "Head", (0.03 * x, 1.68, 0.07)
    JOINTS[f"{side}Arm"] = "Hips", (0.2 * x, 1.4, 0)
    JOINTS[f"{side}ForeArm"] = f"{side}Arm", (0.45 * x, 1.4, 0)
    JOINTS[f"{side}Hand"] = f"{side}ForeArm", (0.7 * x, 1.4, 0)
HEAD_CENTER, HEAD_RADIUS = np.array([0, 1.66, 0]), 0.1


def write_doll(path):
    v, u = np.mgrid[0:1:16j, 0:1:16j].reshape(2, -1)
    around, ring = 2 * np.pi * u, np.sin(np.pi * v)
    ball = np.c_[ring * np.sin(around), np.cos(np.pi * v), ring * np.cos(around)]
    corners = np.arange(512).reshape(2, 16, 16)[:, :-1, :-1].reshape(-1, 1)
    arrays = {
        "POSITION": np.r_[HEAD_CENTER + HEAD_RADIUS * ball, (0, 1.25, 0) + ball / 4],
        "NORMAL": np.r_[ball, ball],
        "TEXCOORD_0": np.tile(np.c_[u, v], (2, 1)),
        "JOINTS_0": np.repeat(np.uint8([[2, 0, 0, 0], [0, 0, 0, 0]]), 256, axis=0),
        "WEIGHTS_0": np.tile([1.0, 0, 0, 0], (512, 1)),
        "indices": np.uint32(corners + np.array([0, 1, 16, 1, 17, 16])).reshape(-1, 1),
        "binds": np.array(
            [[*np.eye(4)[:3].ravel(), *-np.array(p), 1] for _, p in JOINTS.values()]
        ),
    }
    texture = np.random.default_rng(0).integers(60, 255, (16, 16, 3), np.uint8)
    binary = cv2.imencode(".webp", texture)[1].tobytes()
    views, accessors = [{"byteLength": len(binary)}], []
    for name, array in arrays.items():
        array = np.float32(array) if array.dtype == float else array
        packed, extra = array.tobytes(), {}
        if name == "POSITION":
            packed = bytes(meshoptimizer.encode_vertex_buffer(array))
            extra = {"count": len(array), "byteStride": 12, "mode": "ATTRIBUTES"}
        view = {"byteOffset": len(binary), "byteLength": len(packed)} | extra
        views.append(
            {"extensions": {"EXT_meshopt_compression": view}} if extra else view
        )
        binary += packed
        accessors.append(
            {
                "bufferView": len(views) - 1,
                "count": len(array),
                "componentType": {"f": 5126, "B": 5121, "I": 5125}[array.dtype.char],
                "type": {1: "SCALAR", 16: "MAT4"}.get(n := array.shape[1], f"VEC{n}"),
            }
        )
    nodes = [
        {
            "name": name,
            "translation": np.subtract(
                place, JOINTS[parent][1] if parent else 0
            ).tolist(),
            "children": [i for i, own in enumerate(JOINTS.values()) if own[0] == name],
        }
        for name, (parent, place) in JOINTS.items()
    ]
    attributes = dict(zip(arrays, range(5), strict=False))
    tree = {
        "nodes": [*nodes, {"name": "H_DDS_HighRes", "mesh": 0, "skin": 0}],
        "meshes": [{"primitives": [{"attributes": attributes, "indices": 5}]}],
        "skins": [{"joints": list(range(len(nodes))), "inverseBindMatrices": 6}],
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
        "textures": [{"extensions": {"EXT_texture_webp": {"source": 0}}}],
        "images": [{"bufferView": 0}],
        "bufferViews": views,
        "accessors": accessors,
    }
    text = json.dumps(tree).encode()
    head = struct.pack(
        "<4s3I4s", b"glTF", 2, 28 + len(text + binary), len(text), b"JSON"
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(head + text + struct.pack("<I4s", len(binary), b"BIN") + binary)
    return path
