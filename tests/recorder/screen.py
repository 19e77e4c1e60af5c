"""A virtual screen of the test's own, with real X input."""

import os
import subprocess
import time
from contextlib import ExitStack, contextmanager

from PIL import ImageGrab
from Xlib import XK, X, display
from Xlib.ext import xtest

from tests.waiting import wait_for

BUTTONS = {"left": 1, "right": 3, "up": 4, "down": 5}
KEYS = {".": "period", "Enter": "Return", "Control": "Control_L", "Shift": "Shift_L"}


class Screen:
    def __init__(self, name, stack):
        self.name, self._stack = name, stack
        self.environment = {**os.environ, "DISPLAY": name}
        self.x = display.Display(name)
        self.root = self.x.screen().root

    def start(self, *command, **options):
        process = subprocess.Popen([*map(str, command)], env=self.environment, **options)
        self._stack.callback(lambda: (process.kill(), process.wait()))
        return process

    def window(self, title):
        """The id of the window of this title, once it is shown."""

        def find():
            search = ["xdotool", "search", "--onlyvisible", "--name", f"^{title}$"]
            return subprocess.run(search, env=self.environment, capture_output=True, check=False).stdout.split()

        return int(wait_for(find, title)[0])

    def box(self, window):
        own = self.x.create_resource_object("window", window)
        size, corner = own.get_geometry(), self.root.translate_coords(own, 0, 0)
        return corner.x, corner.y, size.width, size.height

    def xdotool(self, *arguments):
        subprocess.run(["xdotool", *map(str, arguments)], env=self.environment, check=True)

    def move(self, x, y):
        self._send(X.MotionNotify, x=round(x), y=round(y))

    def button(self, name, is_down):
        self._send(X.ButtonPress if is_down else X.ButtonRelease, detail=BUTTONS[name])

    def click(self, x, y, name="left", hold=0.08):
        self.move(x, y)
        for is_down in (True, False):
            time.sleep(0.08 if is_down else hold)
            self.button(name, is_down)

    def keys(self, *chord):
        chord = ("Shift", *chord) if len(chord[-1]) == 1 and chord[-1].isupper() else chord
        codes = [self.x.keysym_to_keycode(XK.string_to_keysym(KEYS.get(key, key))) for key in chord]
        for code in codes:
            self._send(X.KeyPress, detail=code)
        for code in reversed(codes):
            self._send(X.KeyRelease, detail=code)
        time.sleep(0.06)

    def picture(self):
        return ImageGrab.grab(xdisplay=self.name)

    def _send(self, kind, **details):
        xtest.fake_input(self.x, kind, **details)
        self.x.sync()


@contextmanager
def virtual_screen(size="1920x1080"):
    with ExitStack() as stack:
        ours, theirs = os.pipe()
        command = ["Xvfb", "-displayfd", str(theirs), "-screen", "0", f"{size}x24", "-nolisten", "tcp", "-noreset"]
        server = subprocess.Popen(command, pass_fds=[theirs], stderr=subprocess.DEVNULL)
        stack.callback(lambda: (server.terminate(), server.wait()))
        os.close(theirs)
        with open(ours) as answer:
            screen = Screen(f":{answer.readline().strip()}", stack)
        screen.start("openbox", stderr=subprocess.DEVNULL)
        atom = screen.x.intern_atom("_NET_SUPPORTING_WM_CHECK")
        wait_for(lambda: screen.root.get_full_property(atom, X.AnyPropertyType), "the window manager")
        yield screen
