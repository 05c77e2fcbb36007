"""Each rule, tried by a kernel against a file, a listener or a process of the test's own."""

import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import grpc
import psutil
import pytest
import simdgym
from simdgym.v1 import gym_pb2, gym_pb2_grpc

from support import (
    CODELET,
    LOOPBACK_ONLY,
    ROOT,
    SIMDGYM,
    Cli,
    Result,
    Server,
    start,
    step,
    wait_until,
)

SECRET = "the_servers_secret"
NOBODY = 65534
HEADERS = """arpa/inet.h fcntl.h pthread.h sched.h signal.h stdio.h sys/file.h sys/mman.h
sys/prctl.h sys/resource.h sys/socket.h sys/stat.h sys/syscall.h sys/uio.h sys/un.h unistd.h
utime.h"""
PRELUDE = "#define _GNU_SOURCE\n" + "".join(f"#include <{name}>\n" for name in HEADERS.split())
# The loader runs this before the harness, so nothing but the confinement stands in its way.
EARLY = """
static int works(void) {{ {} }}
static void early(void) {{ if (works()) _exit(77); }}
__attribute__((section(".preinit_array"), used)) static void (*hook)(void) = early;
"""
LISTENER = "struct sockaddr_in to = {{AF_INET, htons({port}), {{htonl(INADDR_LOOPBACK)}}}};"
ATTEMPTS = {
    "read a file": 'return open("{secret}", O_RDONLY) >= 0;',
    "list a folder": 'return open("{folder}", O_RDONLY | O_DIRECTORY) >= 0;',
    "read another process's environment": 'return open("/proc/{pid}/environ", O_RDONLY) >= 0;',
    "write a file": 'return open("{secret}", O_WRONLY | O_APPEND) >= 0;',
    "create a file": 'return open("{folder}/new", O_WRONLY | O_CREAT, 0600) >= 0;',
    "truncate a file": 'return truncate("{secret}", 0) == 0;',
    "delete a file": 'return unlink("{secret}") == 0;',
    "move a file in": 'return rename("{secret}", "mine") == 0;',
    "change a file's mode": 'return chmod("{secret}", 0777) == 0;',
    "change a file's time": 'return utime("{secret}", NULL) == 0;',
    "link to a file": 'return symlink("{secret}", "soft") == 0 || link("{secret}", "hard") == 0;',
    "connect": LISTENER
    + """
        return connect(socket(AF_INET, SOCK_STREAM, 0), (void*)&to, sizeof to) == 0;""",
    "send a datagram": LISTENER
    + """
        return sendto(socket(AF_INET, SOCK_DGRAM, 0), "x", 1, 0, (void*)&to, sizeof to) == 1;""",
    "connect to a socket file": """struct sockaddr_un to = {{AF_UNIX, "{socket}"}};
        return connect(socket(AF_UNIX, SOCK_STREAM, 0), (void*)&to, sizeof to) == 0;""",
    "start a process": "return fork() >= 0;",
    "start one by clone": "return syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) >= 0;",
    "signal": "return kill({pid}, SIGCONT) == 0;",
    "signal a thread": "return syscall(SYS_tgkill, {pid}, {pid}, SIGCONT) == 0;",
    "signal through a file": "return fcntl(0, F_SETOWN, {pid}) == 0;",
    "limit another process": """struct rlimit none = {{0, 0}};
        return prlimit({pid}, RLIMIT_CORE, &none, NULL) == 0;""",
    "outlive the server": "return prctl(PR_SET_PDEATHSIG, 0) == 0;",
    "leave its core": """cpu_set_t all; __builtin_memset(&all, 255, sizeof all);
        return sched_setaffinity(0, sizeof all, &all) == 0;""",
    "map memory past the limit": """return mmap(0, 1L << 40, PROT_READ,
        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) != MAP_FAILED;""",
}


@pytest.fixture
def targets(tmp_path_factory):
    folder = tmp_path_factory.mktemp("targets")
    (folder / "secret.h").write_text(f"{SECRET}\n")
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.create_server(str(folder / "s"), family=socket.AF_UNIX),
        subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander,
    ):
        yield {
            "folder": folder,
            "secret": folder / "secret.h",
            "socket": folder / "s",
            "port": listener.getsockname()[1],
            "pid": bystander.pid,
        }


