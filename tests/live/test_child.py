import os
import signal
import sys
import termios

import pytest

from tests.openclaw.terminal import Terminal

PARENT = """
import sys, anyio, termios
from critiqor.live.child import exit_code, on_terminal
with on_terminal([sys.executable, "-uc", sys.argv[1]]) as child:
    code = anyio.run(anyio.to_thread.run_sync, exit_code, child)
print("cooked" if termios.tcgetattr(0)[3] & termios.ICANON else "raw")
sys.exit(code)
"""
CHILD = """
import os, signal, sys
signal.signal(signal.SIGINT, lambda *_: os.write(1, b"interrupted\\n"))
signal.signal(signal.SIGWINCH, lambda *_: os.write(1, b"columns %d\\n" % os.get_terminal_size().columns))
print("ready")
sys.exit(int(input()))
"""


def terminal_with(child):
    return Terminal([sys.executable, "-c", PARENT, child], cwd=None, env=os.environ)


def test_keys_resizing_and_the_exit_code_are_the_childs():
    with terminal_with(CHILD) as terminal:
        terminal.expect("ready")
        terminal.press("\x03")
        terminal.expect("interrupted")
        terminal.process.setwinsize(30, 77)
        terminal.expect("columns 77")
        terminal.press("42\n")
        assert terminal.exit_code() == 42
        assert terminal.text.count("interrupted") == 1


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_to_us_reaches_the_child_and_the_terminal_is_repaired(number):
    with terminal_with("import tty; tty.setraw(0); print('ready'); input()") as terminal:
        terminal.expect("ready")
        assert not termios.tcgetattr(terminal.process.child_fd)[3] & termios.ICANON
        os.kill(terminal.process.pid, number)
        assert terminal.exit_code() == 128 + number
        assert "cooked" in terminal.text
