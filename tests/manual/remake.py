"""Makes the manual's pictures and example log again: python -m tests.manual.remake FOLDER [PICTURE...]

The tutorials are followed at full size in FOLDER, unless that was done before. What they misquote is printed.
"""

import io
import shutil
import sys
from pathlib import Path

import vl_convert
from PIL import Image

from tests.manual.example_log import write_example
from tests.manual.pages import DOCS, blocks, follow, misquoted
from tests.recorder.screen import virtual_screen
from tests.report.chromium import chromium
from tests.waiting import wait_for

WIDTH = 900
EDITOR = "import tkinter; w = tkinter.Tk(); w.title('LEGO Education SPIKE'); w.geometry('+0+600'); w.mainloop()"


def follow_tutorials(folder):
    example = DOCS / "examples/circuits"
    write_example(example)
    for name in ("tutorial-log", "tutorial"):
        if not (folder / name).exists():
            shutil.copytree(example, folder / name / example.name)
            for command, output, quote in follow(DOCS / f"{name}.md", folder / name):
                if misquoted(quote, output):
                    print(f"{name}.md misquotes {command}, which printed:\n{output}")


def power(folder):
    return Image.open(folder / "tutorial/power.png").reduce(2)


def recorder(folder):
    lesson = folder / "lesson.toml"
    lesson.write_text(blocks("docs/recorder.md", "toml")[0], encoding="utf-8")
    command = [sys.executable, "-m", "tinkertrace_recorder", "--lesson", lesson, "--out", folder / "recorded"]
    (folder / "projects").mkdir(exist_ok=True)
    command += ["--projects", folder / "projects"]
    pictures = []
    with virtual_screen() as screen:
        screen.start(sys.executable, "-c", EDITOR)
        for further in ([], ["--student", "k17"]):
            process = screen.start(*command, *further)
            window = screen.window("tinkertrace-recorder")
            screen.xdotool("windowactivate", "--sync", screen.window("LEGO Education SPIKE"), "sleep", 3)
            x, y, width, height = screen.box(window)
            pictures.append(screen.picture().crop((x, y, x + width, y + height)))
            process.terminate()
            wait_for(lambda ended=process: ended.poll() is not None, "the recorder's end")
    return side_by_side(*pictures)


def findings(folder):
    return shoot(folder / "tutorial/practice/store/report.html", height=700)


def report(folder):
    page = folder / "tutorial/practice/store/report.html"
    heat_map = shoot(page, "figure:has-text('Which steps differ')")
    return side_by_side(shoot(page, height=heat_map.height), heat_map)


def replay(folder):
    return shoot(folder / "tutorial/practice/example.html", width=1100, height=560, keys=["ArrowRight"] * 7)


def steps(folder):
    svg = (folder / "tutorial/practice/figures/simulated/steps.svg").read_text(encoding="utf-8")
    return Image.open(io.BytesIO(vl_convert.svg_to_png(svg, scale=1.6)))


def log_steps(folder):
    return shoot(folder / "tutorial-log/store/report.html", "figure")


def side_by_side(left, right, gap=30):
    both = Image.new("RGB", (left.width + gap + right.width, max(left.height, right.height)), "white")
    both.paste(left)
    both.paste(right, (left.width + gap, 0))
    return both


def shoot(file, part=None, width=WIDTH, height=2000, keys=()):
    """The top of a page, or its first figure that the selector `part` finds."""
    with chromium() as browser:
        page = browser.new_page(viewport={"width": width, "height": height})
        page.goto(file.as_uri())
        for key in keys:
            page.keyboard.press(key)
        shown = page.locator(part).first if part else page
        if part:
            shown.scroll_into_view_if_needed()
            shown.locator(".chart.drawn").wait_for(timeout=180_000)
        return Image.open(io.BytesIO(shown.screenshot()))


PICTURES = {
    "power": power,
    "recorder": recorder,
    "findings": findings,
    "replay": replay,
    "steps": steps,
    "log-steps": log_steps,
    "report": report,
}

if __name__ == "__main__":
    work = Path(sys.argv[1]).absolute()
    follow_tutorials(work)
    for name in sys.argv[2:] or PICTURES:
        picture = PICTURES[name](work).convert("RGB").quantize(128, Image.Quantize.FASTOCTREE)
        picture.save(DOCS / ("" if name == "report" else "pictures") / f"{name}.png", optimize=True)
