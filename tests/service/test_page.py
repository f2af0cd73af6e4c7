"""The page, in a real browser."""

import http.server
import threading

import pytest
import yaml

import boxes
import video
from browser import PHONE, Page, chromium
from program import pattern, pipeline
from support import LOOPBACK, free_port, wait_for

MARKUP = "<img src=x onerror=\"document.title='run'\"><b>&amp;"
TUNABLE = {"user": "ann", "password": "made-up", "allow_changes": True}
CORNER = [[0.8, 0.6], [1, 0.6], [1, 1], [0.8, 1]]


@pytest.fixture(scope="module")
def driver():
    with chromium() as started:
        yield started


@pytest.fixture
def visit(driver, keep):
    def open_page(service, **options):
        login = "ann:made-up@" if "user" in service.files.http else ""
        return Page(driver, f"http://{login}{LOOPBACK}:{service.files.port}/tune", **options)

    yield open_page
    errors = [e for e in driver.get_log("browser") if e["source"] in ("javascript", "security")]
    driver.get("about:blank")
    assert not errors


def test_the_picture_moves_and_follows_a_slider(serve, camera, visit):
    service = serve(pipeline(camera.uri, {"type": "levels"}), http=TUNABLE)
    page = visit(service)
    lowest_bits = set()
    wait_for(
        lambda: lowest_bits.add(page.gray(1, 0.05, 0.2) > 127) or len(lowest_bits) == 2, "both"
    )
    page.wait_for_gray(1, 0.5, 0.75, video.GRAY)
    assert not page.find("#unsaved").is_displayed()
    histogram = page.find("figure:last-child .luma").get_attribute("d")
    assert f"L{video.GRAY} 100.0" not in histogram
    assert "L180 100.0" in histogram or "L180 9" in histogram

    page.drag(page.find("[name=gamma] [type=range]"), (0.5, 0.5), (0.6, 0.5))
    gamma = float(page.find("#key-gamma").get_attribute("value"))
    assert 2 < gamma < 3.5
    page.wait_for_gray(1, 0.5, 0.75, 255 * (video.GRAY / 255) ** (1 / gamma))
    page.wait_for_gray(0, 0.5, 0.75, video.GRAY)
    page.wait_for_text("#yaml", f"gamma: {gamma:g}")
    assert page.find("#unsaved").is_displayed()

    page.find("#key-black").send_keys("\ue009a\ue000", "300\n")
    page.wait_for_text("[name=black] .error", "from 0 to 255")
    wait_for(lambda: page.find("#key-black").get_attribute("value") == "0", "the running value")

    page.press("Undo", within="[name=gamma]")
    page.wait_for_gray(1, 0.5, 0.75, video.GRAY)
    wait_for(lambda: not page.find("#unsaved").is_displayed(), "the file's values")


def test_a_mask_is_drawn_moved_and_removed_but_not_the_files(serve, camera, visit):
    service = serve(pipeline({"uri": camera.uri, "privacy": [CORNER]}), http=TUNABLE)
    page = visit(service)
    page.wait_for_gray(0, 0.9, 0.8, 0)
    page.press("Draw on the picture")
    page.click_corners((0.1, 0.6), (0.4, 0.6), (0.4, 0.9), (0.1, 0.9), (0.1, 0.6))
    page.wait_for_gray(0, 0.25, 0.75, 0)
    page.wait_for_gray(0, 0.55, 0.85, video.GRAY)
    page.wait_for_text(".polygons li", "Polygon 2")
    filed, drawn = yaml.safe_load(page.texts("#yaml")[0])["sources"]["cam"]["privacy"]
    assert filed == CORNER
    corners = [0.1, 0.6, 0.4, 0.6, 0.4, 0.9, 0.1, 0.9]
    assert [each for point in drawn for each in point] == pytest.approx(corners, abs=0.01)
    assert len(page.texts(".handle")) == 4
    assert page.texts(".polygons li button") == ["Remove"]

    page.drag(page.find(".sheet"), (0.4, 0.9), (0.7, 0.9))
    page.wait_for_gray(0, 0.55, 0.85, 0)
    page.press("Remove")
    page.wait_for_gray(0, 0.25, 0.75, video.GRAY)
    assert page.gray(0, 0.9, 0.8) <= 5


def test_an_edit_of_the_file_is_not_to_be_saved_over(serve, visit):
    service = serve(pipeline(pattern()), http=TUNABLE)
    page = visit(service)
    page.wait_for_text("#file-state", "has the values")
    service.files.write({"main": pipeline(pattern(), video.BRIGHTEN)})
    page.wait_for_text("#file-state", "would lose that edit")


