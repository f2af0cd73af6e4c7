"""The grid, the timeline and downloads, in a real browser."""

import json
import time

import pytest

import video
from browser import DESKTOP, PHONE, Page, chromium
from camera import Camera
from program import pattern, pipeline
from support import LOOPBACK, wait_for

MARKUP = "<img src=x onerror=alert(1)>&amp;"

# The number that each video shows; null while it shows none.
_READ_NUMBERS = """
const canvas = Object.assign(document.createElement("canvas"), { width: 100, height: 8 });
const pen = canvas.getContext("2d");
return [...document.querySelectorAll(arguments[0])].map((video) => {
  if (video.readyState < 2) return null;
  pen.drawImage(video, 0, 0, 100, 8);
  const bits = [...Array(10).keys()].map((bar) => pen.getImageData(10 * bar + 5, 1, 1, 1).data[1]);
  return bits.reduce((sum, level, bar) => sum + ((level > 127) << bar), 0);
});
"""


@pytest.fixture(scope="module")
def driver():
    with chromium() as started:
        yield started


@pytest.fixture
def visit(driver, keep):
    def open_page(service, size=DESKTOP):
        return Page(driver, f"http://{LOOPBACK}:{service.files.port}/", size, is_tuning=False)

    yield open_page
    errors = [e for e in driver.get_log("browser") if e["source"] in ("javascript", "security")]
    driver.get("about:blank")
    assert not errors


def numbers(page, videos="#grid video"):
    return page.driver.execute_script(_READ_NUMBERS, videos)


def recorded(camera, name, codec="copy", **keys):
    return pipeline(camera.uri, all={"uri": f"{name}.mp4", "codec": codec, **keys})


def test_four_cameras_play_live_and_one_that_is_down_says_why(keep, serve, visit, capsys):
    cameras = [keep(Camera()) for _ in range(4)]
    names = ["main", "lot", "shop", MARKUP]
    codecs = ["copy", "copy", "h264", "copy"]
    main, *others = (recorded(c, f"all{i}", codecs[i]) for i, c in enumerate(cameras))
    page = visit(serve(main, dict(zip(names[1:], others, strict=True))))

    def delays():
        shown = numbers(page)
        if len(shown) != 4 or None in shown:
            return None
        pairs = zip(cameras, shown, strict=True)
        return [(c.frames_sent - n) % video.CLIP_FRAMES / video.FPS for c, n in pairs]

    wait_for(delays, "four videos")
    cameras[0].send_frames(90)
    found = wait_for(lambda: (now := delays()) and max(now) < 2 and now, "them to be near live")
    with capsys.disabled():
        print(f"\nthe page was {min(found):.2f} to {max(found):.2f} s behind its cameras")
    assert page.texts("#grid h2") == names
    assert not page.find("#camera").is_displayed()

    cameras[2].stop()
    page.wait_for_text("#health", "shop is down")
    page.wait_for_text(".tile.down .cover", "cannot connect")
    cameras[2].frames_sent = 0
    cameras[2].start()
    page.wait_for_text("#health", "all well")
    cameras[2].send_frames(60)
    wait_for(lambda: (now := delays()) and max(now) < 2, "it to be live again")


def test_a_codec_that_the_browser_lacks_gives_still_pictures(keep, serve, visit):
    camera = keep(Camera(clip=video.numbered_clip("h265"), codec="h265"))
    page = visit(serve(recorded(camera, "all"), {"unrecorded": pipeline(pattern())}))
    if page.driver.execute_script(
        "return MediaSource.isTypeSupported('video/mp4; codecs=hvc1.1.6.L93.B0')"
    ):
        pytest.skip("this browser plays H.265")
    page.wait_for_text(".tile", "This browser cannot play H.265")
    widths = "return [...document.querySelectorAll('canvas')].map((each) => each.width)"
    wait_for(lambda: page.driver.execute_script(widths) == [320, 320], "two pictures")


@pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_a_click_on_an_event_plays_it_and_a_marked_stretch_downloads(
    keep, serve, visit, tmp_path, size
):
    camera = keep(Camera(has_audio=True))
    lines = tmp_path / "objects.jsonl"
    thing = {"class": "car", "score": 1, "box": {"x": 0.4, "y": 0.4, "width": 0.2, "height": 0.2}}
    seen = [{"frame": n, "objects": [thing] * (120 <= n < 150)} for n in range(6000)]
    lines.write_text("".join(json.dumps(line) + "\n" for line in seen))
    stages = [{"type": "objects", "file": lines}, {"type": "track"}, {"type": "zone"}]
    archive = {"uri": "all.mp4", "codec": "copy", "input": "cam", "segment": "2s"}
    service = serve(pipeline({"uri": camera.uri, "audio": True}, *stages, all=archive))
    camera.send_frames(1)
    began = time.time()
    page = visit(service, size)
    camera.send_frames(300)
    page.find(".screen").click()
    page.wait_for_text(".event.seen", "zone")
    page.find(".event.seen").click()

    (first,) = wait_for(lambda: (n := numbers(page, "#footage video"))[0] and n, "the footage")
    assert 45 <= first <= 120
    wait_for(lambda: (numbers(page, "#footage video")[0] or 0) > 200, "it to go on to later files")
    assert page.driver.execute_script("return document.documentElement.scrollWidth") <= size[0]
    page.press("Live")

    page.press("5 min")
    page.drag(page.find("#timeline"), (0.1, 0.25), (0.4, 0.25))
    page.wait_for_text("#stretch-note", "there is no footage")
    start = int(began) + 3
    for field, moment in ("from", start), ("to", start + 4):
        typed = time.strftime("%Y-%m-%dT%H:%M:%S", time.localtime(moment))
        enter = "arguments[0].value = arguments[1]; arguments[0].onchange()"
        page.driver.execute_script(enter, page.find(f"#{field}"), typed)
    saving = {"behavior": "allow", "downloadPath": str(tmp_path / "saved")}
    page.driver.execute_cdp_cmd("Browser.setDownloadBehavior", saving)
    page.wait_for_text("#stretch-note", "s of all, from")
    page.find("#download").click()
    (saved,) = wait_for(lambda: list(tmp_path.glob("saved/all_*.mp4")), "the download")
    pictures = video.decode(saved)
    wanted = (start - began) * video.FPS
    assert video.missing(pictures) == 0
    assert wanted - video.KEYFRAME_EVERY - 10 <= pictures[0].number <= wanted + 5
    assert abs(pictures[-1].number - (wanted + 4 * video.FPS)) <= 10
