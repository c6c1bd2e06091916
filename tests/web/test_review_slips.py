"""Slips of the hand, second tabs and small screens, in a real browser."""

import socket
import threading

import pytest
import uvicorn
from playwright.sync_api import expect

from topicset.review.documents import document_key
from topicset.web.review_site import review_app

COPIED = "My parcel has not arrived, the courier tracking says delivery is late"
LONG_ENDING = "and that is the very end of it"
SETTLED = 500  # milliseconds, after which the same action may be taken again


@pytest.fixture
def review(open_review, files, write_rows):
    tags = ["account", "delivery", "delivery", "delivery", "returns", "delivery"]
    write_rows("tagged.csv", files.reference_rows + [{"id": "x", "text": COPIED, "topics": cell} for cell in tags])
    long_text = "The screws are missing and the instructions skip a step of the assembly. " * 6 + LONG_ENDING
    extra = [{"id": "x", "text": text} for text in (long_text, "zzzz qqqq")]
    write_rows("inbox.csv", files.new_rows + extra)
    return open_review()


@pytest.fixture
def url(review):
    """The site, served from a thread so that a test can look at its review."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(review_app(review), log_level="warning", ws="none"))
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = True
        thread.join()


def idle(page):
    page.wait_for_selector("body:not([aria-busy])")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        idle(page)


def decide_some(review, n):
    for position in review.unsure()[-n:]:
        review.tag(review.documents.all[position].key, ["billing"])


def test_a_second_tab_is_refused_and_shown_the_newer_state(page, url, review):
    older = page.context.new_page()
    for tab in page, older:
        tab.goto(f"{url}/unsure?at=1")
    first = page.locator(".document").inner_text()
    press(page, "Enter")
    press(older, "3", "Enter")
    expect(older.locator("#toast.failed")).to_contain_text("decided elsewhere: Tagged")
    assert older.locator(".document").inner_text() == page.locator(".document").inner_text() != first
    assert len(review.ledger.history) == 1

    page.wait_for_timeout(SETTLED)
    press(page, "Enter")
    press(older, "u")
    expect(older.locator("#toast.failed")).to_contain_text("Nothing was undone")
    assert len(review.ledger.entries) == 2
    press(page, "u")
    expect(page.locator("#toast")).to_contain_text(f"Undone: {review.describe(review.entry(2))}")
    page.locator("#toast").get_by_role("button", name="Redo").click()
    expect(page.locator("#toast")).to_contain_text("Redone")
    press(page, "u", "y")
    assert len(review.ledger.entries) == 2


def test_typing_outside_a_field_changes_nothing(page, url, review):
    decide_some(review, 3)
    version = review.version
    for path, words in ("/", "Account closure"), ("/unsure", "Account closure 2"), ("/suspects", "unusual tax"):
        page.goto(url + path)
        page.get_by_role("checkbox").first.focus()
        ticks = page.locator(":checked").count()
        page.keyboard.type(f"{words}\n", delay=20)
        assert page.locator(":checked").count() == ticks
    page.goto(f"{url}/suspects")
    page.keyboard.type("urgent", delay=20)
    page.wait_for_timeout(SETTLED)
    assert review.version == version

    page.goto(f"{url}/unsure")
    held = []
    page.route("**/review/documents/*", lambda route: held.append(route))
    with page.expect_request("**/review/documents/*"):
        page.keyboard.press("Enter")
    page.keyboard.type("Accou", delay=20)
    held[0].continue_()
    idle(page)
    page.keyboard.type("nt closure", delay=20)
    page.wait_for_timeout(SETTLED)
    assert len(review.ledger.entries) == len(review.ledger.history) == 4


def test_a_double_press_acts_once(page, url, review):
    def twice(first, second):
        first()
        idle(page)
        second()
        idle(page)
        page.wait_for_timeout(SETTLED)

    def double_click(button):
        button.hover()
        twice(*(lambda n=n: (page.mouse.down(click_count=n), page.mouse.up(click_count=n)) for n in (1, 2)))

    decide_some(review, 3)
    page.goto(f"{url}/history")
    double_click(page.get_by_role("button", name="Undo").first)
    assert len(review.ledger.entries) == 2
    page.goto(url)
    double_click(page.get_by_role("button", name="Dismiss").first)
    assert len(review.ledger.entries) == 3
    page.goto(f"{url}/unsure")
    page.clock.install()
    page.clock.pause_at(2**31)  # so that the second press is soon after the first, however slow this machine is
    for _ in range(2):
        page.keyboard.press("Enter")
        while page.evaluate("document.body.ariaBusy"):
            page.wait_for_timeout(20)
    assert len(review.ledger.entries) == 4


def test_escape_drops_a_half_typed_topic_and_a_typo_is_questioned(page, url, review):
    page.goto(f"{url}/unsure")
    expect(page.locator(".unfamiliar")).to_be_visible()
    expect(page.get_by_role("button", name="Save with no topic")).to_be_visible()
    press(page, "a")
    page.keyboard.type("half a na")
    press(page, "Escape", "Enter")
    assert review.entry(1).decision.topics == []

    for choice, number in ("Cancel", 1), ("Use “billing”", 2), ("Create “biling”", 3):
        page.reload()
        press(page, "a")
        page.keyboard.type("biling\n\n")
        expect(page.get_by_role("dialog")).to_contain_text("looks like “billing”")
        page.get_by_role("button", name=choice).click()
        idle(page)
        assert len(review.ledger.entries) == number
        assert ("biling" in review.ledger.topic_counts) == choice.startswith("Create")
    assert "billing" in review.entry(2).decision.topics


def test_a_group_is_named_in_parts_and_keeps_its_ticks(page, url, review):
    page.goto(url)
    group = page.locator(".group").first
    boxes = group.locator("[name=member]")
    n_members = boxes.count()
    group.get_by_text("more member").click()
    member = page.locator(".member", has=page.locator(".excerpt", has_text="assembly. The screws")).first
    member.get_by_text("Whole text").click()
    expect(member.locator(".document")).to_contain_text(LONG_ENDING)

    group.get_by_role("button", name="Tick none").click()
    boxes.nth(0).check()
    boxes.nth(2).check()
    group.get_by_label("Name of the topic").fill("screws")
    page.get_by_role("link", name="Topics").click()
    page.get_by_role("link", name="New groups").click()
    group.get_by_role("button", name="Accept 2").click()
    expect(group).to_contain_text("the rest")
    expect(group.locator(":checked")).to_have_count(n_members - 2)
    assert review.ledger.topic_counts["screws"] == 2

    page.locator("#toast").get_by_role("button", name="Undo").click()
    expect(boxes).to_have_count(n_members)
    expect(group.locator(":checked")).to_have_count(2)
    group.get_by_role("button", name="Tick all").click()
    expect(group.locator(":checked")).to_have_count(n_members)


def test_topics_are_searched_sorted_and_visibly_renamed_or_not(page, url, review):
    page.goto(f"{url}/topics")
    names = page.locator("#topics tr:visible [name=new]")
    page.get_by_label("Sort the topics").select_option("name")
    assert [name.input_value() for name in names.all()] == sorted(review.ledger.topic_counts)
    page.get_by_label("Search the topics").fill("BILL")
    expect(names).to_have_count(1)
    names.fill("bills")
    page.get_by_label("Search the topics").click()
    expect(page.locator(".unsaved:visible")).to_contain_text("Not saved")
    names.press("Escape")
    expect(names).to_have_value("billing")
    names.fill("bills")
    page.get_by_role("button", name="Rename").click()
    expect(page.get_by_label("Rename bills")).to_be_visible()
    expect(names).to_have_count(1)
    expect(page.locator(".unsaved:visible")).to_have_count(0)

    review.rename("returns", "billing")
    page.goto(f"{url}/history")
    page.get_by_role("button", name="Undo").last.click()
    expect(page.get_by_role("dialog")).to_contain_text("undone too: Renamed “returns” to “billing”")
    page.get_by_role("dialog").get_by_role("button", name="Undo").click()
    expect(page.locator("#undone .row")).to_have_count(2)
    page.locator("#undone").get_by_role("button", name="Redo").first.click()
    expect(page.locator(".history .row")).to_have_count(2)


def test_a_long_list_of_topics_is_shown_in_part_and_searched_whole(page, url, review):
    review.tag(review.documents.written[0], [f"extra {number}" for number in range(120)])
    page.goto(f"{url}/topics")
    rows = page.locator("#topics tbody tr")
    expect(rows).to_have_count(50)
    page.get_by_label("Search the topics").fill("extra 119")
    page.get_by_label("Rename extra 119").fill("a draft")
    page.reload()
    page.get_by_role("button", name="Show more").click()
    expect(rows).to_have_count(len(review.ledger.topic_counts))
    expect(page.get_by_label("Rename extra 119")).to_have_value("a draft")
    expect(page.locator("#more")).to_be_hidden()

    page.get_by_label("Merge").fill("extra 7")
    page.get_by_label("into").fill("billing")
    press(page, "Enter")
    expect(page.locator("#toast")).to_contain_text("Merged “extra 7” into “billing”")


def test_small_screens(page, url, review, monkeypatch):
    covered_by_toast = """() => {
        const toast = document.querySelector("#toast form").getBoundingClientRect();
        const controls = [...document.querySelectorAll("#page :is(a, button, input):not(#toast *)")];
        const meets = (box) => box.top < toast.bottom && box.bottom > toast.top && box.right > toast.left;
        return controls.filter((control) => meets(control.getBoundingClientRect())).length;
    }"""
    page.set_viewport_size({"width": 1366, "height": 625})
    [position] = set(review.suspects()) & set(review.documents.copies[document_key(COPIED)])
    page.goto(f"{url}/suspects?at={review.suspects().index(position)}")
    expect(page.locator(".copies")).to_contain_text("6 rows have this text")
    before = review.ledger.topics
    press(page, "x")
    expect(page.locator("#toast")).to_contain_text("Kept the tags")
    assert review.ledger.topics == before
    assert page.evaluate(covered_by_toast) == 0

    page.set_viewport_size({"width": 360, "height": 560})
    page.goto(f"{url}/unsure")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#toast")).to_contain_text("Tagged")
    assert page.evaluate("scrollY") == page.evaluate(covered_by_toast) == 0

    finished = threading.Event()
    monkeypatch.setattr(review, "retrain", lambda progress: finished.wait(60))
    page.goto(f"{url}/model")
    page.get_by_role("button", name="Retrain").click()
    expect(page.locator("#training")).to_be_visible()
    width = page.locator(".retrain .grow").bounding_box()["width"]
    finished.set()
    assert width > 200
