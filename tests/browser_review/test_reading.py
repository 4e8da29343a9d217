"""A reviewer can read a chat, sources, tool calls and files. Set SCREENSHOTS to a folder to see them."""

import pytest
from playwright.sync_api import expect

from browser_review import desk
from support.api import checks
from support.browser import axe_violations

DEVICES = {
    "desktop": {"viewport": {"width": 1200, "height": 720}},
    "phone": {"viewport": {"width": 360, "height": 640}, "has_touch": True},
}
on_each_device = pytest.mark.parametrize("tab", DEVICES.values(), ids=DEVICES, indirect=True)


def is_readable(tab, words):
    """Say whether the first line of the element with these words is on the screen, and nothing covers it."""
    return (
        tab.page.locator(".page")
        .get_by_text(words)
        .first.evaluate("""(element) => {
        const { left, top } = element.getBoundingClientRect();
        return element.contains(element.getRootNode().elementFromPoint(left + 4, top + 12));
    }""")
    )


@on_each_device
@pytest.mark.parametrize(
    ("make", "question", "reply"),
    [
        (desk.chat, desk.QUESTION, "Two ways to export"),
        (desk.sourced, desk.QUESTION, "Only XLSX"),
        (desk.agent, "Order A1 is late", "Done, I have"),
    ],
    ids=["chat", "sources", "agent"],
)
def test_the_question_and_the_reply_are_on_the_first_screen(tab, request, make, question, reply):
    tab.open(make(tab.client))
    tab.screenshot(request.node.callspec.id)
    assert is_readable(tab, question)
    assert is_readable(tab, reply)
    assert axe_violations(tab.page) == []
    tab.press("x")
    tab.screenshot(f"{request.node.callspec.id}-correcting")
    assert is_readable(tab, reply)


@on_each_device
def test_sources_are_numbered_and_the_reply_stays_in_view_while_they_are_read(tab):
    tab.open(desk.sourced(tab.client))
    sources = tab.page.locator(".context ol > li")
    expect(sources).to_have_count(5)
    expect(sources.last).to_have_css("list-style-type", "decimal")
    tab.press("x")
    sources.last.scroll_into_view_if_needed()
    assert is_readable(tab, "Only XLSX")


def test_earlier_turns_the_rule_and_the_source_are_folded_and_stay_open_during_a_correction(tab):
    feature = tab.open(desk.chat(tab.client))
    tab.shows("30 earlier turns")
    expect(tab.page.get_by_role("cell", name="65,000")).to_be_visible()
    expect(tab.page.locator("pre")).to_contain_text("    save(page)")
    folded = [tab.page.locator(".page").get_by_text(words) for words in ("Question 7,", "SAML", "|---|")]
    assert [part.count() for part in folded] == [0, 0, 0]
    tab.press("h", "r", "m", "x", "2", *"30 days, guaranteed", "Enter")
    for part in folded:
        expect(part).to_be_visible()
    tab.press("s")
    tab.says("Kept as a case")
    assert [check["any"] for check in checks(feature)] == [["30 days, guaranteed"]]


def test_each_call_shows_its_arguments_and_what_came_of_it(tab):
    tab.open(desk.agent(tab.client))
    expect(tab.page.locator(".model .calls > li")).to_have_text(
        [
            "find_order order_id: A1 status: late, total: 40",
            "cancel_order order_id: A1, fee: 5 Cancelled.",
            "find_order order_id: B2 Error: KeyError: B2",
        ]
    )


def test_what_was_kept_is_shown_and_the_types_are_not(tab):
    feature = tab.client.feature("kept", verdicts=["a", "b"], rule="Choose.")
    input = {
        "items": [{"id": "1", "ticket_id": 7}],
        "context": {"ticket": {"subject": "Okta loops", "body": "Nobody can get in."}},
        "types": {"ticket": "shop.Ticket"},
    }
    feature.record(input=input, output={"verdicts": {"1": "a"}})
    tab.open(feature)
    assert is_readable(tab, "Nobody can get in.")
    expect(tab.page.get_by_role("main")).not_to_contain_text("shop.Ticket")


def test_markdown_runs_nothing_requests_nothing_and_links_only_to_the_web(tab):
    trap = f"{tab.base}/trap"
    html = f'<img src="{trap}" onerror="alert(1)"><script>alert(1)</script>'
    prose = f"""{html}

![chart]({trap}.png) [one](javascript:alert(1)) [two](data:text/html,x) [three](/review)
[four](mailto:a@b.example) <ftp://a.example> [five](JaVaScRiPt&#58;alert(1))
![six](data:image/png;base64,AAAA) https://a.example/b &lt;b&gt;"""
    requested = []
    tab.page.on("request", lambda request: requested.append(request.url))
    tab.open(desk.replying(tab.client, "odd", {"question": "Why?"}, None, {"prose": prose}))
    reply = tab.page.locator(".markdown")
    expect(reply).to_contain_text(html)
    assert reply.locator("*").evaluate_all("(all) => all.map((one) => one.href ?? one.localName)") == [
        *["p", trap, "p", f"{trap}.png", "br", "br", "https://a.example/b"]
    ]
    assert not [url for url in requested if "trap" in url]


@on_each_device
def test_a_scanned_invoice_is_shown_with_its_fields(tab, request):
    tab.open(desk.invoice(tab.client, desk.scan(tab.page)))
    picture = tab.page.get_by_role("img", name="PNG image")
    assert picture.evaluate("async (image) => (await image.decode(), image.naturalWidth)") > 300
    tab.screenshot(f"{request.node.callspec.id}-invoice")
    expect(picture).to_be_in_viewport()
    assert is_readable(tab, "2026-01-02")
    assert axe_violations(tab.page) == []


def test_a_pdf_of_10_mb_is_shown_and_can_be_downloaded(tab):
    tab.open(desk.invoice(tab.client, desk.pdf(padding=10_000_000)))
    expect(tab.page.locator("iframe")).to_have_attribute("title", "PDF, 10 MB")
    with tab.page.expect_download() as download:
        tab.page.get_by_role("link", name="Download").click()
    assert download.value.suggested_filename == "file.pdf"
    assert download.value.path().stat().st_size > 10_000_000
    tab.screenshot("pdf")


@pytest.mark.parametrize("media_type", ["image/svg+xml", "text/html", "application/pdf"])
def test_a_file_never_runs_on_the_reviews_origin(tab, media_type):
    trap = f"{tab.base}/trap"
    content = f"""<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><image href="{trap}"/>
        <script>localStorage.ran = 1</script><!-- {"x" * 5000} --></svg>"""
    requested = []
    tab.page.on("request", lambda request: requested.append(request.url))
    tab.open(desk.invoice(tab.client, desk.as_file(media_type, content.encode())))
    address = tab.page.get_by_role("link", name="Download").get_attribute("href")
    tab.page.evaluate("(address) => void open(address)", address)  # as "Open link in new tab" does
    tab.page.wait_for_timeout(500)
    assert tab.page.evaluate("localStorage.ran") is None
    assert trap not in requested
