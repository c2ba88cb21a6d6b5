"""Real browsers, offline: Chromium by Playwright, and Debian's Firefox by WebDriver BiDi."""

import base64
import io
import itertools
import json
import shutil
import subprocess
import time

import numpy as np
import pandas as pd
import pytest

import daskembed as de

LONG_LABEL = "a_label_of_very_many_letters_" * 4
KEYS = {"Tab": "\ue004", "Enter": "\ue007", "Escape": "\ue00c", "End": "\ue010"}
KEYS |= {"ArrowLeft": "\ue012", "ArrowRight": "\ue014", "ArrowDown": "\ue015"}


def installed(program):
    return shutil.which(program) or pytest.skip(f"{program} is not installed")


class Chromium:
    def __init__(self, folder):
        from playwright.sync_api import sync_playwright

        program, self.faults = installed("chromium"), []
        self.playwright = sync_playwright().start()
        options = ["--disable-background-networking", "--disable-gpu"]
        browser = self.playwright.chromium.launch(executable_path=program, args=options)
        page = self.page = browser.new_context(offline=True).new_page()
        page.on("console", lambda said: said.type != "error" or self.faults.append(said.text))
        page.on("pageerror", lambda error: self.faults.append(error.stack))
        page.on("dialog", lambda dialog: (self.faults.append(dialog.message), dialog.dismiss()))
        page.on("download", lambda file: file.save_as(folder / file.suggested_filename))
        self.goto, self.evaluate, self.close = page.goto, page.evaluate, self.playwright.stop
        self.click, self.press, self.pdf = page.mouse.click, page.keyboard.press, page.pdf

    def resize(self, width, height):
        self.page.set_viewport_size({"width": width, "height": height})

    def drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end)
        self.page.mouse.up()


class Firefox:
    def __init__(self, folder):
        from websockets.sync.client import connect

        preferences = {
            "network.dns.disabled": True,
            "network.captive-portal-service.enabled": False,
            "network.connectivity-service.enabled": False,
            "browser.download.dir": str(folder),
            "browser.download.folderList": 2,
            "browser.download.alwaysOpenPanel": False,
            "fission.autostart": False,
            "dom.ipc.processPrelaunch.enabled": False,
        }
        profile = folder / "profile"
        profile.mkdir()
        lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});" for k, v in preferences.items())
        (profile / "user.js").write_text("\n".join(lines))
        options = ["--headless", "--no-remote", "--remote-debugging-port=0", "--profile", profile]
        self.process = subprocess.Popen(
            [installed("firefox-esr"), *options], stderr=subprocess.PIPE, text=True
        )
        listening = next(line for line in self.process.stderr if "BiDi listening on" in line)
        self.socket = connect(f"{listening.split()[-1]}/session", max_size=None, proxy=None)
        self.faults, self.numbers = [], itertools.count()
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log", "browsingContext.userPromptOpened"])
        self.context = self.send("browsingContext.create", type="tab")["context"]

    def send(self, method, **params):
        number = next(self.numbers)
        self.socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (answer := json.loads(self.socket.recv(120))).get("id") != number:
            if answer["params"].get("level", "error") == "error":
                self.faults.append(answer["params"])
        assert answer["type"] == "success", answer
        return answer["result"]

    def goto(self, url):
        self.send("browsingContext.navigate", context=self.context, url=url, wait="complete")

    def resize(self, width, height):
        viewport = {"width": width, "height": height}
        self.send("browsingContext.setViewport", context=self.context, viewport=viewport)

    def evaluate(self, code):
        code = f"(async () => JSON.stringify((await ({code})) ?? null))()"
        target = {"context": self.context}
        done = self.send("script.evaluate", expression=code, target=target, awaitPromise=True)
        assert done["type"] == "success", done
        return json.loads(done["result"]["value"])

    def act(self, device, *actions):
        source = {"type": device, "id": device, "actions": actions}
        self.send("input.performActions", context=self.context, actions=[source])

    def drag(self, start, end):
        first, last = ({"type": "pointerMove", "x": int(x), "y": int(y)} for x, y in (start, end))
        down, up = ({"type": f"pointer{way}", "button": 0} for way in ("Down", "Up"))
        self.act("pointer", first, down, last, up)

    def click(self, x, y):
        self.drag((x, y), (x, y))

    def press(self, key):
        value = KEYS.get(key, key)
        self.act("key", {"type": "keyDown", "value": value}, {"type": "keyUp", "value": value})

    def pdf(self):
        return base64.b64decode(self.send("browsingContext.print", context=self.context)["data"])

    def close(self):
        self.send("browser.close")
        self.socket.close()
        self.process.communicate()


