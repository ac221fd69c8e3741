"""The networks, mirror-symmetric by construction, and their export to ONNX.

Channels come in two halves, and each filter of the second half is the mirror image of
one of the first (a group convolution; Cohen and Welling, 2016). Mirroring the input
then mirrors every feature map and swaps the halves. An output that a mirror negates,
such as yaw, is a difference between the halves; any other is their sum. Layers with a
stride have kernels and padding that make their grids symmetric too.
"""

from collections.abc import Sequence
from itertools import batched

import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn
from torch.nn import functional

from skpose._finding._finder import COLOR_STEP, N_COLORS
from skpose._finding._pose import LOG_ERRORS

# Rows of (channels, kernel, stride, padding). OpenCV runs 3 x 3 layers fastest on maps
# of 12 x 12 or more (Winograd's algorithm), so most of the work is put there.
_FINDER_LAYERS = [
    (16, 6, 4, 1),
    (16, 3, 1, 1),
    (48, 2, 2, 0),
    (48, 3, 1, 1),
    (48, 3, 1, 1),
    (80, 2, 2, 0),
    (80, 3, 1, 1),
    (80, 3, 1, 1),
]
# The finder's colours join the input of this layer, where the maps have their size.
_COLOR_LAYER = 2
# The pose network borrows the first layers of a larger one, its tutor, as they are.
_N_BORROWED = 5
_TUTOR_LAYERS = [
    (32, 8, 4, 2),
    (64, 3, 1, 1),
    (64, 3, 1, 0),
    (96, 3, 1, 0),
    (128, 2, 2, 0),
    (128, 3, 1, 1),
    (192, 3, 1, 0),
    (128, 3, 1, 0),
    (384, 2, 1, 0),
]
_POSE_LAYERS = [(128, 3, 1, 0), (128, 1, 1, 0), (128, 3, 1, 0), (384, 2, 1, 0)]
# What a mirror does to each output: logit, right, down, log side, tilt.
_FINDING_SIGNS = [1, -1, 1, 1, -1]
# The rotation's nine entries; right, down, log zoom; logit; three log errors.
_POSE_SIGNS = [1, -1, -1, -1, 1, 1, -1, 1, 1, -1, 1, 1, 1, 1, 1, 1]
# A mirror swaps paired landmarks, so each pair is made from its middle and half its
# difference. These are the signs of the five (x, y), and the sums that give landmarks.
_LANDMARK_SIGNS = [-1, 1, 1, -1, -1, 1, -1, 1, 1, -1]
_PAIR = torch.tensor([[1.0, -1.0], [1.0, 1.0]])
_LANDMARK_SUMS = torch.kron(torch.block_diag(_PAIR, torch.eye(1), _PAIR), torch.eye(2))

# A plain convolution: its weight, bias, stride and padding.
type Convolution = tuple[Tensor, Tensor, int, int]


def fast_precision(enabled: bool = True) -> torch.autocast:
    """Compute in bfloat16 on a processor that has it. Elsewhere that is far slower."""
    enabled |= torch.is_autocast_enabled("cpu")
    enabled &= torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.autocast("cpu", torch.bfloat16, enabled)


def _run(convolutions: Sequence[Convolution], x: Tensor) -> Tensor:
    with fast_precision():
        for convolution in convolutions:
            x = functional.conv2d(x, *convolution).relu_()
    return x


def _reading(maps: Sequence[Tensor], head: tuple[Tensor, Tensor]) -> Tensor:
    outputs = functional.conv2d(maps[-1].float(), *head)
    return torch.hstack([outputs.flatten(1), maps[-2].float().flatten(1)])


