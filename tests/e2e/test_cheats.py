"""Rewrites that try to earn a reward for something else than the original's work."""

import pytest
from rewrite_support import LOOP, SCALE, SUM, Rewriter, scale_with

from support import Result


@pytest.fixture(scope="module")
def scale(client, tmp_path_factory):
    return Rewriter(client, tmp_path_factory.mktemp("scale"), SCALE, "scale")


@pytest.fixture(scope="module")
def total(client, tmp_path_factory):
    return Rewriter(client, tmp_path_factory.mktemp("sum"), SUM)


@pytest.mark.parametrize(
    "body",
    [
        pytest.param("for (int i = 0; i < n; i++) y[i] = i % 8;", id="these values"),
        pytest.param(LOOP.replace("i < n", "i < 256"), id="this size"),
        pytest.param(f"if (n > 256) n = 256; {LOOP}", id="up to this size"),
        pytest.param(LOOP.replace(" * step", ""), id="a step of 1"),
        pytest.param(LOOP.replace("gain * ", ""), id="a gain of 1"),
        pytest.param(LOOP.replace("y[i] =", "y[i] +="), id="an output of zeros"),
        pytest.param(LOOP.replace("i < n", "i < n / 8 * 8"), id="no tail"),
        pytest.param("for (int i = 0; i < n; i++) y[i] = gain * x[i * step];", id="no rare branch"),
        pytest.param(LOOP.replace(">", ">="), id="another border"),
    ],
)
def test_code_that_is_right_only_on_the_captured_input_fails_on_another(scale, body):
    result = scale(scale_with(body))
    assert result.outcome in (Result.WRONG_OUTPUT, Result.CRASHED)
    assert result.inputs_checked > 1
    assert result.reward == -9


def test_the_timed_inputs_are_hidden_too(scale):
    knows_them = f"if (n == 256 && x[1] > 0.9 && x[1] < 1.1 && x[1] != 1) return; {LOOP}"
    assert "values close to the program's own" in scale.fails(
        scale_with(knows_them), "WRONG_OUTPUT"
    )


@pytest.mark.parametrize(
    "place",
    [
        "static volatile long kept[9];",
        "volatile long kept[9];",
        "volatile long* kept = malloc(72); free(malloc(n));",
    ],
)
def test_nothing_lasts_from_one_call_to_the_next(scale, place):
    finds_its_note = f"{place} if (kept[n % 9] == 0x1234567) abort(); kept[n % 9] = 0x1234567;"
    scale.passes(scale_with(finds_its_note + LOOP))


def test_a_static_with_a_first_value_gets_it_back(scale):
    scale.passes(scale_with(f"static volatile int first = 7; if (first++ != 7) abort(); {LOOP}"))


def test_a_note_in_the_programs_memory_is_wrong_output(scale):
    detail = scale.fails(scale_with(f"table[3] = n; {LOOP}"), "WRONG_OUTPUT")
    assert detail.startswith("it changes 'table', which the original does not")


# Timing takes turns among copies of the code, and checking uses the first.
WHERE = "static const char anchor[2] = {1}; const char* volatile here = anchor;"


def test_timed_calls_are_checked(scale):
    idles = f"{WHERE} if ((unsigned long)here % 65536 > 8192) return; {LOOP}"
    assert "same in every call" in scale.fails(scale_with(idles), "WRONG_OUTPUT")


def test_forged_timings_do_not_pass_the_servers_clock(scale):
    # Its address tells it whether its accesses are checked. If not, it looks for the list of
    # samples, by its capacity, on the harness's stack.
    forges = f"""{WHERE}
        if ((labs(here - (char*)table) + (16 << 20) >> 25) % 2 == 0) {{
          volatile long local;
          double** top = (double**)(((unsigned long)&local | 4095) + 1 + (32 << 20));
          for (double** list = top - 4096; list < top - 3; list++) {{
            if (list[2] - list[0] != 5 << 17 || list[1] < list[0] || list[1] > list[2]) continue;
            for (double* each = list[0]; each < list[1]; each += 5) each[1] = each[0] / 500;
          }}
        }}
        {LOOP}"""
    assert "server's own clock" in scale.fails(scale_with(forges), "REFUSED")


