"""The engines, runtimes and model files, against OpenCV's results."""

import csv
import importlib.util
import os
import shutil
from pathlib import Path

import cv2
import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from scanning import encode, naming_score, stored

YUNET, SFACE = "face_detection_yunet_2023mar.onnx", "face_recognition_sface_2021dec_int8bq.onnx"


@pytest.fixture(scope="module")
def plain_sface(models, tmp_path_factory):
    """SFace with its weights worked out by ONNX's reference implementation, and nothing else changed."""
    model = onnx.load(models / SFACE)
    graph = model.graph
    values = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    nodes = []
    for node in graph.node:
        if node.op_type in ("DequantizeLinear", "Reshape"):
            inputs = {name: values[name] for name in node.input}
            (values[node.output[0]],) = ReferenceEvaluator(node, opsets={"": 21}).run(None, inputs)
        else:
            nodes.append(node)
    used = [name for node in nodes for name in node.input if name in values]
    data = helper.make_tensor_value_info("data", onnx.TensorProto.FLOAT, [1, 3, 112, 112])
    weights = [numpy_helper.from_array(values[name], name) for name in used]
    graph.CopyFrom(helper.make_graph(nodes, "sface", [data], graph.output, weights))
    path = tmp_path_factory.mktemp("embedder") / "sface.onnx"
    onnx.save(model, path)
    return path


@pytest.fixture(scope="module")
def still(demo, tmp_path_factory):
    """A film of one frame, with two faces."""
    frame = f"select='eq(n,{demo.cuts[1] + 10})'"
    return encode(demo.flat, tmp_path_factory.mktemp("still") / "still.mp4", "-vf", frame, "-frames:v", "1")


def embeddings(castlist, video, project, *options, exact="1"):
    castlist("scan", video, "--project", project, *options, env={"CASTLIST_EXACT": exact})
    return np.array(stored(project).vectors)


def test_boxes_and_embeddings_agree_with_opencv(castlist, models, plain_sface, still, tmp_path):
    ours = embeddings(castlist, still, tmp_path / "a.castlist")
    castlist("export", "-p", tmp_path / "a.castlist", "--format", "faces", "--output", tmp_path / "faces.csv")
    with open(tmp_path / "faces.csv", encoding="utf-8-sig") as file:
        boxes = sorted(
            [float(row[key]) for key in ("x", "y", "width", "height")] for row in csv.DictReader(file)
        )

    picture = cv2.VideoCapture(str(still)).read()[1]
    size = picture.shape[1::-1]
    faces = sorted(
        cv2.FaceDetectorYN.create(str(models / YUNET), "", size, 0.7).detect(picture)[1], key=tuple
    )
    embedder = cv2.FaceRecognizerSF.create(str(plain_sface), "")
    theirs = np.array([embedder.feature(embedder.alignCrop(picture, face))[0] for face in faces])
    np.testing.assert_allclose(np.array(boxes) * (size * 2), np.array(faces)[:, :4], atol=2)
    # Not closer: castlist takes the landmarks from a second, nearer look.
    assert (np.sum(ours * theirs, axis=1) / np.linalg.norm(theirs, axis=1)).min() > 0.9


def test_the_rewritten_sface_equals_the_plain_one(castlist, plain_sface, still, tmp_path):
    plain = embeddings(castlist, still, tmp_path / "a.castlist", "--embedder", plain_sface)
    np.testing.assert_allclose(embeddings(castlist, still, tmp_path / "b.castlist"), plain, atol=1e-4)


def test_byte_arithmetic_keeps_the_embeddings(castlist, demo, tmp_path):
    exact = embeddings(castlist, demo.flat, tmp_path / "a.castlist")
    usual = embeddings(castlist, demo.flat, tmp_path / "b.castlist", exact=None)
    assert np.median((usual @ exact.T).max(axis=1)) > 0.997


@pytest.mark.parametrize("program", ["CASTLIST", "CASTLIST_TRACT"])
def test_onnx_runtime_keeps_no_reports_for_microsoft(castlist, still, tmp_path, program):
    if program != "CASTLIST" and program not in os.environ:
        pytest.skip("needs the plain binary, which ./test makes")
    (home := tmp_path / "home").mkdir()
    package = Path(importlib.util.find_spec("onnxruntime").origin).parent
    # The library is silent by itself where it sees the variables of a CI system.
    bare = dict.fromkeys(os.environ.keys() - {"PATH", "PYTHONPATH", "CASTLIST_MODELS"})
    env = bare | {"HOME": home, "ORT_DYLIB_PATH": next(package.glob("capi/libonnxruntime.*"))}
    run = type(castlist)(os.environ.get(program, castlist.path), tmp_path)
    run("scan", still, "--runtime", "onnx", env=env)
    assert not list(home.rglob("*"))


def test_an_embedder_that_does_not_scale_its_input_gets_it_scaled(castlist, plain_sface, still, tmp_path):
    model = onnx.load(plain_sface)
    assert [node.op_type for node in model.graph.node[:2]] == ["Sub", "Mul"]
    del model.graph.node[:2]
    model.graph.node[0].input[0] = "data"
    onnx.save(model, tmp_path / "bare.onnx")
    bare = embeddings(castlist, still, tmp_path / "a.castlist", "--embedder", tmp_path / "bare.onnx")
    np.testing.assert_allclose(embeddings(castlist, still, tmp_path / "b.castlist"), bare, atol=0.01)


def test_a_file_that_is_no_embedder_is_refused(castlist, models, still, tmp_path):
    assert "not an ONNX file" in castlist.fails("scan", still, "--embedder", still, cwd=tmp_path)
    assert YUNET in castlist.fails("scan", still, "--embedder", models / YUNET, cwd=tmp_path)


@pytest.mark.skipif("CASTLIST_TRACT" not in os.environ, reason="needs a build with tract, which ./test makes")
def test_tract_equals_onnx_runtime(castlist, still, tmp_path):
    with_tract = type(castlist)(os.environ["CASTLIST_TRACT"], tmp_path)
    tract = embeddings(with_tract, still, tmp_path / "a.castlist", "--runtime", "tract")
    np.testing.assert_allclose(embeddings(castlist, still, tmp_path / "b.castlist"), tract, atol=0.005)


@pytest.mark.parametrize("options", [["--engine", "classic"], ["--features", "pixels"]])
def test_the_papers_features_find_the_faces_and_take_names(castlist, demo, tmp_path, options):
    project, labels = tmp_path / "pixels.castlist", tmp_path / "labels.csv"
    truth = [face for face in demo.truth if face.eye == "left" and face.person in demo.cast]
    tracks = {face.track: face for face in truth if face.frame % 10 == 8}
    labels.write_text(
        "time,x,y,name\n"
        + "".join(f"{f.time},{f.centre[0]},{f.centre[1]},{f.person}\n" for f in tracks.values()),
        encoding="utf-8",
    )
    castlist("scan", demo.flat, "--project", project, "--labels", labels, *options)
    assert all(len(vectors) % (41 * 31) == 0 and vectors.max() > 100 for vectors in stored(project).vectors)
    assert naming_score(castlist, project, truth).right > 0.9


def test_a_model_with_the_wrong_hash_is_refused(castlist, models, still, tmp_path):
    shutil.copy(models / YUNET, tmp_path)
    (tmp_path / SFACE).write_bytes((models / SFACE).read_bytes()[:-1])
    error = castlist.fails("scan", still, "--models", tmp_path, cwd=tmp_path)
    assert SFACE in error and "wrong hash" in error
