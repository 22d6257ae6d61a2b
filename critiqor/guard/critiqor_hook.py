"""The hook: it carries the agent's question to Critiqor, and the answer back.

Usage: python -I -S critiqor_hook.py AGENT [SOCKET]

It runs before every tool call, so it imports only what is built into the interpreter. Whatever goes wrong, it
objects to nothing and exits 0.
"""
# ruff: noqa: PTH119, PTH120, PTH123

import _signal  # type: ignore[import-not-found]
import _socket
import os
import sys
import time

PROTOCOL = 1
SOCKET_VARIABLE = "CRITIQOR_HOOK_SOCKET"
PATIENCE_VARIABLE = "CRITIQOR_HOOK_SECONDS"
PATIENCE_SECONDS = 0.8
TOLD_SUFFIX = ".told"
UNGUARDED = "Critiqor is not answering, so the agent runs unguarded. `critiqor status` says why."


def exchange(address: str, agent: str, said: bytes, deadline: float) -> bytes:
    """Critiqor's answer, which is one line."""
    os.chdir(os.path.dirname(address))  # a socket's address holds only about 100 bytes
    line = _socket.socket(_socket.AF_UNIX)
    line.connect(os.path.basename(address))
    line.sendall(f"{PROTOCOL} {agent} {deadline}\n".encode() + said)
    line.shutdown(_socket.SHUT_WR)
    answer = b"".join(iter(lambda: line.recv(2**16), b""))
    if not answer.endswith(b"\n"):
        raise ConnectionResetError
    return answer


def notice(address: str, said: bytes) -> bytes:
    """Tells the user, once in each session, that Critiqor is gone."""
    import json

    session = json.dumps(json.loads(said)["session_id"]) + "\n"
    with open(os.open(address + TOLD_SUFFIX, os.O_RDWR | os.O_CREAT, 0o600), "r+") as told:
        if session in told:
            return b""
        told.write(session)
    return json.dumps({"systemMessage": UNGUARDED}).encode()


def give_up(number: int, frame: object) -> None:
    raise TimeoutError


def answer(agent: str, installed_address: str = "") -> bytes:
    address = os.environ.get(SOCKET_VARIABLE) or installed_address
    patience = float(os.environ.get(PATIENCE_VARIABLE) or PATIENCE_SECONDS)
    deadline = time.time() + patience
    _signal.signal(_signal.SIGALRM, give_up)
    _signal.setitimer(_signal.ITIMER_REAL, patience)
    said = sys.stdin.buffer.read()
    try:
        try:
            return exchange(address, agent, said, deadline)
        finally:
            _signal.setitimer(_signal.ITIMER_REAL, 0)
    except OSError:
        return notice(address, said) if address else b""


if __name__ == "__main__":
    try:
        sys.stdout.buffer.write(answer(*sys.argv[1:3]))
        sys.stdout.flush()
    finally:
        os._exit(0)
