from urllib.parse import urljoin

import pytest
from playwright.sync_api import expect

from topicset import Tagger

MARKUP = "<img src=x onerror=alert(1) class=planted></textarea></option><b class=planted>'\"&amp;"

expect.set_options(timeout=120_000)


@pytest.fixture
def start(launch, files):
    return lambda: launch("review", files.new, "--reference", files.reference)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        page.wait_for_selector("body:not([aria-busy])")


def name_group(page, topic):
    page.get_by_label("Name of the topic").first.fill(topic)
    page.get_by_role("button", name="Accept").first.click()
    expect(page.locator("#toast")).to_contain_text("Named")


def retrain(page):
    page.get_by_role("link", name="Retrain and export").first.click()
    page.get_by_role("button", name="Retrain").click()
    expect(page.get_by_text("The model is up to date")).to_be_visible()


def test_the_loop_from_a_planted_topic_to_a_tagged_text(page, start):
    text = "The screws do not fit and the instructions skip a step"
    page.goto(f"{start().url}/try")
    page.get_by_label("A text to tag").fill(text)
    expect(page.locator("#tried .document")).to_have_text(text)
    expect(page.locator("#tried")).not_to_contain_text("assembly")

    page.get_by_role("link", name="New groups").click()
    members = page.locator("form.card").first.locator("[name=member]")
    members.last.uncheck()  # the weakest is in view
    ticked = members.count() - 1
    name_group(page, "assembly")
    retrain(page)
    expect(page.locator("#new-topics tbody tr > :last-child")).to_have_text(str(ticked))
    expect(page.locator(".measures")).to_contain_text("Before")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert "assembly" in Tagger.load(download.value.path()).predict([text])[0]

    page.get_by_role("link", name="Try a text").click()
    page.get_by_label("A text to tag").fill(text)
    expect(page.locator("#tried .given").first).to_contain_text("assembly")
    assert "screws" in page.locator("#tried mark").all_inner_texts()


def test_the_queue_is_worked_from_the_keyboard(page, start):
    server = start()
    page.goto(f"{server.url}/unsure")
    document, boxes = page.locator(".document"), page.locator("#choices [type=checkbox]")
    first = document.inner_text()
    press(page, "j")
    second = document.inner_text()
    press(page, "k")
    assert second != first == document.inner_text()

    last = boxes.last.get_attribute("value")
    press(page, str(boxes.count()), "a")
    page.keyboard.type("just a joke")
    press(page, "Enter", "Enter")
    assert document.inner_text() == second
    history = page.request.get(f"{server.url}/history").text()
    assert f"{last}, just a joke</bdi>" in history
    press(page, "u")
    assert document.inner_text() == first

    server.process.kill()
    server.process.wait()
    press(page, "Enter")
    expect(page.locator("#toast.failed")).to_contain_text("does not answer")
    assert document.inner_text() == first


def test_topics_are_renamed_and_merged_and_a_dismissal_is_undone(page, start):
    page.goto(start().url)
    page.get_by_role("button", name="Dismiss").first.click()
    expect(page.locator("#toast")).to_contain_text("Dismissed")
    page.get_by_role("link", name="Topics").click()
    page.get_by_label("Rename billing").fill("money")
    press(page, "Enter")
    page.locator("select[name=old]").select_option("returns")
    page.locator("select[name=new]").select_option("money")
    page.get_by_role("button", name="Merge").click()
    expect(page.get_by_label("Rename returns")).to_have_count(0)
    page.get_by_role("link", name="History").click()
    rows = page.locator(".history .row")
    expect(rows).to_contain_text(["Merged “returns” into “money”", "Renamed “billing” to “money”", "Dismissed a group"])
    rows.last.get_by_role("button").click()
    expect(rows).to_have_count(2)


def test_markup_in_a_text_or_a_topic_stays_text(page, start, files, write_rows):
    write_rows("inbox.csv", [row | {"text": f"{row['text']} {MARKUP}"} for row in files.new_rows])
    write_rows("tagged.csv", [row | {"text": f"{row['text']} {MARKUP}"} for row in files.reference_rows])
    url = start().url

    def check():
        expect(page.locator("main")).to_contain_text(MARKUP)
        assert page.locator(".planted").count() == 0

    page.goto(url)
    check()
    name_group(page, MARKUP)
    retrain(page)
    check()
    page.goto(f"{url}/unsure")
    press(page, "a")
    page.keyboard.insert_text(f"{MARKUP}2")
    press(page, "Enter")
    check()
    press(page, "Enter")
    for path in "/unsure", "/topics", "/history":
        page.goto(url + path)
        check()
    page.goto(f"{url}/try")
    page.get_by_label("A text to tag").fill(f"😀 screws and instructions {MARKUP}")
    expect(page.locator("#tried .given").first).to_contain_text(MARKUP)
    assert "screws" in page.locator("#tried mark").all_inner_texts()
    check()


def test_the_served_page_works_with_a_token_as_the_password(page, launch, model):
    url = launch("serve", model, TOPICSET_TOKEN="sesame").url
    assert page.request.get(url).status == 401
    page.goto(url.replace("//", "//anyone:sesame@"))
    page.get_by_label("A text to tag").fill("how do I return this")
    expect(page.locator("#tried .given")).to_contain_text("returns")


def test_the_loop_from_a_list_and_no_tags_to_an_estimate(page, launch, write_rows, shop):
    truth = dict(zip(shop.texts, shop.topics, strict=True))
    names = sorted({topic for topics in shop.topics for topic in topics})
    inbox = write_rows("untagged.csv", [{"text": text} for text in list(truth)[:200]])
    rows = [{"id": f"T{number}", "name": name, "description": MARKUP} for number, name in enumerate([*names, "spare"])]
    listed = write_rows("topics.csv", rows)
    page.goto(launch("review", inbox, "--topic-list", listed).url)
    expect(page.locator(".description").first).to_have_text(MARKUP)
    page.get_by_label("Drop spare").click()
    expect(page.locator("#toast")).to_contain_text("Dropped “spare”")
    expect(page.locator("#topics tbody tr")).to_have_count(len(names))

    page.get_by_role("link", name="Retrain and export").click()
    expect(page.locator("#quality")).to_contain_text("Quality is unknown")
    page.get_by_role("link", name="Make spot checks").click()
    for number in range(1, 11):
        expect(page.get_by_text(f"Check {number} of up to 40")).to_be_visible()
        expect(page.locator("#choices :checked")).to_have_count(0)
        topics = truth[page.locator(".document").text_content()]
        page.request.post(page.locator("#choices").evaluate("form => form.action"), data={"topics": topics})
        page.reload()
    retrain(page)
    expect(page.locator("#quality")).to_contain_text("From 10 spot checks")
    for path in "/unsure", "/suspects", "/history", "/try":
        assert page.goto(urljoin(page.url, path)).ok
    page.get_by_label("A text to tag").fill("A question about billing and my invoice")
    expect(page.locator("#tried .rows").first).to_contain_text("billing")
    assert page.request.get(urljoin(page.url, "/export/reference")).status == 404
