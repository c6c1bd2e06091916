"""A real ONNX encoder, small enough to make on the spot: it looks words up in a table."""

import json

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper


def write_encoder(folder, families, seed=0):
    """Words of one family get nearly the same vector."""
    random, words = np.random.default_rng(seed), ["[UNK]", *(word for family in families for word in family)]
    centers = np.repeat(random.normal(size=(len(families), 16)), list(map(len, families)), axis=0)
    table = np.vstack([np.full(16, 0.01), centers + random.normal(0, 0.2, centers.shape)]).astype(np.float32)
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["states"])],
        "lookup",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["texts", "tokens"])],
        [helper.make_tensor_value_info("states", TensorProto.FLOAT, ["texts", "tokens", 16])],
        [numpy_helper.from_array(table, "table")],
    )
    folder.mkdir()
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), folder / "model.onnx"
    )
    model = {"type": "WordLevel", "vocab": {word: number for number, word in enumerate(words)}, "unk_token": "[UNK]"}
    tokenizer = {"version": "1.0", "added_tokens": [], "pre_tokenizer": {"type": "Whitespace"}, "model": model}
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return folder
