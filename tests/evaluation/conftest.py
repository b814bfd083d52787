import pytest

from pytextdet.data.synthetic.browser import Browser, find_chromium


class Reader(Browser):
    """Headless Chromium, with what it takes to read and use a report."""

    def texts(self, selector):
        nodes = f"[...document.querySelectorAll({selector!r})]"
        return self.evaluate(f"{nodes}.map(n => n.textContent)")

    def click(self, selector):
        self.evaluate(f"document.querySelector({selector!r}).click()")

    def errors(self):
        """Exceptions, and requests that failed or that the page's policy refused."""
        return sorted(self.events & {"Runtime.exceptionThrown", "Log.entryAdded"})


@pytest.fixture(scope="module")
def browser():
    if not (program := find_chromium()):
        pytest.skip("chromium is not on PATH")
    browser = Reader(program)
    size = {"width": 1400, "height": 1000, "deviceScaleFactor": 1, "mobile": False}
    browser.call("Emulation.setDeviceMetricsOverride", **size)
    browser.call("Runtime.enable")
    browser.call("Log.enable")
    return browser
