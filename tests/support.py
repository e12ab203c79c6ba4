"""Helpers for every test."""

import os
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

# Below those that a system hands out by itself, and apart from another test worker's.
_PORTS = iter(range(20_000 + 40 * (os.getpid() % 300), 32_768))


def require(available, what):
    """Skip without a system toolchain, except in CI, which installs them all."""
    if not available:
        (pytest.fail if os.environ.get("VRFLOW_REQUIRE_TOOLCHAINS") else pytest.skip)(f"needs {what}")


def free_port():
    """A new one, for TCP or UDP. It stays free until it is used, and between a server's stop and restart."""
    for port in _PORTS:
        address = ("127.0.0.1", port)
        with suppress(OSError), socket.create_server(address), socket.socket(type=socket.SOCK_DGRAM) as udp:
            udp.bind(address)
            return port
    raise OSError("no port is free")


@contextmanager
def held_open(path):
    """As a viewer holds a file. Only Windows then refuses to replace it, so elsewhere that is imitated."""
    replace = Path.replace

    def refuse(source, target):
        if target == path:
            raise PermissionError(13, "Access is denied", str(source))
        return replace(source, target)

    with path.open("rb"), pytest.MonkeyPatch.context() as patch:
        patch.setattr("vrflow.files._PAUSES", [0.0])
        if sys.platform != "win32":
            patch.setattr(Path, "replace", refuse)
        yield


def run_vrflow(*arguments, timeout=180, **options):
    command = [sys.executable, "-m", "vrflow", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=timeout, **options)


def assert_clear_failure(result, *words):
    """One line that names the cause, a non-zero exit and no traceback."""
    assert result.returncode != 0
    assert len(result.stderr.strip().splitlines()) == 1, result.stderr
    for word in words:
        assert word in result.stderr