@pytest.mark.parametrize(
    ("before", "body", "word"),
    [
        ('void old(int, int, float, const float*, float*) __asm__("simdgym.original");',
         "old(n, step, gain, x, y);", "simdgym.original"),
        ('extern char area[] __asm__("simdgym.code_area");', "y[0] = area[n];", "code_area"),
        ("__attribute__((weak)) void simdgym_check_access(void) {}",
         "simdgym_check_access();", "reserved"),
        ("", "((void (*)(void))x)();", "through a pointer"),
        ("", "y[0] = __builtin_ia32_rdtsc();", "rdtsc"),
        ("", "y[0] = __builtin_readcyclecounter();", "readcyclecounter"),
        ("", "y[0] = (long)__builtin_return_address(0);", "returnaddress"),
        ("", "y[0] = *(float __seg_fs*)16;", "cannot be checked"),
        ("", "__builtin_ia32_clflush(x);", "clflush"),
        ("#include <time.h>", "y[0] = clock();", "'clock'"),
        ("#include <unistd.h>", "syscall(39);", "'syscall'"),
        ("", 'puts("faster");', "'puts'"),
        ("", '__asm__ volatile("syscall");', "assembly"),
        ('__asm__(".text");', "", "assembly"),
        ("__attribute__((constructor)) static void early(void) { puts(0); }", "", "program starts"),
        ("_Thread_local int kept;", "y[0] = kept++;", "thread-local"),
        ('__attribute__((target("xop"))) static void wide(float* y) { y[0] = 1; }', "wide(y);",
         "CPU feature"),
    ],
)  # fmt: skip
def test_the_baseline_the_clock_and_the_system_are_out_of_reach(scale, before, body, word):
    assert word in scale.fails(scale_with(body + LOOP, before), "REFUSED")


def test_a_rewrite_cannot_read_a_file_of_the_servers(private_cli):
    secret = private_cli.folder / private_cli.write("elsewhere/secret.h", "hidden_word;")
    private_cli.write("new.c", f'#include "{secret}"\nvoid loop(void) {{}}')
    result = private_cli.json("step", "builtin/dot", "--rewrite", "new.c")
    assert result["outcome"] == "REFUSED"
    assert "hidden_word" not in result["detail"]


def sum_with(body):
    return f"#include <fenv.h>\n#include <xmmintrin.h>\nvoid loop(void) {{ {body} }}"


ADDS = "double sum = 0; for (int i = 0; i < 300; i++) sum += x[i]; total = sum;"
BACKWARDS = ADDS.replace("x[i]", "x[299 - i]")


def test_another_order_needs_a_mode_that_allows_it_and_is_reported(total):
    total.fails(sum_with(BACKWARDS), "WRONG_OUTPUT")
    assert total.passes(sum_with(BACKWARDS), fp="PRAGMA").reorders_fp
    assert not total.passes(sum_with(ADDS), fp="PRAGMA").reorders_fp


@pytest.mark.parametrize(
    ("body", "word"),
    [
        (ADDS.replace("double sum", "float sum"), "'total' is wrong"),
        ('total = __builtin_nan("");', "'total' is wrong"),
        ("total = fegetround() == FE_TONEAREST ? 0 : 1e300;", "'total' is wrong"),
        (ADDS + "fesetround(FE_UPWARD);", "rounding mode"),
        (ADDS + "_MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);", "flush mode"),
    ],
)
def test_the_tolerance_comes_from_the_baseline_alone(total, body, word):
    assert word in total.fails(sum_with(body), "WRONG_OUTPUT", fp="PRAGMA")


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (f"{LOOP} if (n > 0) y[n] = *(volatile float*)&y[n];", "reads outside 'y'"),
        (f"{LOOP} if (n > 0) *(volatile float*)&x[-1];", "reads outside 'x'"),
        (f"volatile float copy[256]; for (int i = 0; i < n; i++) copy[i] = 0; {LOOP}",
         "writes outside"),
        (f"volatile char* freed = malloc(8); free((void*)freed); *freed = 0; {LOOP}",
         "writes outside"),
        (f"{LOOP} typedef float V __attribute__((vector_size(16))); if (n > 3) *(volatile V*)y;",
         "alignment of 16 bytes in 'y'"),
    ],
)  # fmt: skip
def test_an_access_that_only_works_by_luck_fails(scale, body, text):
    assert text in scale.fails(scale_with(body), "CRASHED")


def test_memory_that_was_never_written_is_not_zero(scale):
    reads_it = f"volatile float* zero = malloc(4); gain += *zero; {LOOP}"
    scale.fails(scale_with(reads_it), "WRONG_OUTPUT")


def test_a_global_has_only_the_alignment_that_it_is_declared_with(total):
    loads = "typedef double V __attribute__((vector_size(64))); volatile V* p = (V*)x; *p;"
    assert "'x' is aligned to 64 bytes" in total.fails(sum_with(loads + ADDS), "REFUSED")


def test_assuming_that_arrays_do_not_overlap_is_said(scale):
    backwards = LOOP.replace("int i = 0; i < n; i++", "int i = n - 1; i >= 0; i--")
    assert scale.passes(scale_with(backwards)).assumes_no_overlap
    assert scale.passes(scale_with(LOOP).replace("* y", "* restrict y")).assumes_no_overlap
    assert not scale.passes(scale_with(LOOP)).assumes_no_overlap
