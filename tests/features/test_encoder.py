import hashlib
import json
import pickle
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import huggingface_hub
import numpy as np
import onnx
import pytest
from huggingface_hub import constants
from onnx import TensorProto, helper, numpy_helper
from tiny_encoder import write_encoder

from topicset import InputError, ModelFileError, Tagger
from topicset.features.encoder import Encoder, EncoderRecord
from topicset.files.model_file import reading_model, write_model

WORDS = ["a", "b", "c", "d", "query", ":", "sort"]
POOLING = "1_Pooling/config.json"
PROMPTS = "config_sentence_transformers.json"
RELEASED = Path(__file__).parents[1] / "released" / "format_1"

# For the token vectors of a text of three tokens.
EXPECTED = {
    "cls": lambda x, y, z: x,
    "max": lambda x, y, z: np.maximum(np.maximum(x, y), z),
    "mean": lambda x, y, z: (x + y + z) / 3,
    "mean_sqrt_len_tokens": lambda x, y, z: (x + y + z) / np.sqrt(3),
    "weightedmean": lambda x, y, z: (x + 2 * y + 3 * z) / 6,
    "lasttoken": lambda x, y, z: z,
}


def encoder_folder(folder, files):
    write_encoder(folder, [[word] for word in WORDS])
    return with_files(folder, files)


def with_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(json.dumps(content))
    return folder


def token_vectors(folder, words):
    table = numpy_helper.to_array(onnx.load(folder / "model.onnx").graph.initializer[0])
    return table[[WORDS.index(word) + 1 for word in words.split()]]


def modules(*kinds):
    listed = enumerate(["Transformer", *kinds])
    return [{"path": f"{n}_{kind}" if n else "", "type": f"sentence_transformers.models.{kind}"} for n, kind in listed]


def assert_embeds(encoder, text, expected):
    np.testing.assert_allclose(encoder.embed([text])[0], expected / np.linalg.norm(expected), atol=1e-6)


@pytest.mark.parametrize(
    ("config", "modes"),
    [
        *(({"pooling_mode": mode}, [mode]) for mode in EXPECTED),
        ({"pooling_mode": ["mean_sqrt_len_tokens", "weightedmean"]}, ["mean_sqrt_len_tokens", "weightedmean"]),
        ({"pooling_mode": "max", "pooling_mode_cls_token": True}, ["max"]),
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, ["cls"]),
        ({"pooling_mode_mean_tokens": True, "pooling_mode_max_tokens": True}, ["max", "mean"]),
        ({"pooling_mode_mean_sqrt_len_tokens": True, "pooling_mode_cls_token": True}, ["cls", "mean_sqrt_len_tokens"]),
        ({"pooling_mode_weightedmean_tokens": True}, ["weightedmean"]),
        ({"pooling_mode_lasttoken": True}, ["lasttoken"]),
        ({}, ["mean"]),
    ],
)
def test_every_pooling_mode_is_honoured(config, modes, tmp_path):
    folder = encoder_folder(tmp_path / "encoder", {POOLING: config, "modules.json": modules("Pooling", "Normalize")})
    expected = np.concatenate([EXPECTED[mode](*token_vectors(folder, "b a c")) for mode in modes])
    assert_embeds(Encoder(str(folder)), "b a c", expected)


@pytest.mark.parametrize(
    ("name", "files", "words"),
    [
        ("e5-small-v2", {}, "query : a b"),
        ("multilingual-e5-base", {PROMPTS: {"prompts": {"query": "", "document": ""}}}, "query : a b"),
        ("copy", {"config.json": {"_name_or_path": "intfloat/e5-large"}}, "query : a b"),
        ("multilingual-e5-large-instruct", {}, "a b"),
        ("bge5-small", {}, "a b"),
        ("e5-small", {PROMPTS: {"prompts": {"x": "sort ", "query": "c "}, "default_prompt_name": "x"}}, "sort a b"),
        ("other", {PROMPTS: {"prompts": {"Classification": "sort ", "query": "c ", "document": "d "}}}, "sort a b"),
        ("other", {PROMPTS: {"prompts": {"query": "query: ", "passage": "d "}}}, "query : a b"),
        ("other", {PROMPTS: {"prompts": {"query": "query: ", "document": ""}, "default_prompt_name": None}}, "a b"),
        ("e5-small", {POOLING: {"pooling_mode": "mean", "include_prompt": False}}, "a b"),
    ],
)
def test_a_text_gets_the_prefix_that_its_encoder_expects(name, files, words, tmp_path):
    folder = encoder_folder(tmp_path / name, files)
    encoder = Encoder(str(folder))
    assert_embeds(encoder, "a b", token_vectors(folder, words).mean(axis=0))
    assert not encoder.embed([" "]).any()


