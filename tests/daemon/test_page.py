import http.server
import textwrap
import threading

import pytest
import yaml
from playwright.sync_api import expect, sync_playwright

from tests.rig import free_port, wait_for
from tests.rig.daemon import Daemon
from tests.support import program

NAME = "<img src=x onerror=alert(1)> & co"
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
RED_SHARE = """canvas => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    let red = 0;
    for (let i = 0; i < data.length; i += 4) red += data[i] > 190 && data[i] > data[i + 1] + 60;
    return (4 * red) / data.length;
}"""


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=FLAGS)
        page = browser.new_page(viewport={"width": 390, "height": 844})  # a phone
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("dialog", lambda dialog: errors.append(dialog.message))
        expect.set_options(timeout=20_000)
        yield page
        browser.close()
        assert not errors


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_from_login_to_a_drawn_zone_that_the_daemon_accepts(tmp_path, steady, page):
    cameras = {
        NAME: steady | {"zones": {"all": {"off_delay": 9}}},
        "proof": steady | {"initializer": "nrpca", "max_width": 80},
        "dead": {"source": f"rtsp://127.0.0.1:{free_port()}/none"},
    }
    with Daemon(tmp_path, cameras, http={"token": "sesame"}) as daemon:
        daemon.wait_until("running", NAME, "proof")
        page.goto(f"http://127.0.0.1:{daemon.port}/")
        for token in "wrong", "sesame":
            page.get_by_label("Token").fill(token)
            page.get_by_role("button", name="Open").click()
            expect(page.get_by_text("Wrong token")).to_be_visible(visible=token == "wrong")
        expect(page.locator("#summary")).to_have_text("2 of 3 running")
        expect(page.get_by_role("link", name="dead")).to_contain_text("offline")
        expect(page.get_by_role("link", name=NAME).locator("img")).to_have_js_property("naturalWidth", 320)
        assert fits(page)

        page.get_by_role("link", name=NAME).click()
        picture = page.locator("#picture")
        expect(page.locator("#background")).to_have_js_property("naturalWidth", 320)
        expect(page.locator("#events")).to_contain_text("motion start all")
        wait_for(lambda: picture.evaluate(RED_SHARE) > 0.025)
        page.get_by_label("Mask", exact=True).uncheck()
        assert picture.evaluate(RED_SHARE) < 0.02
        page.get_by_role("button", name="Pause learning").click()
        expect(page.locator("#badges")).to_contain_text("paused")

        page.get_by_label("Zone name").fill('yes: "door"')
        for button in "Draw a zone", "Draw an area to ignore":
            page.get_by_role("button", name=button).click()
            box = picture.bounding_box()
            for x, y in (0.01, 0.5), (0.5, 0.5), (0.5, 0.99):
                picture.click(position={"x": x * box["width"], "y": y * box["height"]})
            page.get_by_role("button", name="Finish").click()
        drawn = yaml.safe_load(textwrap.dedent(page.locator("#yaml").input_value()))
        assert drawn["zones"]["all"] == {"off_delay": 9}
        assert drawn["zones"]['yes: "door"']["polygon"] == drawn["ignore"][0]
        assert [n for corner in drawn["ignore"][0] for n in corner] == pytest.approx(
            [0, 0.5, 0.5, 0.5, 0.5, 1], abs=0.01
        )
        assert fits(page)
        cameras[NAME] |= drawn
        daemon.reload()
        wait_for(lambda: 'yes: "door"' in daemon.cameras()[NAME]["zones"])

        page.goto(f"http://127.0.0.1:{daemon.port}/#proof")
        expect(page.locator("#verdict")).to_have_text("not certified")
        expect(page.locator("#map")).to_have_js_property("naturalWidth", 80)
        daemon.stop()
        expect(page.get_by_role("alert")).to_be_visible()


def test_another_site_can_neither_see_nor_drive_it(tmp_path, steady, page):
    (tmp_path / "index.html").write_text("<title>another site</title>")

    def handler(*arguments):
        return http.server.SimpleHTTPRequestHandler(*arguments, directory=tmp_path)

    with (
        http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as site,
        Daemon(tmp_path, {"cam": steady}) as daemon,
    ):
        threading.Thread(target=site.serve_forever, daemon=True).start()
        daemon.wait_until("running")
        attempts = """async (base) => {
            const worked = (promise) => promise.then(() => true, () => false);
            await worked(fetch(`${base}/cameras/cam/pause`, { method: "POST", mode: "no-cors" }));
            const image = Object.assign(new Image(), { src: `${base}/cameras/cam/background.png` });
            return [await worked(fetch(`${base}/cameras`)), await worked(image.decode())];
        }"""
        base = f"http://127.0.0.1:{daemon.port}"
        page.goto(f"http://127.0.0.1:{site.server_port}/")
        assert page.evaluate(attempts, base) == [False, False]
        page.wait_for_timeout(1500)
        assert not daemon.cameras()["cam"]["paused"]
        page.goto(base)
        assert page.evaluate(attempts, base) == [True, True]
        wait_for(lambda: daemon.cameras()["cam"]["paused"])
        site.shutdown()