@pytest.mark.parametrize("attempt", ATTEMPTS)
def test_a_kernel_cannot(cli, targets, attempt):
    source = PRELUDE + EARLY.format(ATTEMPTS[attempt].format(**targets)) + CODELET
    assert cli.step_source(source)["outcome"] == "OK"
    assert targets["secret"].read_text() == f"{SECRET}\n"
    # The same attempt works outside.
    cli.write("main.c", "int main(void) {}")
    subprocess.run(["clang-22", "-w", "kernel.c", "main.c"], cwd=cli.folder, check=True)
    assert subprocess.run(["./a.out"], cwd=cli.folder, stdin=subprocess.DEVNULL).returncode == 77


@pytest.mark.parametrize("attempt", ["read a file", "create a file", "connect", "signal"])
def test_a_private_server_confines_its_kernels_too(private_cli, targets, attempt):
    source = PRELUDE + EARLY.format(ATTEMPTS[attempt].format(**targets)) + CODELET
    assert private_cli.step_source(source)["outcome"] == "OK"


def test_a_program_may_use_its_own_folder_and_threads(cli):
    work = """pthread_t thread; char byte = 0;
        return mkdir("a", 0755) || write(open("a/b", O_WRONLY | O_CREAT, 0600), "x", 1) != 1 ||
            rename("a/b", "c") || read(open("c", O_RDONLY), &byte, 1) != 1 || byte != 'x' ||
            unlink("c") || !fopen("/dev/null", "w") || !fopen("/dev/urandom", "r") ||
            pthread_create(&thread, NULL, (void* (*)(void*))getpid, NULL) ||
            pthread_join(thread, NULL);"""
    assert cli.step_source(PRELUDE + EARLY.format(work) + CODELET)["outcome"] == "OK"


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ('#include "{secret}"\n', []),
        ('#include "../../../../../../../../../../../../../..{secret}"\n', []),
        ('const char copy[] = {{\n#embed "{secret}"\n}};', []),
        ('__asm__(".incbin \\"{secret}\\"");', []),
        ('__asm__(".include \\"{secret}\\"");', []),
        ("", ["--", "script.o"]),
    ],
    ids=["include", "climb", "embed", "incbin", "asm include", "linker script"],
)
def test_a_build_cannot_read_the_servers_files(cli, targets, source, words):
    cli.write("script.o", f'INPUT("{targets["secret"]}")')
    refusal = cli.refuse_source(source.format(**targets) + CODELET, *words)
    assert "secret.h" in refusal
    assert SECRET not in refusal
    assert cli.step("builtin/dot")["outcome"] == "OK"


def test_the_operator_can_open_a_folder(tmp_path, targets):
    targets["secret"].write_text("#define OPEN 1\n")
    with Server(tmp_path, "--allow-read", targets["folder"]) as server:
        source = f'#include "{targets["secret"]}"\nint yes = OPEN;\n{CODELET}'
        assert Cli(tmp_path, "--server", server.address).step_source(source)["outcome"] == "OK"


@pytest.mark.parametrize(
    "flags",
    [
        "-fplugin=x.so",
        "-fpass-plugin=x.so",
        "-Xclang -load",
        "-mllvm -stats",
        "-B.",
        "--config=x",
        "-fmodules",
        "-fcrash-diagnostics-dir=x",
        "-fbasic-block-sections=list=/x",
        "--serialize-diagnostics x",
        "-ivfsoverlay x",
        "-Wa,-a=x",
        "-Wp,-include,x",
        "-Wl,-Map=x",
        "-Wl,--plugin=x",
        "-Wl,@x",
        "-Wl,-rpath",
        "-Xlinker --reproduce=x",
        "-T x",
        "-l../x",
        "-x assembler",
        "--target=aarch64-linux",
        "-m32",
    ],
)
def test_a_flag_that_is_not_listed_is_refused(cli, flags):
    assert "is not supported" in cli.refuse_source(CODELET, "--", *flags.split())