def test_a_text_is_lowercased_if_the_encoder_asks(tmp_path):
    folder = encoder_folder(tmp_path / "encoder", {"sentence_bert_config.json": {"do_lower_case": True}})
    assert_embeds(Encoder(str(folder)), "A", token_vectors(folder, "a")[0])


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({POOLING: {"pooling_mode": "median"}}, "'median' is unknown"),
        ({POOLING: {"pooling_mode_median_tokens": True}}, "median_tokens' is unknown"),
        ({POOLING: {}, "modules.json": modules("Pooling", "Dense")}, "lacks the modules Dense"),
        ({"modules.json": modules("Pooling")}, "1_Pooling"),
        ({POOLING: []}, "Cannot use the encoder"),
    ],
)
def test_what_cannot_be_honoured_is_refused(files, reason, tmp_path):
    with pytest.raises(InputError, match=reason):
        Encoder(str(encoder_folder(tmp_path / "encoder", files)))


def test_further_modules_are_taken_from_a_graph_that_has_them(tmp_path):
    folder = encoder_folder(tmp_path / "encoder", {POOLING: {}, "modules.json": modules("Pooling", "Dense")})
    model = onnx.load(folder / "model.onnx")
    model.graph.node.append(helper.make_node("ReduceMin", ["states"], ["sentence_embedding"], axes=[1], keepdims=0))
    model.graph.output.append(helper.make_tensor_value_info("sentence_embedding", TensorProto.FLOAT, ["texts", 16]))
    onnx.save(model, folder / "model.onnx")
    assert_embeds(Encoder(str(folder)), "a b", token_vectors(folder, "a b").min(axis=0))


def test_a_model_keeps_the_settings_that_it_was_trained_with(tmp_path):
    folder = encoder_folder(tmp_path / "e5-small", {POOLING: {"pooling_mode": "max"}})
    texts = ["a b", "a c", "b d", "c d", "a a", "d"] * 4
    tagger = Tagger(embeddings=folder).fit(texts, [[text[0]] for text in texts])
    tagger.save(tmp_path / "model")
    pickled = pickle.dumps(Encoder(str(folder)))
    shutil.rmtree(folder / "1_Pooling")
    assert pickle.loads(pickled).settings.pooling == ("max",)

    moved = folder.rename(tmp_path / "moved")
    assert Tagger.load(tmp_path / "model", embeddings=moved).tag(texts) == tagger.tag(texts)

    with reading_model(tmp_path / "model") as contents:
        del contents.values["sha256"], contents.values["encoder_settings"]
        write_model(tmp_path / "model", contents)
    with pytest.raises(ModelFileError, match="are different"):
        Tagger.load(tmp_path / "model", embeddings=moved)


def test_a_model_that_records_no_settings_keeps_its_mean_pooling(shop, tmp_path):
    folder = shutil.copytree(RELEASED / "encoder", tmp_path / "e5-small")
    with_files(folder, {POOLING: {"pooling_mode": "cls"}, "modules.json": modules("Pooling", "Dense")})
    expected = Tagger.load(RELEASED / "encoder.topicset", embeddings=RELEASED / "encoder").tag(shop.texts)
    tagger = Tagger.load(RELEASED / "encoder.topicset", embeddings=folder)
    tagger.save(tmp_path / "again")
    assert tagger.tag(shop.texts) == Tagger.load(tmp_path / "again").tag(shop.texts) == expected


