import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from topicset import Tagger
from topicset.web.monitoring import Metrics
from topicset.web.reloading import WatchedModel


@pytest.fixture(scope="module")
def shouting(shop):
    return Tagger().fit(shop.texts, [[topic.upper() for topic in own] for own in shop.topics])


def test_a_bad_file_is_tried_once_and_a_good_one_after_it_is_loaded(model, shouting, tmp_path, caplog):
    caplog.set_level("WARNING")  # a running Dask cluster silences the handler
    path, metrics = shutil.copy(model, tmp_path / "live"), Metrics()
    watched = WatchedModel(path, lambda: Tagger.load(path), metrics)
    first = watched.tagger
    for spoil in lambda: None, lambda: path.write_bytes(model.read_bytes()[:-9]), lambda: None, path.unlink:
        spoil()
        watched.refresh()
        assert watched.tagger is first
    assert metrics.registry.get_sample_value("topicset_model_reloads_total", {"result": "refused"}) == 2
    assert "cut short" in caplog.text
    shouting.save(path)
    watched.refresh()
    assert watched.tagger.topics_ == shouting.topics_


@pytest.mark.parametrize("change", ["the link to the folder", "the target of the link"])
def test_a_change_behind_a_link_is_loaded(change, model, shouting, tmp_path):
    for version in "old", "new":
        (tmp_path / version).mkdir()
    shutil.copy(model, tmp_path / "old" / "model")
    shouting.save(tmp_path / "new" / "model")
    (tmp_path / "current").symlink_to("old")
    (tmp_path / "next").symlink_to("new")
    path = tmp_path / "live"
    path.symlink_to("current/model")
    watched = WatchedModel(path, lambda: Tagger.load(path), Metrics())
    if change == "the link to the folder":
        (tmp_path / "next").replace(tmp_path / "current")
    else:
        (tmp_path / "new" / "model").replace(tmp_path / "old" / "model")
    watched.refresh()
    assert watched.tagger.topics_ == shouting.topics_


def test_no_request_is_dropped_while_the_model_changes_and_no_text_is_logged(launch, model, shouting, tmp_path):
    path, finished = shutil.copy(model, tmp_path / "live"), threading.Event()
    server = launch("serve", path)

    def keep_asking(count):
        answers = []
        with httpx2.Client(base_url=server.url, timeout=120) as client:
            while not finished.is_set() or not answers or answers[-1] != "RETURNS":
                response = client.post("/v1/tag", json={"texts": ["how do I return this"] * count}).raise_for_status()
                answers.append(response.json()["results"][0]["topics"][0]["topic"])
                if server.process.poll() is not None:
                    break
        return answers

    def await_reload(result):
        deadline = time.monotonic() + 120
        while f'result="{result}"' not in httpx2.get(f"{server.url}/metrics").text:
            assert time.monotonic() < deadline
            time.sleep(0.05)

    with ThreadPoolExecutor() as pool:
        clients = [pool.submit(keep_asking, count) for count in (1, 1, 50)]
        try:
            path.write_bytes(b"not a model")
            await_reload("refused")
            shouting.save(path)
            await_reload("loaded")
        except BaseException:
            server.process.kill()
            raise
        finished.set()
    for client in clients:
        assert list(dict.fromkeys(client.result())) == ["returns", "RETURNS"]
    server.process.terminate()
    log = server.process.stdout.read()
    assert "Keeping the old model" in log
    assert "return this" not in log
    assert "Traceback" not in log
