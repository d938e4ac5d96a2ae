"""MobileNetV3-large in Keras, from timm's weights, with each batch normalisation folded into its convolution."""

from typing import Any

import numpy as np

from avspot.core.arrays import Array
from avspot.core.keras_export import keras, loaded, native
from avspot.core.weights import IMAGENET_DEVIATION, IMAGENET_MEAN

ops = keras.ops
_MEAN, _DEVIATION = np.array([IMAGENET_MEAN, IMAGENET_DEVIATION], np.float32)
_GREY = 115.0
_STAGES = ((1, 1), (2, 2), (3, 2), (4, 2), (2, 1), (3, 2))  # blocks, stride of the first
_FIRST_HARD_SWISH_STAGE = 3
_CODED_DEVIATIONS = 9.0
_LEVELS_PER_UNIT = 32.0


def _hard_swish(values: Any) -> Any:
    return native("HardSwish", values)


def _folded(weights: dict[str, Array], name: str, norm: str | None) -> tuple[Array, Array]:
    if norm is None:
        return weights[f"{name}.weight"], weights[f"{name}.bias"]
    scale = weights[f"{norm}.weight"] / np.sqrt(weights[f"{norm}.running_var"] + 1e-5)
    bias = weights[f"{norm}.bias"] - weights[f"{norm}.running_mean"] * scale
    return weights[f"{name}.weight"] * scale[:, None, None, None], bias


def _convolution(weights: dict[str, Array], values: Any, name: str, norm: str | None = None, stride: int = 1) -> Any:
    kernel, bias = _folded(weights, name, norm)
    filters, inputs, size, _ = kernel.shape
    if size > 1:  # TensorFlow's "same" pads one side only at stride 2, and these weights expect both
        values = keras.layers.ZeroPadding2D(size // 2)(values)
    depthwise = inputs == 1
    layer = keras.layers.DepthwiseConv2D(size, stride) if depthwise else keras.layers.Conv2D(filters, size, stride)
    return loaded(layer, values, kernel.transpose((2, 3, 0, 1) if depthwise else (2, 3, 1, 0)), bias)


def _block(weights: dict[str, Array], values: Any, name: str, stride: int, activation: Any) -> Any:
    def step(inner: Any, part: str, norm: str | None = None, stride: int = 1) -> Any:
        return _convolution(weights, inner, f"{name}.{part}", norm and f"{name}.{norm}", stride)

    if f"{name}.conv_pwl.weight" not in weights:
        return values + step(activation(step(values, "conv_dw", "bn1")), "conv_pw", "bn2")
    inner = activation(step(activation(step(values, "conv_pw", "bn1")), "conv_dw", "bn2", stride))
    if f"{name}.se.conv_reduce.weight" in weights:
        squeezed = ops.relu(step(keras.layers.GlobalAveragePooling2D(keepdims=True)(inner), "se.conv_reduce"))
        inner = inner * native("HardSigmoid", step(squeezed, "se.conv_expand"))
    inner = step(inner, "conv_pwl", "bn3")
    return values + inner if stride == 1 and inner.shape[-1] == values.shape[-1] else inner


def trunk(weights: dict[str, Array]) -> Any:
    """From RGB bytes (1, height, width, 3) to the last block's 160 channels, in 8 bits, for each cell of 32 pixels."""
    image = keras.Input((None, None, 3), batch_size=1, dtype="uint8")
    # The rest of the input's normalisation goes into the first convolution, where it costs nothing.
    stem = weights["conv_stem.weight"] / (255 * _DEVIATION[:, None, None])
    shift = stem.sum((2, 3)) @ (255 * _MEAN - _GREY)
    weights = weights | {"conv_stem.weight": stem, "bn1.running_mean": weights["bn1.running_mean"] + shift}
    state = _hard_swish(_convolution(weights, ops.cast(image, "float32") - _GREY, "conv_stem", "bn1", 2))
    for stage, (blocks, stride) in enumerate(_STAGES):
        activation = _hard_swish if stage >= _FIRST_HARD_SWISH_STAGE else ops.relu
        for block in range(blocks):
            state = _block(weights, state, f"blocks.{stage}.{block}", 1 if block else stride, activation)
    centre, step = _code(weights)
    return keras.Model(image, ops.cast(ops.clip(ops.round((state - centre) * (1 / step)), -127, 127), "int8"))


def expansion(weights: dict[str, Array]) -> Any:
    """From the trunk's cells (count, 160) to the square roots of the last feature map (count, 960), as bytes."""
    centre, step = _code(weights)
    kernel, bias = _folded(weights, "blocks.6.0.conv", "blocks.6.0.bn1")
    kernel, cells, layer = kernel[:, :, 0, 0].T, keras.Input(centre.shape, dtype="int8"), keras.layers.Dense(len(bias))
    state = ops.sqrt(ops.relu(_hard_swish(layer(ops.cast(cells, "float32")))))
    layer.set_weights([kernel * step[:, None], bias + centre @ kernel])
    return keras.Model(cells, ops.cast(ops.minimum(state * _LEVELS_PER_UNIT + 0.5, 255.0), "uint8"))


def _code(weights: dict[str, Array]) -> tuple[Array, Array]:
    """The centre and step of each channel's 8-bit code, from the normalisations whose outputs add up to it."""
    norms = [f"blocks.{len(_STAGES) - 1}.{block}.bn3" for block in range(_STAGES[-1][0])]
    deviation = np.linalg.norm([weights[f"{norm}.weight"] for norm in norms], axis=0)
    return np.sum([weights[f"{norm}.bias"] for norm in norms], axis=0), deviation * (_CODED_DEVIATIONS / 127)
