import json
import shutil
import socket
import subprocess

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from telluria.monitor.store.database import Store

PATIENCE_MS = 120_000
ODD_NAME = '<img src=x onerror=alert(1)> "a/b?" %{x} &\nc'
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("the browser tests need Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    """A test fails if its page throws, breaks the content policy or asks another host for anything."""
    page, faults = browser.new_page(viewport={"width": 1366, "height": 768}), []
    page.set_default_timeout(PATIENCE_MS)
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
    page.on(
        "request",
        lambda asked: asked.url.startswith(("http://127.0.0.1", "data:")) or faults.append(asked.url),
    )
    yield page
    page.close()
    assert not faults


def wait_for(page, chart, condition):
    """Until a chart's traces, `data`, meet a condition."""
    script = f"() => {{ const data = document.getElementById('{chart}').data; return data && {condition}; }}"
    page.wait_for_function(script)


def click_place(page, latitude, longitude):
    x, y = page.evaluate(
        "([lon, lat]) => { const {xaxis, yaxis} = document.getElementById('map')._fullLayout;"
        " return [xaxis.l2p(lon), yaxis.l2p(lat)]; }",
        [longitude, latitude],
    )
    page.locator("#map").click(position={"x": x, "y": y}, force=True, delay=100)


def test_the_map_and_a_station_as_a_seismologist_uses_them(history, serving, page):
    with serving("view", history) as (address, _):
        page.goto(address)
        title = page.locator("#layer-title")
        expect(title).to_have_text("Chance of ML 5 or more in a cell within 7 days")
        expect(page.locator(".simulated")).to_be_in_viewport()
        wait_for(page, "map", "data.find((trace) => trace.name === 'coast').x.length > 500")
        assert page.evaluate("document.documentElement.scrollHeight <= innerHeight")
        for choice, shown in (
            ("30 days", "within 30 days"),
            ("M6+", "ML 6 or more"),
            ("Gain", "over the usual"),
            ("Shaking", "MMI VI"),
        ):
            page.locator("#controls").get_by_text(choice).click()
            expect(title).to_contain_text(shown)
        page.reload()
        expect(title).to_have_text("Chance of shaking at MMI VI or more within 30 days")

        page.locator("#slider").fill("1")
        expect(page.locator("#archived")).to_contain_text("From the archive, as of 2012-01-0")
        page.get_by_role("button", name="Now").click()
        expect(page.locator("#archived")).to_be_hidden()
        click_place(page, 25.55, 119.05)
        expect(page.locator("#history-title")).to_have_text("25.55°, 119.05°: ML 6+ within 30 days")
        wait_for(page, "history-chart", "data[1].y.length > 360")

        page.get_by_text("Active stations").click()
        expect(title).to_contain_text("Reliable stations")
        click_place(page, 24.1183, 121.625)
        expect(page.locator("h1")).to_have_text("SHCH")
        for chart in ("shift", "paper"):
            wait_for(page, chart, "data[0].z.flat().some((r_d) => r_d >= 0.95)")
        expect(page.locator("#paper-figures")).to_contain_text("GCL")
        page.get_by_text("3 days", exact=True).first.click()
        wait_for(page, "series", "data.at(-1).y.length > 140")

        page.get_by_role("link", name="Skill").click()
        for chart in ("records", "running", "reliability", "molchan", "quantiles"):
            wait_for(page, chart, "data.length > 1")


def test_a_page_updates_itself_and_says_when_it_has_lost_its_hub(copy, serving, page):
    with serving("view", copy) as (address, _):
        page.goto(f"{address}/stations")
        expect(page.locator("#clock")).to_have_text("2012-12-31 06:00 UTC")
        with Store(copy) as store:
            store.put("clock_us", store.clock_us + 2 * 3600 * 10**6)
        expect(page.locator("#clock")).to_have_text("2012-12-31 08:00 UTC")
        expect(page.get_by_text("silent")).to_have_count(3)
        expect(page.locator("#lost")).to_be_hidden()
    expect(page.locator("#lost")).to_be_visible()
    with serving("view", copy, "--port", address.rpartition(":")[2]):
        expect(page.locator("#lost")).to_be_hidden()
        page.goto(f"{address}/nowhere")
        with Store(copy) as store:
            store.put("clock_us", store.clock_us + 3600 * 10**6)
        expect(page.locator("#clock")).to_have_text("2012-12-31 09:00 UTC")
        expect(page.locator("#lost")).to_be_hidden()


def test_a_real_station_is_learning_beside_the_real_map_and_names_stay_text(
    shared, telluria, tmp_path, serving, page
):
    telluria("init", tmp_path, "--region", "taiwan")
    with (tmp_path / "telluria.toml").open("a") as config:
        config.write(f"[stations.{json.dumps(ODD_NAME)}]\nlatitude = 22.0\nlongitude = 119.0\n")
    records = ("geoelectric/huzs/HUZS_1Hz_volts.mseed3", "catalogs/taiwan/GDMScatalog_2000-2025_ML3.csv.gz")
    telluria("replay", tmp_path, "--waveforms", shared / records[0], "--catalog", shared / records[1])
    with serving("view", tmp_path, "--port", 0) as (address, _):
        page.goto(address)
        expect(page.locator("#issued")).to_contain_text("issued 2020-08-03")
        expect(page.locator(".simulated")).to_have_count(0)
        expect(page.locator(".chip", has_text="HUZS")).to_contain_text("learning")
        expect(page.locator("#map .textpoint", has_text="onerror")).to_contain_text(ODD_NAME[:-2])
        page.locator(".chip", has_text="onerror").click()
        expect(page.locator("h1")).to_have_text(ODD_NAME)
        page.get_by_role("link", name="Health").click()
        expect(page.get_by_role("row", name="HUZS")).to_contain_text("last 2020-08-01 01:")
        page.get_by_role("link", name="HUZS").click()
        wait_for(page, "series", "data.at(-1).y.filter(Boolean).length > 70")
        expect(page.locator("#shift")).to_contain_text("Not tested yet")
        expect(page.locator("main img")).to_have_count(0)


def test_a_hub_whose_port_is_taken_runs_on_and_serves_once_it_is_free(tmp_path, telluria):
    with socket.create_server(("127.0.0.1", 0)) as holder:
        port = holder.getsockname()[1]
        (tmp_path / "telluria.toml").write_text(f'[region]\npreset = "taiwan"\n[web]\nport = {port}\n')
        hub = subprocess.Popen([*telluria.command, "run", tmp_path], stderr=subprocess.PIPE, text=True)
        refusal = next(line for line in hub.stderr if "cannot listen" in line)
    with hub:
        try:
            assert f"port {port}: Address already in use" in refusal
            assert any("the pages are at" in line for line in hub.stderr)
            assert (
                httpx.get(f"http://127.0.0.1:{port}/healthz", timeout=120, trust_env=False).json()["status"]
                == "ok"
            )
        finally:
            hub.terminate()
    assert hub.returncode == 0
