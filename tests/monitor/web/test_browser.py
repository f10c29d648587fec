"""The pages in Chromium, on a desktop and on a phone."""

import json
import re
import shutil
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from telluria.models.times import HOUR_US
from telluria.monitor.jobs.alerts import actions
from telluria.monitor.store.database import Store
from tests.monitor.web.monitors import ANALYST, HUALIEN, served
from tests.monitor.web.scripts import AT_PLACE, CUT_OFF, DRAWN, TOWN_LABEL, VIEW

PATIENCE_MS = 120_000
ODD_NAME = '<img src=x onerror=alert(1)> "a/b?" %{x} &\nc'
DEVICES = {
    "desktop": {"viewport": {"width": 1366, "height": 768}},
    "phone": {"viewport": {"width": 390, "height": 800}, "is_mobile": True, "has_touch": True},
}
expect.set_options(timeout=PATIENCE_MS)

on_a_phone = pytest.mark.parametrize("page", ["phone"], indirect=True)
on_both = pytest.mark.parametrize("page", DEVICES, indirect=True)


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("the browser tests need Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])


@pytest.fixture(scope="module")
def address(aftermath):
    with served(aftermath.directory) as found:
        yield found


@pytest.fixture
def page(browser, request):
    """A test fails if its page throws, breaks the content policy or asks another host for anything."""
    device = getattr(request, "param", "desktop")
    page, faults = browser.new_page(**DEVICES[device], timezone_id="America/Lima"), []
    page.touch = device == "phone"
    page.set_default_timeout(PATIENCE_MS)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: faults.append(dialog))
    page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
    page.on(
        "request",
        lambda asked: asked.url.startswith(("http://127.0.0.1", "data:")) or faults.append(asked.url),
    )
    yield page
    page.close()
    assert not faults


def visit(page, address):
    page.goto(address)
    page.wait_for_function(DRAWN)


def press(page, target):
    (target.tap if page.touch else target.click)()


def press_map(page, position):
    (page.locator("#map canvas").tap if page.touch else page.locator("#map canvas").click)(position=position)


def chosen(page, name):
    return parse_qs(urlsplit(page.evaluate("location.href")).query).get(name, [None])[0]


def after_an_update(page):
    for _ in range(2):
        with page.expect_response(re.compile("/api/marks")):
            page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")


def pinch(page):
    box, session = page.locator("#map canvas").bounding_box(), page.context.new_cdp_session(page)
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    for kind, spread in (("touchStart", 20), ("touchMove", 40), ("touchMove", 80), ("touchEnd", 0)):
        fingers = [{"x": x + side * spread, "y": y, "id": side + 1} for side in (-1, 1) if spread]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})


@on_both
def test_a_zoom_stays_is_in_the_address_and_has_a_way_back(page, address):
    visit(page, address)
    whole = page.evaluate(VIEW)
    page.locator("#map canvas").scroll_into_view_if_needed()
    if page.touch:
        pinch(page)
    else:
        page.locator("#map canvas").hover(position={"x": 400, "y": 250})
        page.mouse.wheel(0, -300)
    expect(page).to_have_url(re.compile("view="))
    zoomed = page.evaluate(VIEW)
    assert zoomed[2] < 0.6 * whole[2] and chosen(page, "place") is None
    after_an_update(page)
    press(page, page.locator("#controls").get_by_text("Shaking"))
    expect(page.locator("#layer-title")).to_contain_text("strong shaking")
    assert page.evaluate(VIEW) == pytest.approx(zoomed, rel=0.01)
    visit(page, page.url)
    expect(page.get_by_label("Shaking", exact=True)).to_be_checked()
    expect(page.locator("#map .legend")).to_contain_text("75%")
    assert page.evaluate(VIEW) == pytest.approx(zoomed, rel=0.01)
    press(page, page.get_by_role("button", name="Show it all"))
    assert page.evaluate(VIEW) == pytest.approx(whole, rel=0.1) and chosen(page, "view") is None