class Reader:
    """Works a report as a person does, with real clicks and keys."""

    def __init__(self, browser, downloads):
        self.browser, self.downloads = browser, downloads

    def open(self, report, state=""):
        self.browser.goto("about:blank")
        self.browser.goto(f"{report.as_uri()}#{state}")
        self.wait("document.body.classList.contains('drawn')")
        # The map is painted in a later frame, once it has a size.
        self.wait(lambda: self.js("map.drawn !== undefined", "map"))
        return self

    def js(self, code, *modules):
        """`code` may use the report's modules that are named, and `all(selector)`."""
        imports = "".join(f"const {name} = await import('report/{name}');" for name in modules)
        finder = "const all = (selector) => [...document.querySelectorAll(selector)];"
        return self.browser.evaluate(f"(async () => {{ {imports} {finder} return {code}; }})()")

    def wait(self, condition):
        deadline = time.monotonic() + 60
        while not (condition() if callable(condition) else self.js(condition)):
            assert time.monotonic() < deadline and not self.browser.faults, condition
            time.sleep(0.03)

    def texts(self, selector):
        return self.js(f"all({selector!r}).map((each) => each.textContent)")

    def text(self, selector):
        (text,) = self.texts(selector)
        return text.replace("\xa0", " ")

    def box(self, selector, text=""):
        """Where the first such element is, once it has been scrolled to."""
        found = f"all({selector!r}).find((each) => each.textContent.includes({json.dumps(text)}))"
        self.js(f"{found}.scrollIntoView({{block: 'center'}})")
        return self.js(f"{found}.getBoundingClientRect().toJSON()")

    def click(self, selector, text=""):
        box = self.box(selector, text)
        self.browser.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    def focus(self, selector):
        self.js(f"all({selector!r})[0].focus()")

    def press(self, keys):
        for key in keys.split():
            self.browser.press(key)

    def fill(self, selector, value):
        """Paste into a field, or choose from a menu."""
        field = f"all({selector!r})[0]"
        self.js(f"{field}.value = {json.dumps(value)}")
        for event in "input", "change":
            self.js(f"{field}.dispatchEvent(new Event('{event}'))")

    def search(self, text):
        self.focus("#search")
        self.fill("#search", text)
        self.press("Enter")

    def back(self):
        self.js("new Promise((done) => (onpopstate = () => done(), history.back()))")

    def download(self, selector, text):
        self.click(selector, text)

        def arrived():
            self.js("0")  # Playwright hears of a download only while it is called
            files = [file for file in self.downloads.glob("*.*") if file.stat().st_size]
            return files if [file.suffix for file in files] in ([".csv"], [".png"]) else None

        self.wait(arrived)
        (file,) = arrived()
        content = io.BytesIO(file.read_bytes())
        file.unlink()
        return content

    def table(self, selector, text="Download CSV"):
        content = self.download(f"{selector} button", text)
        return pd.read_csv(content, dtype=str, keep_default_na=False)

    def pixel(self, record):
        return self.js(f"[map.drawn.frame.left({record}), map.drawn.frame.top({record})]", "map")

    def pixels_of(self, color):
        """How many of the map's pixels have this colour."""
        red, green, blue = bytes.fromhex(color[1:])
        gap = f"Math.hypot(data[at] - {red}, data[at + 1] - {green}, data[at + 2] - {blue})"
        return self.js(
            f"""(({{data}}) => {{
                let count = 0;
                for (let at = 0; at < data.length; at += 4) count += {gap} < 12;
                return count;
            }})(canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height))"""
        )


@pytest.fixture(scope="package", params=[Chromium, Firefox], ids=["chromium", "firefox"])
def _reader(request, tmp_path_factory):
    downloads = tmp_path_factory.mktemp("downloads")
    browser = request.param(downloads)
    yield Reader(browser, downloads)
    browser.close()


@pytest.fixture
def reader(_reader, request):
    """At 1280 pixels, or at the test's `width`. Any error or dialog on the page fails the test."""
    width = request.getfixturevalue("width") if "width" in request.fixturenames else 1280
    _reader.browser.resize(width, 800)
    _reader.browser.faults.clear()
    yield _reader
    assert not _reader.browser.faults


@pytest.fixture(params=[1280, 390])
def width(request):
    return request.param


@pytest.fixture(scope="session")
def crowd(tmp_path_factory):
    """More suspects, findings and copies than fit a page, with long labels and descriptions."""
    table = de.datasets.make_sequences(900, 50, 4, mislabelled=0.08, seed=2)
    table = table[["id", "label", "sequence"]].replace("family 4", LONG_LABEL)
    copies = table.loc[[0] * 700].assign(id=[f"copy{number}" for number in range(700)])
    copies.iloc[650, 1] = "family 1"
    twins = table[100:160].assign(id=[f"twin{number}" for number in range(60)])
    table = pd.concat([table, copies, twins], ignore_index=True)
    endings = np.where(table.index % 4, "Bacillales", "Clostridiales")
    table["description"] = [
        f"strain {row} {'of no note ' * 14}{endings[row]}" for row in table.index
    ]
    path = tmp_path_factory.mktemp("crowd") / "crowd.zarr"
    return de.map_sequences(table, path, maps="isomap,laplacian")


def _report_of(name):
    @pytest.fixture(scope="session")
    def report(request, tmp_path_factory):
        return de.report(request.getfixturevalue(name), tmp_path_factory.mktemp(name) / "r.html")

    return report


crowd_report, parts_report = _report_of("crowd"), _report_of("parts")
genes_report, taxonomy_report = _report_of("genes"), _report_of("taxonomy")
