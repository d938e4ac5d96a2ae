"""Tiny ONNX encoders such as a user might bring."""

import onnx
import onnx.parser

_HEADER = '<ir_version: 8, opset_import: ["" : 17]>'
_GRAPHS = {
    "picture": "g (float[1, 3, H, W] pixels) => (float[1, 3, H, W] maps) { maps = Identity(pixels) }",
    "sound": """g (float[1, N] samples) => (float[1, 2] extremes) {
        low = ReduceMin <axes = [1]> (samples)
        high = ReduceMax <axes = [1]> (samples)
        extremes = Concat <axis = 1> (low, high)
    }""",
}


def own_encoder(folder, modality):
    """The options of a new encoder that gives a picture's mean colour, or a sound's lowest and highest sample."""
    path = folder / f"{modality}.onnx"
    onnx.save(onnx.parser.parse_model(_HEADER + _GRAPHS[modality]), path)
    return {"file": str(path), "features": 3 if modality == "picture" else 2}