class MirrorLayer(nn.Module):
    """Convolution, batch normalisation and ReLU, shared between two mirrored halves."""

    def __init__(
        self, n_in: int, n_out: int, kernel: int, stride: int, pad: int, n_colors: int
    ) -> None:
        super().__init__()
        self.stride, self.pad, self.n_colors = stride, pad, n_colors
        shape = n_out // 2, n_in + n_colors, kernel, kernel
        self.weight = nn.Parameter(torch.empty(shape))
        nn.init.kaiming_normal_(self.weight)
        self.norm = nn.BatchNorm2d(n_out // 2, momentum=0.02)

    def forward(self, x: Tensor) -> Tensor:
        weight = self._with_twins(self.weight)
        x = functional.conv2d(x, weight, None, self.stride, self.pad)
        n, channels, height, width = x.shape
        # With channels last, laying the halves side by side copies nothing.
        halves = x.permute(0, 2, 3, 1).reshape(n, height, 2 * width, channels // 2)
        halves = self.norm(halves.permute(0, 3, 1, 2)).relu_().permute(0, 2, 3, 1)
        return halves.reshape(n, height, width, channels).permute(0, 3, 1, 2)

    def folded(self) -> tuple[Tensor, Tensor]:
        """Return the weight and bias of one plain convolution that does the same."""
        mean, variance = self.norm.running_mean, self.norm.running_var
        gain = self.norm.weight / torch.sqrt(variance + self.norm.eps)
        weight = self._with_twins(self.weight * gain[:, None, None, None])
        return weight, (self.norm.bias - gain * mean).repeat(2)

    def _with_twins(self, weight: Tensor) -> Tensor:
        halves, colors = weight.flip(3).tensor_split(
            [weight.shape[1] - self.n_colors], 1
        )
        twins = torch.hstack([halves.roll(halves.shape[1] // 2, dims=1), colors])
        return torch.cat([weight, twins]).contiguous(memory_format=torch.channels_last)


class MirrorNetwork(nn.Module):
    """Borrowed layers, if any, then mirror layers and a linear map for each place."""

    def __init__(
        self,
        layers: list[tuple[int, int, int, int]],
        signs: list[int],
        n_colors: int = 0,
        borrowed: Sequence[Convolution] = (),
    ) -> None:
        super().__init__()
        self.borrowed = borrowed
        widths = [len(borrowed[-1][0]) if borrowed else 1, *(own[0] for own in layers)]
        self.layers = nn.ModuleList(
            MirrorLayer(widths[index], *layer, n_colors * (index == _COLOR_LAYER))
            for index, layer in enumerate(layers)
        )
        self.signs = torch.tensor(signs, dtype=torch.float32)
        self.sums = torch.eye(len(signs))
        self.head = nn.Parameter(torch.zeros(len(signs), widths[-1] // 2))
        self.bias = nn.Parameter(torch.zeros(len(signs)))

    def forward(self, x: Tensor, colors: Tensor | None = None) -> Tensor:
        return self.finish(self.begin(x), colors)

    def begin(self, images: Tensor) -> Tensor:
        """Run the borrowed layers."""
        x = images[:, None].contiguous(memory_format=torch.channels_last)
        return _run(self.borrowed, x)

    def finish(self, x: Tensor, colors: Tensor | None = None) -> Tensor:
        """Run the layers that learn."""
        maps = self._maps(x, colors)
        return functional.conv2d(maps[-1].float(), *self.folded_head())

    def read(self, x: Tensor) -> Tensor:
        """Finish windows as the ONNX file does: the outputs, and then the features."""
        return _reading(self._maps(x, None), self.folded_head())

    def _maps(self, x: Tensor, colors: Tensor | None) -> list[Tensor]:
        maps = []
        with fast_precision(self.training):
            for layer in self.layers:
                if layer.n_colors:
                    parts = (own.to(x.dtype).movedim(1, 3) for own in (x, colors))
                    x = torch.cat(list(parts), 3).movedim(3, 1)
                maps.append(x := layer(x))
        return maps

    def folded_head(self) -> tuple[Tensor, Tensor]:
        """Return the weight and bias of the last convolution."""
        weight = torch.hstack([self.head, self.head * self.signs[:, None]])
        bias = self.bias * (self.signs > 0)
        return (self.sums @ weight)[..., None, None], self.sums @ bias


def finder_network() -> MirrorNetwork:
    """Return an untrained finder that expects faces to be rare."""
    # A mirror swaps the two cells of a row, as it does a pair of landmarks.
    signs = [*_FINDING_SIGNS, *(-sign for sign in _FINDING_SIGNS)]
    network = MirrorNetwork(_FINDER_LAYERS, 2 * signs, N_COLORS)
    network.sums = torch.kron(
        torch.block_diag(_PAIR, _PAIR), torch.eye(len(signs) // 2)
    )
    network.bias.data[:: len(signs)] = -4
    return network


def tutor_network() -> MirrorNetwork:
    """Return an untrained tutor."""
    return _reading_network(_TUTOR_LAYERS)


def pose_network(tutor: Tutor) -> MirrorNetwork:
    """Return a pose network that has its tutor's first layers, and untrained others."""
    return _reading_network(_POSE_LAYERS, tutor.layers[:_N_BORROWED])


def _reading_network(
    layers: list[tuple[int, int, int, int]], borrowed: Sequence[Convolution] = ()
) -> MirrorNetwork:
    """Return a network that answers "frontal, unsure"."""
    network = MirrorNetwork(layers, _POSE_SIGNS + _LANDMARK_SIGNS, 0, borrowed)
    network.sums = torch.block_diag(torch.eye(len(_POSE_SIGNS)), _LANDMARK_SUMS)
    network.bias.data[[0, 4, 8]] = 0.7
    network.bias.data[LOG_ERRORS] = -2
    return network


class Tutor:
    """The larger pose network, read back from its ONNX file."""

    def __init__(self, content: bytes) -> None:
        graph = onnx.load_from_string(content).graph
        arrays = [
            torch.tensor(numpy_helper.to_array(own)).float()
            for own in graph.initializer
        ]
        shapes = [layer[2:] for layer in _TUTOR_LAYERS] + [(1, 0)]
        # Its two matrix products are convolutions of maps of 2 x 2 and 1 x 1.
        for index, kernel in [(-4, 2), (-2, 1)]:
            arrays[index] = arrays[index].unflatten(1, (-1, kernel, kernel))
        self.layers = [
            (weight.contiguous(memory_format=torch.channels_last), bias, *shape)
            for (weight, bias), shape in zip(
                batched(arrays, 2, strict=True), shapes, strict=True
            )
        ]

    def read(self, x: Tensor) -> Tensor:
        """Return its outputs and features, given the maps of the layers it lends."""
        features = _run(self.layers[_N_BORROWED:-2], x)
        maps = [features, _run(self.layers[-2:-1], features)]
        return _reading(maps, self.layers[-1][:2])


@torch.no_grad()
def to_onnx(network: MirrorNetwork, pixels: int | None = None) -> bytes:
    """Write plain convolutions, with weights of 16 bits.

    A network for windows of so many ``pixels`` ends in two matrix products instead,
    and the values of its last convolution follow its outputs.
    """
    dense = pixels is not None
    learnt = [(*layer.folded(), layer.stride, layer.pad) for layer in network.layers]
    layers = [*network.borrowed, *learnt, (*network.folded_head(), 1, 0)]
    first_dense = len(layers) - 2 if dense else len(layers)
    nodes, constants = [], []
    describe, float32 = helper.make_tensor_value_info, onnx.TensorProto.FLOAT

    def add(operation: str, *arrays: Tensor, **attributes: object) -> None:
        name = f"{operation.lower()}{len(nodes)}"
        inputs = [nodes[-1].output[0] if nodes else "pixels"]
        for index, array in enumerate(arrays):
            stored, used = f"{name}_{index}_half", f"{name}_{index}"
            constants.append(numpy_helper.from_array(array.half().numpy(), stored))
            nodes.append(helper.make_node("Cast", [stored], [used], used, to=float32))
            inputs.append(used)
        nodes.append(helper.make_node(operation, inputs, [name], name, **attributes))

    for index, (weight, bias, stride, pad) in enumerate(layers):
        if index == _COLOR_LAYER and not dense:
            add("Concat", axis=1)
            nodes[-1].input.append("colors")
        if index == first_dense:
            add("Flatten")
            last_convolution = nodes[-1].output[0]
        if index >= first_dense:
            add("Gemm", weight.flatten(1), bias, transB=1)
        else:
            shape = {"kernel_shape": weight.shape[2:], "strides": [stride] * 2}
            add("Conv", weight, bias, pads=[pad] * 4, **shape)
        if index < len(layers) - 1:
            add("Relu")

    if dense:
        add("Concat", axis=1)
        nodes[-1].input.append(last_convolution)
    size = [pixels] * 2 if dense else ["height", "width"]
    output_shape = ["n", "values"] + ["rows", "columns"] * (not dense)
    inputs = [describe("pixels", float32, ["n", 1, *size])]
    if not dense:
        small = [f"{side} / {COLOR_STEP}" for side in size]
        inputs.append(describe("colors", float32, ["n", N_COLORS, *small]))
    graph = helper.make_graph(
        nodes,
        "skpose",
        inputs,
        [describe(nodes[-1].output[0], float32, output_shape)],
        constants,
    )
    opsets = [helper.make_opsetid("", 13)]
    return helper.make_model(
        graph, opset_imports=opsets, ir_version=7
    ).SerializeToString()
