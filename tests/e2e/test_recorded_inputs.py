"""Codelets with recorded data, in LORE's format."""

import struct

import pytest

NAME = "mix.c_blend_line7"
HEAP, STACK, DATA = 0x63A010, 0x7FFFFFFF91B0, 0x635158

# It traps unless every value arrived.
CODELET = """\
#include <stdlib.h>
struct run { float* values; int my_length; };
extern struct run* restrict in_run;
extern int* restrict the_stack;
extern const long* in_data;
extern int i, index;
extern float gain, grid[2][3], out[100];
extern char marks[4];
extern unsigned long long huge[1];

void loop()
{
#pragma scop
    for(i = 0; i < in_run -> my_length; i++) out[i] = in_run -> values[i] * gain;
#pragma endscop
    if (i != 100 || out[99] != -49.5 || index != -3 || *the_stack != 77 || *in_data != 5 ||
        grid[1][2] != 0.25 || marks[0] != '\\t' || marks[1] != '\\n' || marks[2] != '7' ||
        marks[3] != (char)0xe9 || huge[0] != 18446744073709551614u) abort();
    return 0;
}
"""
VALUES = """\
int i_ = 0;
int in_run_my_length_ = 100;
int index_ = -3;
float gain_ = -0.500000;
float grid_[2][3];
char marks_[4];
unsigned long long huge_[1];
"""
POINTERS = f"""\
#define in_run_values_ (void *){HEAP + 16:#x}
#define in_run_ (void *){HEAP:#x}
#define the_stack_ (void *){STACK + 4:#x}
#define in_data_ (void *){DATA:#x}

void *minimumHeapAddress =  (void *){HEAP:#x};
unsigned long long heapChunkSize =  416;
void *benStackPtrAddress =  (void *){STACK:#x};
unsigned long long stackChunkSize = 8;
void *minDataSegmentAddress =  (void *){DATA:#x};
unsigned long long dataSegmentChunkSize =  8;
"""


@pytest.fixture
def files():
    return {
        f"loops/{NAME}_loop.c": CODELET.encode(),
        f"loops/{NAME}_main.c": b"int main() { for (;;); }",
        f"input/{NAME}_1.h": VALUES.encode(),
        f"input/{NAME}_1.ptrderefout.h": POINTERS.encode(),
        f"input/{NAME}_1.ptrderefout.hd": struct.pack("16x100f", *range(100)),
        f"input/{NAME}_1.ptrderefout.st": struct.pack("2i", 0, 77),
        f"input/{NAME}_1.ptrderefout.gl": struct.pack("q", 5),
        f"input/dataFile/{NAME}_1.grid.dat": b"0\t0\t-nan\n1\t2\t0.250000\n",
        f"input/dataFile/{NAME}_1.marks.dat": b"0\t\t\n1\t\n\n2\t7\n3\t\xe9\n",
        f"input/dataFile/{NAME}_1.huge.dat": b"0\t18446744073709551614\n",
    }


def check(cli, files):
    for name, content in files.items():
        cli.write(f"my set/{name}", content)
    return cli.json("kernels", "my set", "--check")


def test_every_kind_of_recorded_value_arrives(cli, files):
    listing = check(cli, files)
    assert listing["unusable"] == []
    [kernel] = listing["kernels"]
    assert (kernel["name"], kernel["family"]) == (f"{NAME}_loop", "mix")
    assert not kernel["synthetic_inputs"]
    assert cli.step("my set", 2, 1)["outcome"] == "OK"


def test_a_wrong_value_would_show(cli, files):
    files[f"input/{NAME}_1.h"] = VALUES.replace("-3", "-4").encode()
    assert "SIGABRT" in check(cli, files)["unusable"][0]["reason"]


def test_a_recording_as_an_editor_saves_it(cli, files):
    for name, content in files.items():
        if name.endswith((".c", ".h")):
            content = b"/* caf\xe9 */\n" + content
        if name.endswith((".c", ".h", "grid.dat")):
            files[name] = b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n")
    files[f"loops/{NAME}_loop (1).c"] = files.pop(f"loops/{NAME}_loop.c")
    listing = check(cli, files)
    assert [kernel["synthetic_inputs"] for kernel in listing["kernels"]] == [False]


@pytest.mark.parametrize(
    ("file", "content", "reason"),
    [
        (f"{NAME}_1.ptrderefout.hd", b"short", "has 5 bytes, but 416 were recorded"),
        (f"{NAME}_1.ptrderefout.st", None, "ptrderefout.st is missing"),
        (f"dataFile/{NAME}_1.grid.dat", b"0\t0\t1\n1\tx\n", "row 2 of"),
        (f"dataFile/{NAME}_1.grid.dat", b"0\t3\t1\n", "index of grid is out of range"),
        (f"{NAME}_1.h", b'int i_ = system("x");', "no recorded value"),
    ],
)
def test_a_damaged_recording_is_named(cli, files, file, content, reason):
    files[f"input/{file}"] = content
    listing = check(cli, {name: data for name, data in files.items() if data is not None})
    assert reason in listing["unusable"][0]["reason"]


def test_an_array_with_no_file_holds_zeros(cli, files):
    del files[f"input/dataFile/{NAME}_1.grid.dat"]
    files[f"loops/{NAME}_loop.c"] = CODELET.replace("!= 0.25", "!= 0").encode()
    assert check(cli, files)["unusable"] == []
    assert b"'grid' holds zeros" in cli.run("loops", "my set").stderr


def test_a_codelet_named_alone_finds_its_recording(private_cli, cli, files):
    check(cli, files)
    codelet = f"my set/loops/{NAME}_loop.c"
    assert not private_cli.json("kernels", codelet)["kernels"][0]["synthetic_inputs"]
    assert b"did not send" in cli.run("loops", codelet).stderr


def test_an_array_may_go_on_past_the_recorded_image(cli):
    codelet = """\
        struct s { float a[100], b[4000]; };
        extern struct s* q;
        void loop() { for (int i = 0; i < 100; i++) q->b[i + 3900] += q->a[i]; }
    """
    pointers = f"""\
        #define q_ (void *){HEAP:#x}
        void *minimumHeapAddress = (void *){HEAP:#x};
        unsigned long long heapChunkSize = 440;
    """
    files = {
        f"{NAME}_loop.c": codelet,
        f"{NAME}_1.h": "float q_b_[4000];",
        f"{NAME}_1.ptrderefout.h": pointers,
        f"{NAME}_1.ptrderefout.hd": bytes(440),
        f"dataFile/{NAME}_1.q_b.dat": "".join(f"{i}\t1.0\n" for i in range(4000)),
    }
    assert check(cli, files)["unusable"] == []
