"""Headless Chromium, driven through its DevTools protocol on a pair of pipes."""

import base64
import json
import os
import select
import shutil
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

CHROMIUM = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
FLAGS = [
    "headless",
    "disable-gpu",
    "disable-quic",
    "no-first-run",
    "disable-background-networking",
    "disable-component-update",
    "disable-sync",
    "disable-back-forward-cache",  # So Back loads the page again, which is the harder case.
    "remote-debugging-pipe",
]
PATIENCE = 100  # Seconds


class Tab:
    def __init__(self, process):
        self.process, self.unread, self.calls, self.session = process, b"", 0, {}
        self.errors = []  # Those that the page's scripts raised
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        self.call("Runtime.enable")

    def call(self, method, **parameters):
        self.calls += 1
        message = {"id": self.calls, "method": method, "params": parameters, **self.session}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        self.process.stdin.flush()
        while (answer := self._next_message()).get("id") != self.calls:
            if answer.get("method") == "Runtime.exceptionThrown":
                self.errors.append(answer["params"])
        if "error" in answer:
            raise RuntimeError(answer["error"])
        return answer["result"]

    def _next_message(self):
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], PATIENCE)[0], "no answer"
            more = os.read(self.process.stdout.fileno(), 2**20)
            assert more, "the browser has ended"
            self.unread += more
        message, _, self.unread = self.unread.partition(b"\0")
        return json.loads(message)

    def value(self, script):
        answer = self.call("Runtime.evaluate", expression=script, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def wait_for(self, condition):
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            with suppress(RuntimeError):  # Between two pages there is nothing to ask.
                if self.value(f"document.readyState === 'complete' && Boolean({condition})"):
                    return
            time.sleep(0.02)
        raise TimeoutError(condition)

    def open(self, path):
        address = Path(path).resolve().as_uri()
        self.call("Page.navigate", url=address)
        self.wait_for(f"location.href === {json.dumps(address)}")

    def go_back(self):
        history = self.call("Page.getNavigationHistory")
        previous = history["entries"][history["currentIndex"] - 1]
        self.call("Page.navigateToHistoryEntry", entryId=previous["id"])

    def resize(self, width, height, is_phone=False):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": is_phone}
        self.call("Emulation.setDeviceMetricsOverride", **size)

    def print_to(self, path):
        Path(path).write_bytes(base64.b64decode(self.call("Page.printToPDF")["data"]))


@contextmanager
def browser_tab(profile):
    flags = [*FLAGS, f"user-data-dir={profile}"]
    if os.geteuid() == 0:
        flags.append("no-sandbox")
    # Chromium reads its commands from descriptor 3, and answers on 4.
    command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", CHROMIUM]
    command += [f"--{flag}" for flag in flags]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            yield Tab(process)
        finally:
            process.terminate()