def test_a_masks_polygons_are_drawn_on_its_own_picture(serve, camera, visit):
    service = serve(pipeline(camera.uri, {"type": "mask", "polygons": [CORNER]}), http=TUNABLE)
    page = visit(service)
    assert page.texts("figcaption b") == ["After"]
    page.press("Draw on the picture")
    page.click_corners((0.1, 0.6), (0.4, 0.6), (0.4, 0.9), (0.1, 0.9), (0.1, 0.6))
    page.wait_for_gray(0, 0.25, 0.75, 0)
    page.wait_for_text("#file-state", "keeps them across reloads")


def test_on_a_phone_a_zone_is_drawn_and_its_events_are_shown(serve, visit):
    stages = [{"type": "gaussian"}] * 4 + [{"type": "motion", "min_duration": "0s"}]
    page = visit(serve(pipeline(pattern(pattern="ball"), *stages), http=TUNABLE), size=PHONE)
    page.press("Draw on the picture", within="[name=zones]")
    page.click_corners((0.05, 0.05), (0.95, 0.05), (0.5, 0.95))
    page.press("Done")
    page.wait_for_text("#yaml", "zones:")
    page.wait_for_text("#events", "motion start")
    assert page.driver.execute_script("return document.documentElement.scrollWidth") == PHONE[0]


def test_boxes_are_shown_and_a_line_is_drawn(serve, visit, tmp_path):
    objects = boxes.write(tmp_path / "in.jsonl", [[boxes.box(0.5, 0.5, 0.2, MARKUP)]] * 3000)
    count = {"type": "count", "line": [[0, 0.5], [1, 0.5]]}
    service = serve(pipeline(pattern(), objects, {"type": "track"}, count), http=TUNABLE)
    page = visit(service)
    page.wait_for_text(".box", f"{MARKUP} #1")
    style = page.driver.execute_script("return document.querySelector('.box').style.cssText")
    assert style == "left: 40%; top: 40%; width: 20%; height: 20%;"
    page.press("Draw on the picture")
    page.click_corners((0.2, 0.3), (0.8, 0.7))
    wait_for(lambda: service.values("count")["line"] != count["line"], "the line")
    first, second = service.values("count")["line"]
    assert first + second == pytest.approx([0.2, 0.3, 0.8, 0.7], abs=0.01)


def test_names_are_text_and_nothing_comes_from_elsewhere(serve, visit):
    content = pipeline(pattern(), {"type": "sobel", "name": MARKUP}, **{f"o{MARKUP}": "null://"})
    service = serve(pipeline(pattern()), {MARKUP: content})
    page = visit(service)
    page.find("#pipelines option:last-child").click()
    for selector in (".node b", "#controls h2", "figcaption", "#times", "#endpoints h3"):
        page.wait_for_text(selector, MARKUP)
    page.gray(1, 0.5, 0.5)
    assert len(page.texts("img")) == 1
    assert page.driver.title == f"{MARKUP} · edgepipe"
    assert not page.find("#key-scale").is_enabled()
    page.wait_for_text(".notice", "allow_changes")
    loaded = page.driver.execute_script("return performance.getEntriesByType('resource')")
    assert {entry["name"].split("/")[2] for entry in loaded} == {f"{LOOPBACK}:{service.files.port}"}


def test_it_follows_the_camera_and_the_service(serve, camera, visit):
    service = serve(pipeline({"uri": camera.uri, "max_retry_delay": "250ms"}))
    page = visit(service)
    page.wait_for_text("#endpoints", "320x240")
    camera.stop()
    for selector, text in [("#health", "degraded"), ("#events", "cam down"), (".note", "no pic")]:
        page.wait_for_text(selector, text)
    camera.start()
    service.reload(main=pipeline({"uri": camera.uri, "max_retry_delay": "250ms"}, video.BRIGHTEN))
    page.wait_for_gray(1, 0.5, 0.75, video.BRIGHTENED)
    service.stop()
    page.wait_for_text("#health", "offline")


def test_another_sites_page_changes_nothing(serve, visit, keep):
    service = serve(pipeline(pattern(), {"type": "levels"}), http=TUNABLE)
    page = visit(service)  # The browser now remembers the credentials.
    site = keep(http.server.ThreadingHTTPServer((LOOPBACK, free_port()), EmptyPage))
    threading.Thread(target=site.serve_forever, daemon=True).start()
    page.driver.get(f"http://{LOOPBACK}:{site.server_port}/")
    outcome = page.driver.execute_async_script(
        """const [url, done] = arguments;
        const body = '{"levels": {"gamma": 2}}';
        fetch(url, {method: "PATCH", credentials: "include", body})
          .then(() => done("answered"), () => done("refused"));""",
        f"http://{LOOPBACK}:{service.files.port}/api/pipelines/main",
    )
    site.shutdown()
    page.driver.get_log("browser")
    assert outcome == "refused"
    assert service.outline()["saved"]


class EmptyPage(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
