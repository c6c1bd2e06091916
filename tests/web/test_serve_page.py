"""The page of `topicset serve`, in a browser."""

from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from topicset import Tagger
from topicset.web.app import serving_app
from topicset.web.monitoring import Metrics
from topicset.web.service import Service

expect.set_options(timeout=120_000)


@pytest.fixture
def served(host, page, model):
    """Opens the page. Setting `tagger` replaces the model."""
    served = SimpleNamespace(tagger=Tagger.load(model))
    page.goto(host(serving_app(Service(lambda: served.tagger, Metrics()), "shop.topicset")))
    return served


@pytest.fixture(scope="module")
def twins(shop, tmp_path_factory):
    """A model in which two topics always go together, so that the same words speak for both."""
    path = tmp_path_factory.mktemp("twins") / "model"
    Tagger().fit(
        shop.texts, [[*topics, "sent back"] if "returns" in topics else topics for topics in shop.topics]
    ).save(path)
    return Tagger.load(path)


def write_text(page, text):
    page.get_by_label("A text to tag").fill(text)


@pytest.mark.parametrize("failure", ["refused", "unreachable"])
def test_a_failure_takes_the_last_texts_topics_away(page, served, failure):
    write_text(page, "how do I return this")
    expect(page.locator("#tried .given")).to_contain_text("returns")
    if failure == "refused":
        page.route("**/try", lambda route: route.fulfill(status=503, json={"detail": "The server is full."}))
    else:
        page.route("**/try", lambda route: route.abort())
    write_text(page, "I was charged twice")
    expect(page.locator("#tried [role=alert]")).to_contain_text("is full" if failure == "refused" else "not answer")
    assert page.locator("#tried .given").count() == 0
    page.unroute("**/try")
    write_text(page, "I was charged twice!")
    expect(page.locator("#tried .given")).to_contain_text("billing")
    assert page.locator("#tried [role=alert]").count() == 0


def test_an_open_page_follows_a_replaced_model(page, served, twins):
    write_text(page, "how do I return this")
    expect(page.locator("#tried .given")).to_have_count(1)
    expect(page.locator(".lead")).to_contain_text(f"knows {len(twins.topics_) - 1} topics")
    served.tagger = twins
    expect(page.locator(".lead")).to_contain_text(f"knows {len(twins.topics_)} topics")
    expect(page.locator("#known-topics")).to_contain_text("sent back")
    expect(page.locator("#tried .given")).to_have_count(2)


def test_a_shared_word_is_marked_for_each_topic(page, served, twins):
    served.tagger = twins
    write_text(page, "how do I return this")
    expect(page.locator("#tried .given")).to_have_count(2)
    for number in range(2):
        expect(page.locator(f"#tried mark.c{number}")).to_contain_text(["return"])
        expect(page.locator("#tried .given").nth(number).locator(".word")).to_contain_text(["return"])
    expect(page.locator("#tried .document")).to_have_text("how do I return this")


def test_an_unfamiliar_text_is_said_to_be_so(page, served):
    write_text(page, "What is the capital of France?")
    expect(page.locator("#unfamiliar")).to_contain_text("This text is unfamiliar")
    write_text(page, "how do I return this")
    expect(page.locator("#tried .given")).to_contain_text("returns")
    assert page.locator("#unfamiliar").count() == 0
    assert float(page.locator("#familiarity b").inner_text()) > 0.08