@on_both
def test_a_tap_chooses_the_town_or_the_very_cell_and_back_undoes_it(page, address):
    visit(page, f"{address}/?view=24.05,121.65,60&layer=shaking")
    press_map(page, page.evaluate(TOWN_LABEL, [23.9769, 121.6044]))
    expect(page.locator("#place h1")).to_have_text(re.compile("^Hualien City"))
    told = page.locator("#pin" if page.touch else "#cell")
    expect(told).to_contain_text("Strong shaking in this cell within 7 days")
    expect(told).to_be_in_viewport()
    press_map(
        page, page.evaluate(AT_PLACE, [24.162, 121.696])
    )  # on the ring of an earthquake in the next cell
    expect(page.locator("#place h1")).to_contain_text("24.16°N 121.70°E")
    assert float(chosen(page, "place").split(",")[1]) < 121.7
    page.go_back()
    expect(page.locator("#place h1")).to_have_text(re.compile("^Hualien City"))
    expect(page.locator("#history path.steps")).to_have_count(4)


def test_a_town_and_the_map_by_keyboard_alone(page, address):
    visit(page, address)
    for _ in range(20):
        page.keyboard.press("Tab")
        if page.locator("#search:focus").count():
            break
    page.keyboard.type("tainan")
    expect(page.locator("#suggestions a").first).to_contain_text("Tainan")
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#place h1")).to_contain_text("Tainan")
    expect(page.locator("#map canvas")).to_be_focused()
    page.wait_for_function(f"() => ({VIEW})()[2] === 150")
    for key in ("+", "ArrowRight", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#place h1")).not_to_contain_text("120.21°E")
    latitude, longitude, km = page.evaluate(VIEW)
    place = [float(degrees) for degrees in chosen(page, "place").split(",")]
    assert place == pytest.approx([latitude, longitude], abs=2e-4)  # the address rounds it
    assert km == 100 and longitude > 120.3
    expect(page.locator("#map output")).to_contain_text("usually")
    page.keyboard.press("Escape")
    expect(page.locator("#place")).to_have_count(0)


@on_both
def test_the_whole_page_goes_to_a_time_that_is_typed_or_slid_to(page, address):
    visit(page, address)
    page.locator("#time").fill("2024-04-02T20:00")
    expect(page.locator("#archived")).to_contain_text("2024-04-02 20:00")
    assert chosen(page, "at") == "2024-04-02T12:00Z"  # the monitor's zone, not the browser's
    expect(page.locator("#sequence, #alerts")).to_have_count(0)
    press(page, page.locator("#controls").get_by_text("30 days"))
    expect(page.locator("#followed")).to_contain_text("12 of 30 days so far")
    page.locator("#slider").focus()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#sequence")).to_contain_text("ML 7.2")
    press(page, page.get_by_role("link", name="Back to now"))
    expect(page.locator("#time")).to_have_value(re.compile("2024-04-15"))


def test_a_page_updates_around_a_selection_and_says_when_it_has_lost_its_monitor(page, own_aftermath):
    with served(own_aftermath.directory) as address:
        visit(page, address)
        page.locator("#alerts h2").dblclick(position={"x": 15, "y": 8})
        with Store(own_aftermath.directory) as store:
            actions.decide(store, own_aftermath.awaited.alert, True, "Analyst")
            store.put("clock_us", store.clock_us + HOUR_US)
        expect(page.locator("#alerts")).to_contain_text("Tainan")
        assert page.evaluate("String(getSelection())").strip() == "Alerts"
        expect(page.locator("#lost")).to_be_hidden()
    expect(page.locator("#lost")).to_be_visible()
    with served(own_aftermath.directory, int(address.rpartition(":")[2]), visitors_see="nothing"):
        expect(page.get_by_label("Your token")).to_be_visible()
        expect(page.locator("#lost")).to_be_hidden()
        page.get_by_label("Your token").fill(ANALYST)
        page.keyboard.press("Enter")
        expect(page.locator("#alerts")).to_contain_text("Tainan")


@on_a_phone
def test_approving_takes_one_link_and_one_tap_and_the_bulletin_fits_one_page(page, own_aftermath):
    with served(own_aftermath.directory, visitors_see="nothing") as address:
        visit(page, address + own_aftermath.link("Analyst", own_aftermath.awaited))
        expect(page.get_by_role("button", name="Approve")).to_be_in_viewport(ratio=1)
        page.get_by_role("button", name="Approve").tap()
        expect(page.locator(".badge.good")).to_have_text("approved")
        for language in ("en", "zh-TW"):
            page.goto(f"{address}/bulletin?language={language}")
            expect(page.locator("#now a")).to_have_count(2)
            assert (
                len(
                    re.findall(
                        rb"/Type /Page\b", page.pdf(format="A4", margin={"top": "15mm", "bottom": "15mm"})
                    )
                )
                == 1
            )


@on_a_phone
def test_the_switch_to_chinese_keeps_the_view_and_is_remembered(page, address):
    visit(page, f"{address}/?place={HUALIEN}")
    page.get_by_role("button", name="Zoom in").tap()
    expect(page).to_have_url(re.compile("view="))
    view = chosen(page, "view")
    page.get_by_role("link", name="中文").tap()
    expect(page.locator("#place h1")).to_contain_text("花蓮")
    assert chosen(page, "view") == view
    page.get_by_role("link", name="序列", exact=True).tap()
    expect(page.locator("h1")).to_have_text("地震序列")


@on_a_phone
def test_nothing_is_cut_off_at_390_pixels(page, address, aftermath, history):
    sequence = aftermath.released.finding.cause.sequence
    with served(history) as stations:
        for path in (
            *(
                f"{address}/{path}"
                for path in (f"?place={HUALIEN}&at=2024-04-05", f"sequences/{sequence}", "alerts")
            ),
            *(
                f"{stations}/{path}"
                for path in ("", "stations", "stations/detail?code=SHCH", "skill", "health")
            ),
            f"{address}/sequences/{sequence}?language=zh-TW",
        ):
            visit(page, path)
            assert (path, page.evaluate(CUT_OFF)) == (path, [])


def test_a_station_is_reached_from_its_place_and_its_charts_can_be_read(page, history):
    with served(history) as address:
        visit(page, f"{address}/?layer=stations")
        assert page.evaluate("document.documentElement.scrollHeight <= innerHeight")
        expect(page.locator(".simulated")).to_be_in_viewport()
        press_map(page, page.evaluate(AT_PLACE, [24.1183, 121.625]))
        expect(page.locator("#cell")).to_contain_text("reliable")
        page.locator("#place").get_by_role("link", name="SHCH").click()
        expect(page.locator("#shift .legend")).to_contain_text("0.95+")
        page.locator("#states").get_by_text("3 days").click()
        expect(page.locator("#series")).to_contain_text("Each point is one window")
        page.get_by_role("img", name="V, variance").press("ArrowLeft")
        expect(page.locator("#series output:visible")).to_contain_text(
            re.compile(r"2012-12-31 .* channel 2: \d")
        )


def test_a_real_station_shows_its_burst_and_names_stay_text(shared, telluria, tmp_path, serving, page):
    telluria("init", tmp_path, "--region", "taiwan")
    with (tmp_path / "telluria.toml").open("a") as config:
        config.write(f"[stations.{json.dumps(ODD_NAME)}]\nlatitude = 22.0\nlongitude = 119.0\n")
    telluria("replay", tmp_path, "--waveforms", shared / "geoelectric/huzs/HUZS_1Hz_volts.mseed3")
    with serving("view", tmp_path, "--port", 0) as (address, _):
        visit(page, address)
        expect(page.locator(".simulated")).to_have_count(0)
        expect(page.locator(".chip", has_text="HUZS")).to_contain_text("learning")
        page.locator("#map canvas").hover(position=page.evaluate(AT_PLACE, [22.0, 119.0]))
        expect(page.locator("#map output")).to_contain_text(ODD_NAME[:-2])
        page.locator(".chip", has_text="onerror").click()
        expect(page.locator("h1")).to_have_text(ODD_NAME)
        page.get_by_role("link", name="Health").click()
        page.get_by_role("link", name="HUZS").click()
        expect(page.locator("#waveforms figcaption").first).to_contain_text("burst")
        expect(page.locator("#waveforms path.line")).to_have_count(2)
        expect(page.locator("#shift")).to_contain_text("Not tested yet")
        expect(page.locator("main img")).to_have_count(0)