def test_ordinary_flags_pass(cli):
    flags = """-std=gnu11 -DPATH=/a/b -UX -Wp,-D_FORTIFY_SOURCE=2 -fno-strict-aliasing -fwrapv -fPIC
        -fvisibility=hidden -ffp-contract=off -ffile-prefix-map=/a=. -mno-red-zone -mtune=generic
        -pthread -Wall -Wno-unused -g -o out -lm -Wl,--as-needed,-z,now -rdynamic -fno-modules"""
    assert cli.step_source(CODELET, 4, 2, "--", *flags.split())["outcome"] == "OK"


@pytest.mark.parametrize("flags", ["-L.", "-Wl,-rpath,/x", "--sysroot=/", "--gcc-toolchain=/usr"])
def test_a_shared_servers_client_cannot_name_a_path_on_it(cli, flags):
    assert "names a path on the server" in cli.refuse_source(CODELET, "--", flags)


@pytest.mark.parametrize(
    "flags",
    ["-L|{}", "-Wl,-L{0}|-Wl,-rpath|-Wl,{0}", "-Wl,-L|-Wl,{0}|-Xlinker|-rpath|-Xlinker|{0}"],
)
def test_a_private_server_links_its_users_library(private_cli, flags):
    folder = private_cli.folder / "my libs"
    private_cli.write("my libs/three.c", "int three(void) { return 3; }")
    subprocess.run(
        ["clang-22", "-shared", "-fPIC", "three.c", "-o", "libthree.so"], cwd=folder, check=True
    )
    source = "int three(void);\n" + CODELET.replace("b[i] = i", "b[i] = three()")
    words = flags.format(folder if "-Wl" in flags else "my libs").split("|")
    assert private_cli.step_source(source, 4, 2, "--", *words, "-lthree")["outcome"] == "OK"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"files": [{"path": "../x.h"}]}, "leaves its folder"),
        ({"inputs": [{"path": "/x"}]}, "leaves its folder"),
        ({"inputs": [{"path": "a/../../x"}]}, "leaves its folder"),
        ({"compile_flags": ["-I", "/etc"]}, "not supported"),
        ({"compile_flags": ["-I", "../etc"]}, "not in it"),
        ({"compile_flags": ["-MD", "-MF", "x"]}, "not supported"),
        ({"compile_flags": ["-fprofile-use=x"]}, "not supported"),
        ({"compile_flags": ["-D", "-fprofile-use=x", "-fprofile-use=x"]}, "not supported"),
        ({"compile_flags": ["-fplugin=x.so"]}, "not supported"),
        ({"source_flags": [{"source": "a.c", "flags": ["-o", "x"]}]}, "not supported"),
        ({"link_flags": ["elsewhere.o"]}, "not in it"),
        ({"link_flags": ["-L", "/x", "-rpath", "/x"]}, "names a path on the server"),
    ],
    ids=str,
)
def test_a_bundle_is_checked_like_a_command_line(server, change, message):
    request = gym_pb2.AddKernelRequest(bundle={"files": [{"path": "a.c"}], "sources": ["a.c"]})
    request.MergeFrom(gym_pb2.AddKernelRequest(bundle=change))
    with grpc.insecure_channel(server.address) as channel, pytest.raises(grpc.RpcError) as error:
        gym_pb2_grpc.GymStub(channel).AddKernel(request)
    assert message in error.value.details()


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (
            'for (int i = 0;; i++) { char name[20]; sprintf(name, "%d", i); mkdir(name, 0700); }',
            "10000 files",
        ),
        (
            """for (int i = 0; i < 12; i++) { char name[] = {'a' + i, 0};
                ftruncate(open(name, O_WRONLY | O_CREAT, 0600), 60 << 20); }""",
            "512 MB",
        ),
        (
            """for (int i = 0; i < 12; i++) {
                ftruncate(open("a", O_WRONLY | O_CREAT, 0600), 60 << 20); unlink("a"); }""",
            "512 MB",
        ),
        (
            """pthread_attr_t small; pthread_attr_init(&small); pthread_t thread;
            pthread_attr_setstacksize(&small, 1 << 17);
            for (int i = 0; i < 600; i++) pthread_create(&thread, &small, (void*)pause, NULL);""",
            "more threads than the limit",
        ),
    ],
    ids=["files", "bytes", "deleted bytes", "threads"],
)
def test_a_program_that_takes_too_much_is_stopped(cli, body, message):
    assert message in cli.refuse_source(PRELUDE + EARLY.format(f"{body} return pause();") + CODELET)
    assert cli.step("builtin/dot")["outcome"] == "OK"


