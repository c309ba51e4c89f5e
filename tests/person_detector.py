"""A stand-in for YOLOX, whose weights the tests cannot download."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

SIDE = 256


def constant_detector(path, boxes):
    """An export of one size that finds the same people in every picture.

    Each box is x, y, width and height, all as shares of the picture's longer side.
    """
    output = np.zeros((1, sum((SIDE // stride) ** 2 for stride in (8, 16, 32)), 85), np.float32)
    for box in boxes:
        corner, size = np.reshape(box, (2, 2)) * SIDE / 8
        (column, row), offset = np.divmod(corner + size / 2, 1)
        output[0, int(row * SIDE // 8 + column), :6] = [*offset, *np.log(size), 0.95, 0.95]
    graph = helper.make_graph(
        [helper.make_node("Identity", ["people"], ["output"])],
        "constant",
        [helper.make_tensor_value_info("images", onnx.TensorProto.FLOAT, [1, 3, SIDE, SIDE])],
        [helper.make_tensor_value_info("output", onnx.TensorProto.FLOAT, output.shape)],
        [numpy_helper.from_array(output, "people")],
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 11)], ir_version=6), path)
    return path
