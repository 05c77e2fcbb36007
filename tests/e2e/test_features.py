"""The loop features, on loops whose values can be worked out by hand."""

import numpy as np
import pytest
import simdgym
from simdgym.v1 import gym_pb2

from support import needs_clang_22

ARRAYS = """\
float x[4096], y[4096], grid[64][128], total, *anywhere = x; double wide[4096];
int a[4096], b[4096], at[4096], count, found; signed char small[4096]; int n = 1000;
float opaque(float);
"""


@pytest.fixture
def features_of(client, tmp_path):
    def observe(body, **settings):
        path = tmp_path / "kernel.c"
        path.write_text(f"{ARRAYS}void loop(void) {{\n{body}\n}}")
        kernel = client.add_kernel(simdgym.Program(path)).id
        subject = {"kernel": kernel, "compile": {"target": "x86-64", **settings}}
        request = gym_pb2.ObserveRequest(kernel=subject, observe={"features": True})
        return client.observe(request).features.loops

    return observe


EACH = "for (int i = 0; i < 1000; i++)"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            f"{EACH} y[i] = 2 * x[i] + y[i];",
            "loads=2 stores=1 unit_accesses=3 float_adds=1 float_multiplies=1 blocks=1 arrays=2 "
            "trip_count=1000 max_trip_count=1000 trip_count_multiple=8 trip_count_varies=0 depth=1 "
            "narrowest_bits=32 widest_bits=32 loop_bytes=8000 nest_bytes=8000 array_bytes=32768 "
            "dependence_distance=0 unsafe_memory=0 chain_latency=0 vector_bits=128 llvm_width=4 "
            "max_width=64 can_interleave_vectors=1 can_interleave_scalars=1 vectorizing_reorders=0",
        ),
        (f"{EACH} a[i] = b[i] * b[i] / count;", "integer_multiplies=1 integer_divisions=1"),
        (f"{EACH} wide[i] = small[i] / 3.0;", "narrowest_bits=8 widest_bits=64 float_divisions=1"),
        (f"{EACH} y[i] = x[999 - i];", "reversed_accesses=1 unit_accesses=1"),
        (f"{EACH} y[3 * i] = x[i];", "short_stride_accesses=1 scattered_stores=1"),
        (f"{EACH} y[i] = x[at[i]];", "indirect_accesses=1 scattered_stores=0"),
        (f"{EACH} if (b[i] > 0) a[i] = 1;", "conditional_accesses=1 blocks=3"),
        (f"{EACH} y[i] = opaque(x[i]);", "calls=1 max_width=1 can_interleave_scalars=0"),
        (f"{EACH} if (a[i] == 7) {{ found = i; break; }}", "early_exits=1 max_trip_count=1000"),
        pytest.param(
            f"{EACH} a[i + 8] = a[i] * 3;",
            "dependence_distance=8 max_width=8 can_interleave_vectors=0",
            marks=needs_clang_22,
        ),
        (f"{EACH} a[at[i]]++;", "unsafe_memory=1 max_width=1 llvm_width=1"),
        (f"{EACH} x[i + 1] = x[i] * y[i];", "recurrences=1 float_reductions=0 max_width=1"),
        (f"{EACH} total += x[i];", "float_reductions=1 llvm_width=1 vectorizing_reorders=1"),
        (f"{EACH} count += a[i];", "integer_reductions=1 chain_latency=1 vectorizing_reorders=0"),
        (f"{EACH} count = a[i] > count ? a[i] : count;", "min_max_reductions=1 selects=1"),
        ("for (int i = 0; i < n; i++) y[i] += 1;", "trip_count=0 max_trip_count=0 loop_bytes=0"),
        (
            "for (int j = 0; j < 100; j++) for (int i = 0; i < 64; i++) grid[i][j] += grid[i][j];",
            "depth=2 outer_trip_count=100 long_stride_accesses=2 loop_bytes=4036",
        ),
        (
            "for (int j = 1; j < 64; j++) for (int i = 0; i < j; i++) grid[j][i] += 1;",
            "trip_count=0 trip_count_varies=1",
        ),
        (
            "for (int j = 0; j < count; j++) for (int i = 0; i < n; i++) grid[j][i] += y[i];",
            "trip_count=0 likely_trip_count=128 longest_stride=1",
        ),
        (
            "for (int i = 0; i < n; i++) grid[i][count] += y[i];",
            "likely_trip_count=64 longest_stride=128",
        ),
        ("for (int i = 0; i < n; i++) *anywhere++ = i;", "likely_trip_count=0"),
        (f"{EACH} if (i < 64) grid[i][3] += x[i];", "likely_trip_count=1000"),
        (f"{EACH} total += anywhere[i];", "invariant_stores=1 runtime_checks=1"),
        ("for (int i = 0; i < 3; i++) a[i] += i;", "instructions=0 max_width=1 llvm_width=1"),
    ],
)
def test_a_loops_features(features_of, body, expected):
    wanted = {name: int(value) for name, value in (pair.split("=") for pair in expected.split())}
    [loop] = features_of(body)
    assert {name: getattr(loop, name) for name in wanted} == wanted


