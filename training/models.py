"""The three networks, mirror-symmetric by construction, and their export to ONNX.

Channels come in two halves, and each filter of the second half is the mirror image of
one of the first (a group convolution; Cohen and Welling, 2016). Mirroring the input
then mirrors every feature map and swaps the halves. An output that a mirror negates,
such as yaw, is a difference between the halves; any other is their sum. Layers with a
stride have kernels and padding that make their grids symmetric too.
"""

import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn
from torch.nn import functional

from skpose._networks._pose import LOG_ERRORS

# Rows of (channels, kernel, stride, padding). OpenCV runs 3 x 3 layers fastest on maps
# of 12 x 12 or more (Winograd's algorithm), so most of the work is put there.
_PROPOSAL_LAYERS = [
    (16, 6, 4, 1),
    (16, 3, 1, 1),
    (48, 2, 2, 0),
    (48, 3, 1, 1),
    (48, 3, 1, 1),
    (48, 3, 1, 1),
]
_CHECKER_LAYERS = [
    (32, 5, 3, 1),
    (48, 3, 1, 1),
    (48, 3, 1, 1),
    (96, 2, 2, 0),
    (96, 3, 1, 0),
    (96, 3, 1, 0),
    (128, 2, 1, 0),
]
_POSE_LAYERS = [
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
# What a mirror does to each output: logit, right, down, log side, tilt.
_FINDING_SIGNS = [1, -1, 1, 1, -1]
# The rotation's nine entries; right, down, log zoom; logit; three log errors.
_POSE_SIGNS = [1, -1, -1, -1, 1, 1, -1, 1, 1, -1, 1, 1, 1, 1, 1, 1]
# A mirror swaps paired landmarks, so each pair is made from its middle and half its
# difference. These are the signs of the five (x, y), and the sums that give landmarks.
_LANDMARK_SIGNS = [-1, 1, 1, -1, -1, 1, -1, 1, 1, -1]
_PAIR = torch.tensor([[1.0, -1.0], [1.0, 1.0]])
_LANDMARK_SUMS = torch.kron(torch.block_diag(_PAIR, torch.eye(1), _PAIR), torch.eye(2))


def fast_precision(enabled: bool = True) -> torch.autocast:
    """Compute in bfloat16 on a processor that has it. Elsewhere that is far slower."""
    enabled &= torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.autocast("cpu", torch.bfloat16, enabled)


class MirrorLayer(nn.Module):
    """Convolution, batch normalisation and ReLU, shared between two mirrored halves."""

    def __init__(
        self, n_in: int, n_out: int, kernel: int, stride: int, pad: int
    ) -> None:
        super().__init__()
        self.stride, self.pad = stride, pad
        self.weight = nn.Parameter(torch.empty(n_out // 2, n_in, kernel, kernel))
        nn.init.kaiming_normal_(self.weight)
        self.norm = nn.BatchNorm2d(n_out // 2, momentum=0.02)

    def forward(self, x: Tensor) -> Tensor:
        x = functional.conv2d(x, _with_twins(self.weight), None, self.stride, self.pad)
        n, channels, height, width = x.shape
        # With channels last, laying the halves side by side copies nothing.
        halves = x.permute(0, 2, 3, 1).reshape(n, height, 2 * width, channels // 2)
        halves = self.norm(halves.permute(0, 3, 1, 2)).relu_().permute(0, 2, 3, 1)
        return halves.reshape(n, height, width, channels).permute(0, 3, 1, 2)

    def folded(self) -> tuple[Tensor, Tensor]:
        """Return the weight and bias of one plain convolution that does the same."""
        mean, variance = self.norm.running_mean, self.norm.running_var
        gain = self.norm.weight / torch.sqrt(variance + self.norm.eps)
        weight = _with_twins(self.weight * gain[:, None, None, None])
        return weight, (self.norm.bias - gain * mean).repeat(2)


class MirrorNetwork(nn.Module):
    """Mirror layers, then one linear map for each place."""

    def __init__(
        self, layers: list[tuple[int, int, int, int]], signs: list[int]
    ) -> None:
        super().__init__()
        widths = [1, *(layer[0] for layer in layers)]
        self.layers = nn.Sequential(
            *(MirrorLayer(n, *layer) for n, layer in zip(widths, layers, strict=False))
        )
        self.signs = torch.tensor(signs, dtype=torch.float32)
        self.sums = torch.eye(len(signs))
        self.head = nn.Parameter(torch.zeros(len(signs), widths[-1] // 2))
        self.bias = nn.Parameter(torch.zeros(len(signs)))

    def forward(self, x: Tensor) -> Tensor:
        x = x[:, None].contiguous(memory_format=torch.channels_last)
        with fast_precision(self.training):
            x = self.layers(x)
        return functional.conv2d(x.float(), *self.folded_head())

    def folded_head(self) -> tuple[Tensor, Tensor]:
        """Return the weight and bias of the last convolution."""
        weight = torch.hstack([self.head, self.head * self.signs[:, None]])
        bias = self.bias * (self.signs > 0)
        return (self.sums @ weight)[..., None, None], self.sums @ bias


def proposal_network() -> MirrorNetwork:
    """Return an untrained proposal network that expects faces to be rare."""
    network = MirrorNetwork(_PROPOSAL_LAYERS, _FINDING_SIGNS)
    network.bias.data[0] = -4
    return network


def checker_network() -> MirrorNetwork:
    """Return an untrained checker."""
    return MirrorNetwork(_CHECKER_LAYERS, _FINDING_SIGNS)


def pose_network() -> MirrorNetwork:
    """Return an untrained pose network that answers "frontal, unsure"."""
    network = MirrorNetwork(_POSE_LAYERS, _POSE_SIGNS + _LANDMARK_SIGNS)
    network.sums = torch.block_diag(torch.eye(len(_POSE_SIGNS)), _LANDMARK_SUMS)
    network.bias.data[[0, 4, 8]] = 0.7
    network.bias.data[LOG_ERRORS] = -2
    return network


@torch.no_grad()
def to_onnx(
    network: MirrorNetwork, pixels: int | None = None, *, features: bool = False
) -> bytes:
    """Write plain convolutions, with weights of 16 bits.

    A network for windows of so many ``pixels`` ends in two matrix products instead.
    With ``features``, the values of its last convolution follow its outputs.
    """
    dense = pixels is not None
    layers = [(*layer.folded(), layer.stride, layer.pad) for layer in network.layers]
    layers.append((*network.folded_head(), 1, 0))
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

    if features:
        add("Concat", axis=1)
        nodes[-1].input.append(last_convolution)
    size = [pixels] * 2 if dense else ["height", "width"]
    output_shape = ["n", "values"] + ["rows", "columns"] * (not dense)
    graph = helper.make_graph(
        nodes,
        "skpose",
        [describe("pixels", float32, ["n", 1, *size])],
        [describe(nodes[-1].output[0], float32, output_shape)],
        constants,
    )
    opsets = [helper.make_opsetid("", 13)]
    return helper.make_model(
        graph, opset_imports=opsets, ir_version=7
    ).SerializeToString()


def _with_twins(weight: Tensor) -> Tensor:
    twins = weight.flip(3).roll(weight.shape[1] // 2, dims=1)
    return torch.cat([weight, twins]).contiguous(memory_format=torch.channels_last)
