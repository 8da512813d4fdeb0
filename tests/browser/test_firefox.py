"""The main job in stock Firefox, which only Mozilla's own driver can steer."""

import json
import shutil

import pytest
from marionette_driver.errors import StaleElementException
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from tests.browser.helpers import SCREENSHOTS
from tests.helpers import free_port, sample_boxes, wait_until

FIREFOX = next(filter(None, map(shutil.which, ("firefox-esr", "firefox"))), None)
# Looks in the components' shadow roots too.
FIND = """
const [selector, text] = arguments, hosts = [...document.querySelectorAll("*")];
return [document, ...hosts.map((host) => host.shadowRoot).filter(Boolean)]
  .flatMap((root) => [...root.querySelectorAll(selector)])
  .find((node) => node.textContent.includes(text)) ?? null;
"""


@pytest.fixture
def firefox(tmp_path):
    if not FIREFOX:
        pytest.skip("This test needs Firefox on the PATH.")
    downloads = {"browser.download.folderList": 2, "browser.download.dir": str(tmp_path)}
    options = {"headless": True, "prefs": downloads, "gecko_log": str(tmp_path / "log")}
    client = Marionette(bin=FIREFOX, port=free_port(), **options)
    client.start_session()
    client.set_window_rect(width=1366, height=900)
    yield client
    SCREENSHOTS.mkdir(exist_ok=True)
    (SCREENSHOTS / "firefox.png").write_bytes(client.screenshot(format="binary"))
    client.quit(in_app=False)
    client.cleanup()


def test_the_main_job_in_firefox(worded, server, firefox, tmp_path):
    def look_for(selector, text):
        try:
            return firefox.execute_script(FIND, [selector, text])
        except StaleElementException:  # it was redrawn while the driver handed it over
            return None

    def find(selector, text=""):
        return wait_until(lambda: look_for(selector, text))

    def keys(text):
        firefox.actions.sequence("key", "keys").send_keys(text).perform()

    firefox.navigate(server.url)
    find(".tile")
    find("input[placeholder^=What]").send_keys("fish", Keys.ENTER)
    assert find(".tile:has(.score)").get_attribute("aria-label") in sample_boxes("fish")
    find(".tile:nth-child(5) .no").click()
    find(".tile .frame").click()
    find("dialog[aria-busy=false] .object.predicted")
    keys("a")
    photo = find("dialog[aria-busy=false]:not(:has(.object.confirmed)) .stage .photo")
    mouse = firefox.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
    mouse.pointer_move(-300, -200, origin=photo).pointer_down()
    mouse.pointer_move(-150, -100, origin=photo, duration=100).pointer_up().perform()
    find("dialog .object.drawn")
    keys(Keys.ESCAPE)
    find("[role=radio]", "RW-SVM").click()
    find(".grid:not(:has(.tile[data-mark=no])) .hint", "123 unmarked")

    find("button", "Export").click()
    find("label", "Table (JSON)").click()
    find("label", "Marked photos").click()
    find("p", "3 photos, as ranked")
    find("button", "Prepare the download").click()
    find("a[download]").click()
    wait_until(lambda: any(path.stat().st_size for path in tmp_path.glob("fish.json")))
    rows = json.loads((tmp_path / "fish.json").read_text())
    assert [row["box_source"] for row in rows] == [None, "confirmed", "drawn"]