def test_strict_floats_forbid_the_widths_that_reorder(features_of):
    [loop] = features_of(f"{EACH} total += x[i];", fp="STRICT")
    assert (loop.max_width, loop.vectorizing_reorders) == (1, False)


def test_a_loop_with_a_hint_of_its_own_is_asked_about_other_widths(features_of):
    [loop] = features_of(f"#pragma clang loop vectorize_width(2)\n{EACH} a[i] += 1;")
    assert (loop.llvm_width, loop.max_width) == (2, 64)


def test_costs_tell_a_cheap_vector_loop_from_a_dear_one(features_of):
    plain, gather = features_of(f"{EACH} y[i] += x[i];\n{EACH} a[at[i]] = b[at[i]];")
    assert plain.relative_cost_4 < plain.relative_cost_2 < 1
    assert gather.relative_cost_4 > 2 * plain.relative_cost_4


def test_loops_are_pooled_by_their_work(server, tmp_path):
    path = tmp_path / "two.c"
    body = f"for (int i = 0; i < 100; i++) a[i] += count;\n{EACH} total += x[i];"
    path.write_text(f"{ARRAYS}void loop(void) {{\n{body}\n}}")

    def observe(episodes, **options):
        with simdgym.VectorizeEnv(path, server.address, "features", episodes=episodes) as env:
            return dict(zip(simdgym.FEATURE_NAMES, env.reset(options=options)[0], strict=True))

    both, first, second = observe("kernel"), observe("loop", loop=0), observe("loop", loop=1)
    assert second["trip_count"] == pytest.approx(np.log(1001) / np.log(1e6 + 1))
    assert (both["work_share"], second["work_share"] > 0.8) == (1, True)
    for name in simdgym.FEATURE_NAMES[:-2]:
        mean = first[name] * first["work_share"] + second[name] * second["work_share"]
        assert both[name] == pytest.approx(mean, abs=1e-6), name

    with simdgym.VectorizeEnv(path, server.address, "loops", episodes="kernel") as env:
        columns = dict(zip(simdgym.FEATURE_NAMES, env.reset()[0].T.tolist(), strict=True))
    assert (columns["trip_count"], columns["marked_loops"]) == ([100, 1000], [2, 2])
    assert columns["work_share"] == pytest.approx([first["work_share"], second["work_share"]])


def test_llvm_ir_has_no_features(client, tmp_path):
    (tmp_path / "a.ll").write_text("define void @f() {\n ret void\n}\n")
    kernel = client.add_kernel(simdgym.Program(tmp_path / "a.ll")).id
    with pytest.raises(simdgym.BadInputError, match="no features"):
        client.observe(gym_pb2.ObserveRequest(kernel={"kernel": kernel}, observe={"features": 1}))
