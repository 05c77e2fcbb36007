"""Runs the real programs for the tests in e2e/, and passes on the constants of basics.py."""

import json
import re
import subprocess
import sys
import textwrap
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
import simdgym
from basics import CODELET, FLOAT_SUM, FORMS, HANGS, LOOPBACK_ONLY, ROOT  # noqa: F401
from simdgym.v1 import episode_pb2, gym_pb2

# Each build has a virtual environment that links to its programs.
SIMDGYM = Path(sys.executable).with_name("simdgym").resolve()
Result = episode_pb2.Result
CLANG = re.search(r"CLANG_PROGRAM:\w+=(.*)", (SIMDGYM.parents[1] / "CMakeCache.txt").read_text())[1]
CLANG_MAJOR = int(subprocess.check_output([CLANG, "-dumpversion"]).split(b".")[0])
needs_clang_22 = pytest.mark.skipif(
    CLANG_MAJOR < 22, reason="earlier vectorizers decide otherwise, or miscompile a dependence"
)


def wait_until(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return value


def is_running(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


def descendants(pid):
    """Names by process id."""
    found = {}
    for child in psutil.Process(pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            found[child.pid] = child.name()
    return {pid: name for pid, name in found.items() if is_running(pid)}


class Server:
    def __init__(self, folder, *flags, listen="127.0.0.1:0", store=None, prefix=()):
        folder.mkdir(exist_ok=True)
        self.log = folder / "server.log"
        self.store = store or folder / "store"
        command = [*prefix, SIMDGYM, "serve", "--listen", listen, "--store", self.store, *flags]
        with self.log.open("w") as log:
            # Elsewhere than its clients, whose files it must get as bundles.
            self.process = subprocess.Popen(command, stderr=log, cwd="/")
        self.address = wait_until(self._address)

    def _address(self):
        assert self.process.poll() is None, self.log.read_text()
        found = re.search(r"listening on (.*)\n", self.log.read_text())
        return found and found[1]

    def children(self, name):
        return [pid for pid, found in descendants(self.process.pid).items() if found == name]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait(20)


class Cli:
    """The `simdgym` command, run in one folder."""

    def __init__(self, folder, *flags):
        self.folder = folder
        self.flags = flags

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(
            content if isinstance(content, bytes) else textwrap.dedent(content).encode()
        )
        return name

    def run(self, command, *words):
        words = [str(word) for word in (SIMDGYM, command, *self.flags, *words)]
        return subprocess.run(words, cwd=self.folder, capture_output=True, timeout=120)

    def output(self, command, *words):
        done = self.run(command, *words)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout

    def json(self, command, *words):
        return json.loads(self.output(command, "--json", *words))

    def refusal(self, command, *words):
        done = self.run(command, *words)
        assert (done.returncode, done.stdout) == (2, b""), done.stderr.decode()
        return done.stderr.decode(errors="replace")

    def step(self, kernel, width=4, interleave=2, *words):
        return self.json(
            "step", kernel, "--vf", width, "--if", interleave, "--budget-ms", 5, *words
        )

    def step_source(self, source, width=4, interleave=2, *words):
        return self.step(self.write("kernel.c", source), width, interleave, *words)

    def refuse_source(self, source, *words):
        return self.refusal("step", self.write("kernel.c", source), "--vf", 4, "--if", 2, *words)


def add(client, folder, source):
    return client.add_kernel(simdgym.Program(folder / Cli(folder).write("kernel.c", source))).id


def programs_started(server, call):
    """What `call` returns, and how many kernels' programs the server was seen to start for it."""
    before, seen = set(server.children("program")), set()
    with ThreadPoolExecutor() as pool:
        called = pool.submit(call)
        while not wait([called], timeout=0.02).done:
            seen.update(server.children("program"))
    return called.result(), len(seen - before)


def start(client, kernel, **settings):
    settings.setdefault("measure", {"budget_ms": 5})
    request = gym_pb2.ResetRequest(kernel=kernel, settings=episode_pb2.Settings(**settings))
    return client.reset(request).episode


def request(episode, width, interleave, **fields):
    action = episode_pb2.Action(factors={"width": width, "interleave": interleave})
    return gym_pb2.StepRequest(episode=episode, action=action, **fields)


def step(client, episode, width=4, interleave=2, **fields):
    return client.step(request(episode, width, interleave, **fields))


def applied(result, loop=0):
    factors = result["loops"][loop]["applied"]
    return factors["width"], factors["interleave"]
