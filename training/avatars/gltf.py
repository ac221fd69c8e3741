"""Read the parts of a compressed binary glTF file that the avatars use."""

import json
import struct
from functools import cache
from pathlib import Path

import cv2
import meshoptimizer
import numpy as np
from scipy.spatial.transform import Rotation

from skpose._utils._typing import Array

_DTYPES = {5120: "i1", 5121: "u1", 5122: "i2", 5123: "u2", 5125: "u4", 5126: "f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


class Gltf:
    """A file's description, as ``tree``, and its arrays."""

    def __init__(self, path: Path) -> None:
        content = path.read_bytes()
        (length,) = struct.unpack_from("<I", content, 12)
        self.tree = json.loads(content[20 : 20 + length])
        self._binary = content[28 + length :]
        self._view = cache(self._decode_view)
        self.placement = cache(self._place)
        self.parents = {
            child: index
            for index, node in enumerate(self.tree["nodes"])
            for child in node.get("children", ())
        }

    def array(self, index: int) -> Array:
        """Return an accessor's rows."""
        accessor = self.tree["accessors"][index]
        dtype = np.dtype(_DTYPES[accessor["componentType"]])
        width, view = _WIDTHS[accessor["type"]], accessor["bufferView"]
        stride = self.tree["bufferViews"][view].get(
            "byteStride", width * dtype.itemsize
        )
        rows = np.ndarray(
            (accessor["count"], width),
            dtype,
            self._view(view),
            accessor.get("byteOffset", 0),
            (stride, dtype.itemsize),
        )
        return rows / np.iinfo(dtype).max if accessor.get("normalized") else rows

    def colors(self) -> Array:
        """Return the first material's texture, as BGR."""
        material = self.tree["materials"][0]["pbrMetallicRoughness"]
        texture = self.tree["textures"][material["baseColorTexture"]["index"]]
        image = self.tree["images"][texture["extensions"]["EXT_texture_webp"]["source"]]
        return cv2.imdecode(self._view(image["bufferView"]), cv2.IMREAD_COLOR)

    def _place(self, index: int) -> Array:
        """Return the 4 x 4 matrix from a node's coordinates to the scene's."""
        node, matrix = self.tree["nodes"][index], np.eye(4)
        rotation = Rotation.from_quat(node.get("rotation", (0, 0, 0, 1)))
        matrix[:3, :3] = rotation.as_matrix() * node.get("scale", 1)
        matrix[:3, 3] = node.get("translation", 0)
        if index in self.parents:
            return self.placement(self.parents[index]) @ matrix
        return matrix

    def _decode_view(self, index: int) -> Array:
        view = self.tree["bufferViews"][index]
        packing = view.get("extensions", {}).get("EXT_meshopt_compression")
        start = (packing or view).get("byteOffset", 0)
        packed = self._binary[start : start + (packing or view)["byteLength"]]
        if not packing:
            return np.frombuffer(packed, np.uint8)
        count, stride = packing["count"], packing["byteStride"]
        if packing["mode"] == "TRIANGLES":
            indices = meshoptimizer.decode_index_buffer(count, 4, packed)
            return indices.astype(f"u{stride}").view(np.uint8)
        values = meshoptimizer.decode_vertex_buffer(count, stride, packed, f"V{stride}")
        if packing.get("filter") == "OCTAHEDRAL":
            values = meshoptimizer.decode_filter_oct(values, count, stride)
        return values.view(np.uint8)
