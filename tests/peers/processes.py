import contextlib
import os
import subprocess
import time


@contextlib.contextmanager
def running(command, **options):
    """A process that is ended when the block is."""
    with subprocess.Popen([str(word) for word in command], **options) as process:
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(5)
            except subprocess.TimeoutExpired:
                process.kill()


def eventually(condition, timeout_secs=20):
    """Polls until the condition returns something true, and returns that."""
    deadline = time.monotonic() + timeout_secs
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting after {timeout_secs} s"
        time.sleep(0.02)
    return value


@contextlib.contextmanager
def xvfb(*arguments, size="1280x720"):
    """Yields the process and the name of its display."""
    read_end, write_end = os.pipe()
    command = [
        "Xvfb",
        *arguments,
        "-displayfd",
        write_end,
        "-screen",
        0,
        f"{size}x24",
        "-nolisten",
        "tcp",
        "-noreset",
    ]
    with running(command, pass_fds=[write_end], stderr=subprocess.DEVNULL) as process:
        os.close(write_end)
        with open(read_end) as announcement:
            number = announcement.readline().strip()
        assert number, "Xvfb did not start"
        yield process, f":{number}"
