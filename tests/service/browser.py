"""Debian's Chromium, driven as a user would drive it."""

import contextlib

import pytest

from support import LOOPBACK, tool, wait_for

webdriver = pytest.importorskip("selenium.webdriver")
exceptions = pytest.importorskip("selenium.common.exceptions")

DESKTOP, PHONE = (1400, 900), (390, 844)

_READ_PIXEL = """
const [pane, x, y] = arguments;
const canvas = document.querySelectorAll("#viewer canvas")[pane];
if (!canvas || !canvas.nextElementSibling.hidden) return null;
return canvas.getContext("2d").getImageData(x * canvas.width, y * canvas.height, 1, 1).data[1];
"""


@contextlib.contextmanager
def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = tool("chromium")
    # It can reach nothing but this machine.
    offline = f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {LOOPBACK}, EXCLUDE localhost"
    for switch in ("--headless", "--no-sandbox", "--disable-dev-shm-usage", offline):
        options.add_argument(switch)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    service = webdriver.chrome.service.Service(tool("chromedriver"))
    with webdriver.Chrome(options=options, service=service) as driver:
        yield driver


class Page:
    def __init__(self, driver, url, size=DESKTOP, is_tuning=True):
        self.driver = driver
        metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": 1}
        driver.execute_cdp_cmd(
            "Emulation.setDeviceMetricsOverride", {**metrics, "mobile": size == PHONE}
        )
        driver.get(url)
        if is_tuning:
            self.gray(0, 0.5, 0.5)

    def find(self, selector):
        return wait_for(lambda: self.driver.find_elements("css selector", selector), selector)[0]

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return self.driver.execute_script(script, selector)

    def wait_for_text(self, selector, text):
        wait_for(lambda: text in "\n".join(self.texts(selector)), f"{text!r} in {selector}")

    def press(self, text, within="body"):
        def pressed():
            # The page may replace a button between two calls.
            with contextlib.suppress(exceptions.StaleElementReferenceException):
                for each in self.driver.find_elements("css selector", f"{within} button"):
                    if each.text.split("\n")[0] == text:
                        each.click()
                        return True
            return False

        wait_for(pressed, f"the button {text}")

    def gray(self, pane, x, y):
        """Returns the level of a preview's pixel, at these fractions of it."""

        def level():
            found = self.driver.execute_script(_READ_PIXEL, pane, x, y)
            return found is not None and [found]

        return wait_for(level, "a preview")[0]

    def wait_for_gray(self, pane, x, y, level):
        wait_for(lambda: abs(self.gray(pane, x, y) - level) <= 5, f"{level} at {x}, {y}")

    def pointer(self):
        return webdriver.ActionChains(self.driver, duration=0)

    def point_at(self, actions, element, x, y):
        width, height = element.rect["width"], element.rect["height"]
        return actions.move_to_element_with_offset(
            element, round((x - 0.5) * width), round((y - 0.5) * height)
        )

    def click_corners(self, *corners):
        for x, y in corners:
            self.point_at(self.pointer(), self.find(".sheet"), x, y).click().perform()

    def drag(self, element, start, end):
        held = self.point_at(self.pointer(), element, *start).click_and_hold()
        self.point_at(held, element, *end).release().perform()