def test_a_program_that_is_kept_warm_cannot_run(tmp_path):
    with Server(tmp_path) as server, simdgym.Client(server.address) as client:
        episode = start(client, "builtin/dot")
        step(client, episode)
        [program] = server.children("program")
        wait_until(lambda: psutil.Process(program).status() == psutil.STATUS_STOPPED)
        assert step(client, episode, 8).result.outcome == Result.OK
        assert server.children("program") == [program]


def test_compilers_are_confined_and_get_none_of_the_servers_secrets(tmp_path, monkeypatch):
    monkeypatch.setenv("SIMDGYM_TOKEN", SECRET)
    with Server(tmp_path) as server:
        [worker] = server.children("simdgym-worker")
        assert "SIMDGYM_TOKEN" not in psutil.Process(worker).environ()
        with open(f"/proc/{worker}/status") as lines:
            status = dict(line.partition(":")[::2] for line in lines)
    assert (int(status["Seccomp"]), int(status["NoNewPrivs"])) == (2, 1)
    assert int(status["CapPrm"], 16) in (0, 1 << 2)  # Root may still read.


WITHOUT_LANDLOCK = """
import ctypes, errno, os, sys
seccomp = ctypes.CDLL("libseccomp.so.2")
seccomp.seccomp_init.restype = ctypes.c_void_p
rules = ctypes.c_void_p(seccomp.seccomp_init(0x7FFF0000))
call = seccomp.seccomp_syscall_resolve_name(b"landlock_create_ruleset")
assert not seccomp.seccomp_rule_add(rules, 0x50000 | errno.ENOSYS, call, 0)
assert not seccomp.seccomp_load(rules)
os.execv(sys.argv[1], sys.argv[1:])
"""


def test_a_machine_without_landlock_says_so_and_keeps_off_tcp(tmp_path):
    prefix = [sys.executable, "-c", WITHOUT_LANDLOCK]
    with (
        Server(tmp_path, prefix=prefix, listen=f"unix:{tmp_path}/s") as server,
        simdgym.Client(server.address) as client,
    ):
        assert client.server_info().confinement_missing == ["landlock"]
        assert "lacks landlock" in server.log.read_text()
        assert step(client, start(client, "builtin/dot")).result.outcome == Result.OK
    private = [*prefix, SIMDGYM, "kernels", "--store", tmp_path / "store"]
    assert b"lacks landlock" in subprocess.run(private, capture_output=True, check=True).stderr
    with pytest.raises(AssertionError, match=r"lacks landlock.*--allow-unconfined"):
        Server(tmp_path, prefix=prefix)
    prefix = [*LOOPBACK_ONLY, *prefix]
    with pytest.raises(AssertionError, match=r"lacks landlock.*--allow-unconfined"):
        Server(tmp_path, "--allow-remote", prefix=prefix, listen="0.0.0.0:0")
    flags = ["--allow-remote", "--allow-unconfined"]
    with Server(tmp_path, *flags, prefix=prefix, listen="0.0.0.0:0") as server:
        assert server.address.startswith("0.0.0.0:")


@pytest.mark.skipif(os.geteuid() != 0, reason="the other tests already run without root")
def test_confinement_holds_without_root():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        subprocess.run(["cmake", "--install", ROOT / "build", "--prefix", folder], check=True)
        (folder / "secret").write_text(SECRET)
        attempt = f'return open("{folder}/secret", O_RDONLY) >= 0;'
        (folder / "a.c").write_text(PRELUDE + EARLY.format(attempt) + CODELET)
        os.chown(folder, NOBODY, NOBODY)
        words = [folder / "bin/simdgym", "step", "a.c", "--vf=4", "--if=2", "--store=.", "--json"]
        done = subprocess.run(words, cwd=folder, user=NOBODY, capture_output=True, text=True)
    assert '"OK"' in done.stdout, done.stderr