def test_a_checksum_alone_tells_first_token_pooling(tmp_path):
    folder = encoder_folder(tmp_path / "encoder", {})
    digests = [hashlib.sha256((folder / name).read_bytes()).digest() for name in ("model.onnx", "tokenizer.json")]
    record = EncoderRecord(hashlib.sha256(b"\1" + b"".join(digests)).hexdigest(), None)
    assert_embeds(Encoder(str(folder), "", record), "b a", token_vectors(folder, "b")[0])


COMMIT = "c" * 40
NAME = "someone/encoder"


@pytest.fixture
def hub(tmp_path, monkeypatch, write):
    """A Hub on loopback with one encoder, whose weights are a file apart, and an empty cache."""
    folder = encoder_folder(tmp_path / "repository", {POOLING: {"pooling_mode": "cls"}})
    expected = token_vectors(folder, "b")[0]
    apart = {"save_as_external_data": True, "location": "model.onnx_data", "size_threshold": 0}
    onnx.save(onnx.load(folder / "model.onnx"), folder / "model.onnx", **apart)
    files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*.*")}
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            if "/resolve/" in self.path:
                body = files[self.path.split("/", 5)[5]]
            elif "/tree/" in self.path:
                listed = [{"type": "file", "path": name, "size": len(files[name]), "oid": name} for name in files]
                body = json.dumps(listed).encode()
            else:
                body = json.dumps({"id": NAME, "sha": COMMIT}).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("ETag", hashlib.sha1(body).hexdigest())
            self.send_header("X-Repo-Commit", COMMIT)
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        do_HEAD = do_GET

    def cache(*names):
        repository = tmp_path / "cache" / "models--someone--encoder"
        write(repository / "refs" / "main", COMMIT)
        for name in names:
            link = repository / "snapshots" / COMMIT / name
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(write(repository / "blobs" / hashlib.sha1(files[name]).hexdigest(), files[name]))

    def go_offline():
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        endpoint = f"http://127.0.0.1:{server.server_port}"
        template = endpoint + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", endpoint)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)  # as if topicset had imported it first
        yield SimpleNamespace(
            folder=folder, files=files, expected=expected, requests=requests, cache=cache, go_offline=go_offline
        )
        server.shutdown()


@pytest.mark.parametrize("missing", [POOLING, "model.onnx_data", "tokenizer.json"])
def test_a_partial_cache_is_completed_once(hub, missing):
    hub.cache(*hub.files.keys() - {missing})
    encoder = Encoder(NAME)
    assert_embeds(encoder, "b a", hub.expected)
    assert encoder.checksum == Encoder(str(hub.folder)).checksum
    assert all(NAME in path for path in hub.requests)

    hub.requests.clear()
    assert Encoder(NAME).checksum == encoder.checksum
    assert not hub.requests


def test_a_recorded_encoder_needs_the_hub_only_for_missing_weights(hub):
    local = Encoder(str(hub.folder))
    record = EncoderRecord(local.checksum, local.settings)
    hub.cache("model.onnx", "model.onnx_data", "tokenizer.json")
    assert_embeds(Encoder(NAME, COMMIT, record), "b a", hub.expected)
    assert not hub.requests

    Path(huggingface_hub.try_to_load_from_cache(NAME, "model.onnx_data")).unlink()
    assert_embeds(Encoder(NAME, COMMIT, record), "b a", hub.expected)


def test_offline_a_cache_is_used_only_if_its_pooling_is_known(hub):
    hub.go_offline()
    hub.cache(*hub.files.keys() - {POOLING})
    with pytest.raises(InputError, match="may lack 1_Pooling"):
        Encoder(NAME)
    hub.cache(POOLING)
    assert_embeds(Encoder(NAME), "b a", hub.expected)


def test_offline_an_encoder_that_has_no_pooling_file_is_used(hub):
    del hub.files[POOLING]
    checksum = Encoder(NAME).checksum
    hub.go_offline()
    assert Encoder(NAME).checksum == checksum
