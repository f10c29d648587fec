"""The map, the charts and an approval in Firefox, which Playwright cannot drive as Debian builds it."""

import shutil

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

from tests.monitor.web.monitors import served
from tests.monitor.web.scripts import CUT_OFF, DRAWN, TOWN_LABEL, VIEW


class Firefox(webdriver.Firefox):
    def call(self, function, *arguments):
        return self.execute_script(f"return ({function})(...arguments)", *arguments)

    def until(self, condition):
        WebDriverWait(self, 120, 0.2).until(lambda _: condition())

    def part(self, selector):
        return self.find_element("css selector", selector)

    def until_text(self, selector, text):
        read = "(selector) => document.querySelector(selector)?.textContent ?? ''"
        self.until(lambda: text in self.call(read, selector))

    def visit(self, address):
        self.get(address)
        self.until(lambda: self.call(DRAWN))


@pytest.fixture(scope="module")
def firefox():
    program, driver = shutil.which("firefox-esr") or shutil.which("firefox"), shutil.which("geckodriver")
    if not (program and driver):
        pytest.skip("this test needs Firefox and geckodriver")
    options = webdriver.FirefoxOptions()
    options.binary_location, options.enable_bidi = program, True
    options.add_argument("-headless")
    with Firefox(options, webdriver.FirefoxService(driver)) as browser:
        yield browser


@pytest.mark.parametrize(("width", "height"), [(1366, 768), (390, 800)])
def test_someone_on_duty(firefox, own_aftermath, width, height):
    firefox.browsing_context.set_viewport(firefox.current_window_handle, {"width": width, "height": height})
    with served(own_aftermath.directory) as address:
        firefox.visit(f"{address}/?view=24.05,121.65,120")
        assert firefox.call("() => innerWidth") == width
        firefox.part("[data-zoom='2']").click()
        firefox.until(lambda: firefox.current_url.endswith(",60"))
        canvas = firefox.part("#map canvas")
        firefox.call("(canvas) => canvas.scrollIntoView({block: 'center'})", canvas)
        label, size = firefox.call(TOWN_LABEL, [23.9769, 121.6044]), canvas.size
        offset = round(label["x"] - size["width"] / 2), round(label["y"] - size["height"] / 2)
        ActionChains(firefox).move_to_element_with_offset(canvas, *offset).click().perform()
        firefox.until_text("#place h1", "Hualien City")
        firefox.until_text("#history", "Strong shaking within 7 days")
        assert firefox.call(VIEW) == [24.05, 121.65, 60] and firefox.call(CUT_OFF) == []
        firefox.part("#slider").send_keys(Keys.HOME)
        firefox.until_text("#followed", "7.2")
        firefox.part("#search").send_keys("台南", Keys.ENTER)
        firefox.until_text("#place h1", "Tainan")

        firefox.visit(f"{address}/sequences/{own_aftermath.released.finding.cause.sequence}")
        assert firefox.call("(path) => path.getBBox().width", firefox.part("#counts path.steps")) > 100
        assert firefox.call(CUT_OFF) == []
        firefox.visit(address + own_aftermath.link("Analyst", own_aftermath.awaited))
        firefox.part("button.primary").click()
        firefox.until_text(".badge.good", "approved")
