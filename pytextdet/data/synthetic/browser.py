"""One headless Chromium for each process, driven through a pipe. It opens local files only."""

import atexit
import base64
import json
import os
import select
import shutil
import subprocess
import tempfile
import threading
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from pytextdet.errors import InputError

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_FLAGS = (
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    "--disable-partial-raster",  # a picture must not depend on the one before it
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--hide-scrollbars",
)
_PATIENCE = 120  # seconds for one answer


def find_chromium() -> str | None:
    return next(filter(None, map(shutil.which, _NAMES)), None) if os.name == "posix" else None


class Browser:
    """A tab that speaks the DevTools protocol. Hold `lock` while a page is in use."""

    def __init__(self, program: str) -> None:
        self.lock = threading.Lock()
        self._program, self._owner = program, os.getpid()
        self._folder = Path(tempfile.mkdtemp(prefix="textdet-"))
        flags = [*_FLAGS, f"--user-data-dir={self._folder / 'profile'}"]
        if os.geteuid() == 0:  # it refuses to start as root otherwise
            flags.append("--no-sandbox")
        # Chromium reads descriptor 3 and writes 4, and ends when they close.
        self._process = subprocess.Popen(
            ["/bin/sh", "-c", 'exec "$@" 3<&0 4>&1 <&- >/dev/null 2>&1', "sh", program, *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        atexit.register(self.close)
        self._unread, self._calls = b"", 0
        self.events: set[str] = set()  # the names of those since the page was opened
        self._session: dict[str, str] = {}
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        self.call("Page.enable")

    def _failure(self, cause: str) -> InputError:
        return InputError(f"{self._program}: {cause}. Choose kinds other than web to do without it")

    def _receive(self) -> dict[str, Any]:
        pipe = self._process.stdout
        assert pipe
        while b"\0" not in self._unread:
            if not select.select([pipe], [], [], _PATIENCE)[0]:
                raise self._failure(f"no answer in {_PATIENCE} s")
            if not (chunk := pipe.read(1 << 20)):
                raise self._failure("the browser stopped")
            self._unread += chunk
        text, self._unread = self._unread.split(b"\0", 1)
        message = json.loads(text)
        self.events.add(message.get("method"))
        return message

    def call(self, method: str, **params: Any) -> dict[str, Any]:
        assert self._process.stdin
        self._calls += 1
        request = {"id": self._calls, "method": method, "params": params, **self._session}
        try:
            self._process.stdin.write(json.dumps(request).encode() + b"\0")
        except BrokenPipeError:
            raise self._failure("the browser stopped") from None
        while (answer := self._receive()).get("id") != self._calls:
            pass
        if error := answer.get("error") or answer["result"].get("exceptionDetails"):
            raise self._failure(f"{method} failed: {error}")
        return answer["result"]

    def show(self, html: str, side: int, zoom: float) -> None:
        """Load a page in a window of `side` CSS pixels, each `zoom` device pixels wide."""
        page = self._folder / "page.html"
        page.write_text(html, encoding="utf-8")
        metrics = {"width": side, "height": side, "deviceScaleFactor": zoom, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **metrics)
        self.open(page)

    def open(self, page: Path) -> None:
        self.events.clear()
        self.call("Page.navigate", url=page.as_uri())
        while "Page.loadEventFired" not in self.events:
            self._receive()

    def evaluate(self, script: str) -> Any:
        answer = self.call(
            "Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True
        )
        return answer["result"].get("value")

    def screenshot(self) -> np.ndarray:
        png = base64.b64decode(self.call("Page.captureScreenshot", optimizeForSpeed=True)["data"])
        return np.asarray(cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_COLOR_RGB))

    def close(self) -> None:
        if os.getpid() != self._owner:  # a forked copy
            return
        try:
            self._process.communicate(timeout=10)
        except subprocess.TimeoutExpired:
            self._process.kill()
        shutil.rmtree(self._folder, ignore_errors=True)


@cache
def _browser_of(process: int, program: str) -> Browser:
    return Browser(program)


def shared_browser() -> Browser:
    """This process's browser, which starts on first use."""
    if (program := find_chromium()) is None:
        raise InputError(f"the web kind needs one of these on PATH: {', '.join(_NAMES)}")
    return _browser_of(os.getpid(), program)
