// Which nests are modelled, which schedules are refused, and what the new loops look like.

#include <gmock/gmock.h>

#include "drawn_nests.h"
#include "parse.h"

namespace simdgym::nests {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr const char* kProduct = R"(void f(int n, float* c, const float* a, const float* b) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            c[i * n + j] = 0;
            for (int k = 0; k < n; k++)
                c[i * n + j] += a[i * n + k] * b[k * n + j];
        }
}
)";

std::string InFunction(const std::string& body) {
  return "void g(void); float h(float); double sqrt(double);\n"
         "int f(int n, int* at, float* x, float* y, float** rows, float a[][64]) {\n" +
         body + "\nreturn 0; }\n";
}

std::string ReasonFor(const std::string& body) {
  const absl::StatusOr<FileNests> file = NestsIn(InFunction(body));
  return file.ok() ? file->nests.at(0).reason : MessageOf(file.status());
}

// The new source, or the error.
std::string With(const std::string& schedule, const std::string& source = kProduct,
                 const std::string& path = "kernel.c") {
  absl::StatusOr<FileNests> file = NestsIn(source, path);
  if (!file.ok()) return MessageOf(file.status());
  Transformer transformer(*std::move(file));
  const absl::StatusOr<std::string> text = Transformed(transformer, schedule);
  if (!text.ok()) return MessageOf(text.status());
  EXPECT_EQ(NestsIn(*text, path).status(), absl::OkStatus()) << *text;
  return *text;
}

TEST(Nests, TakeWhatPeopleWrite) {
  for (const char* body : {
           "for (int i = 0; i < n; i++) for (int j = 0; j <= i; j++) x[i * n + j] = sqrt(y[j]);",
           "for (unsigned long i = 0; i != n; ++i) { float s = 0; for (unsigned j = 0; j < n; j++) "
           "s += a[i][j]; x[i] = s; }",
           "for (int i = n - 1; i >= 0; i -= 2) for (int j = 0; j < n; j++) if (x[j] > y[i]) x[j] "
           "= y[i];",
           "for (int i = 0; i < n; i++) { float* row = x + i * n; for (int j = 0; j < n; j++) if "
           "(i != j) row[j]++; }",
           "for (int i = 0; i < n; i++) for (int j = 0; j < at[0]; j++) a[i][j] *= 2;",
       }) {
    EXPECT_EQ(ReasonFor(body), "") << body;
  }
}

TEST(Nests, SayWhyNotWithTheLineAndTheVariable) {
  for (const auto& [body, reason] : std::vector<std::pair<std::string, std::string>>{
           {"for (int i = 0; i < n; i++)\nx[i] = h(y[i]);", "line 4: it calls 'h'"},
           {"for (int i = 0; i < n; i++) {\nif (x[i] < 0) break; y[i] = 0; }",
            "line 4: the nest holds a break"},
           {"for (int i = 0; i < n; i++) for (int j = 0; j < n; j++)\nrows[i][j] = 0;",
            "line 4: 'rows[i]' points to other memory"},
           {"for (int i = 0; i < n; i++)\nfor (int j = 0; j < at[i]; j++) x[j] = 0;",
            "line 4: 'j < at[i]' does not bound 'j'"},
           {"for (int i = 0; i < n; i++) x[i] = y[at[i]];", "a subscript of 'y' depends on data"},
           {"volatile int i; for (i = 0; i < n; i++) x[i] = 0;",
            "the counter 'i' is no plain variable"},
           {"for (int i = 0; i < n; i++) { x[i] = 0; i++; }",
            "'i' counts a loop, and its body changes it"},
           {"for (int i = 0; i < n; i++) { x[i] = 0; n--; }", "does not bound 'i'"},
           {"union { float f; int i; } u; for (int i = 0; i < n; i++) { u.f = x[i]; at[i] = u.i; }",
            "other members of a union"},
           {"volatile float port; for (int i = 0; i < n; i++) port = x[i];",
            "'port' is not a plain number"},
           {"_Atomic int* counts = 0; for (int i = 0; i < n; i++) counts[i] += 1;",
            "is not a plain number"},
           {"void* data = y; for (int i = 0; i < n; i++) { float* in = data; x[i] = in[i]; }",
            "'in' is declared in the nest"},
           {"for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) x[(unsigned char)(i * j)]++;",
            "may leave the range of its type"},
           {"struct { float by; }* p = 0; for (int i = 0; i < n; i++) if (y[i]) x[i] *= p->by;",
            "'p->by' is read only under a condition"},
           {"#define PARALLEL _Pragma(\"omp parallel for\")\nPARALLEL\nfor (int i = 0; i < n; i++) "
            "x[i] = 0;",
            "a macro or an attribute stands before"},
           {"while (n--) x[n] = 0;", "line 3: the loop has no counter"},
       }) {
    EXPECT_THAT(ReasonFor(body), HasSubstr(reason));
  }
}

TEST(Nests, TakeNoCounterWithALongerName) {
  for (const char* counter : {"g::r", "S::r", "::r"}) {
    const std::string source = fmt::format(
        "int r, x[99]; namespace g {{ int r; }} struct S {{ static int r; }};\n"
        "void f(int n) {{ int r = 0; for ({0} = 0; {0} < n; {0}++) x[{0}] = r; }}",
        counter);
    EXPECT_THAT(NestsIn(source, "kernel.cc")->nests.at(0).reason,
                HasSubstr("'r' is no plain variable"));
  }
}

TEST(Nests, HaveALimitOfDepth) {
  std::string body;
  for (size_t i = 0; i <= kMaxDepth; ++i)
    body += fmt::format("for (int i{0} = 0; i{0} < n; i{0}++) ", i);
  EXPECT_THAT(ReasonFor(body + "x[0] += 1;"), HasSubstr("deeper than the limit of 8 loops"));
}

TEST(Schedules, KeepTheUsersNamesAndIndentation) {
  EXPECT_THAT(With("interchange(j, k)"), HasSubstr(R"(
        for (int i = 0; i < n; i++) {
            for (int j = 0; j < n; j++) {
                c[i * n + j] = 0;
            }
            for (int k = 0; k < n; k++) {
                float a_0 = a[i * n + k];
)"));
  EXPECT_THAT(With("interchange(j@6, k@6)"),
              HasSubstr("with the same results: interchange(j, k) */"));
}

TEST(Schedules, KeepTheFilesLineEnds) {
  std::string source = kProduct;
  for (size_t at = 0; (at = source.find('\n', at)) != std::string::npos; at += 2)
    source.insert(at, "\r");
  const std::string text = With("interchange(j, k); jam(k, 2)", source);
  EXPECT_GT(std::ranges::count(text, '\n'), 30);
  EXPECT_EQ(std::ranges::count(text, '\n'), std::ranges::count(text, '\r'));
}

TEST(Schedules, JamRowsThatAreAGapApart) {
  const std::string body =
      "for (int i = 0; i < n; i++) { float s = 0; for (int j = 0; j < n; j++) s += a[i][j]; x[i] = "
      "s; }";
  EXPECT_THAT(
      With("jam(i, 4, 16)", InFunction(body)),
      testing::AllOf(HasSubstr("float s[4] = {0};"), HasSubstr("s[3] += a[i + i_tile + 48][j];")));
}

TEST(Schedules, LeaveAGlobalCounterAsTheOriginalDoes) {
  const std::string body = "for (u = 0; u < n; u++) for (v = 0; v < u; v += 2) at[v] += u;";
  const std::string text = With("interchange(u, v)", "int u, v;\n" + InFunction(body));
  EXPECT_THAT(text, HasSubstr("for (int u_2 = v_2 + 1; u_2 < n; u_2++)"));
  EXPECT_THAT(text, HasSubstr("u = n;\n  v = n - (n % 2);"));
  // The array may hold a counter.
  EXPECT_THAT(text, HasSubstr("(unsigned long)(&v + 1) <= (unsigned long)at"));
}

TEST(Schedules, KeepASumInAVariable) {
  EXPECT_THAT(With("jam(j, 2)"), HasSubstr("float c_1 = c[i * n + (j + 1)];"));
}

TEST(Schedules, KeepNoElementThatAnotherAccessMayTouch) {
  const std::string text =
      With("jam(j, 1)",
           InFunction("for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) x[j] += x[i];"));
  EXPECT_THAT(text, HasSubstr("Reordered"));
  EXPECT_THAT(text, Not(HasSubstr("x_0")));
  EXPECT_THAT(text, Not(HasSubstr("ivdep")));
}

TEST(Schedules, PromiseGccNothingIfTwoSubscriptsMayMeetInOneIteration) {
  const auto with_read = [](const std::string& read) {
    return With("jam(j, 1)",
                "void f(int n, float (*a)[64]) { for (int i = 0; i < n; i++) "
                "for (int j = 0; j < 8; j++) a[j][i] = " +
                    read + " + 1; }");
  };
  EXPECT_THAT(with_read("a[i][j]"), Not(HasSubstr("ivdep")));
  EXPECT_THAT(with_read("a[j + 8][i]"), HasSubstr("ivdep"));
}

TEST(Schedules, TakeMembersAndContainers) {
  const std::string text = With("jam(i, 2)", R"(
    #include <stddef.h>

    #include <span>
    #include <vector>
    struct Layer { std::vector<float> weights; size_t rows, columns; };
    void f(const Layer& layer, std::span<const float> in, float* out) {
      for (size_t i = 0; i < layer.rows; ++i) {
        out[i] = 0;
        for (size_t j = 0; j < in.size(); ++j) out[i] += layer.weights[i * layer.columns + j] * in[j];
      }
    })",
                                "kernel.cc");
  EXPECT_THAT(text, HasSubstr("auto out_1 = out[i + 1];"));
  EXPECT_THAT(text, HasSubstr("layer.weights.data()"));
}

TEST(Schedules, TrustNoRestrictPointerThatAnotherIsMadeFrom) {
  const std::string start = "void f(int n, float* restrict in, float* out) {";
  const std::string rest = "for (int i = 0; i < n; i++) out[i] = in[0]; }";
  EXPECT_THAT(With("jam(i, 2)", start + rest), Not(HasSubstr("(unsigned long)out")));
  EXPECT_THAT(With("jam(i, 2)", start + "if (!out) out = in;" + rest),
              HasSubstr("(unsigned long)out"));
}

TEST(Schedules, AddNothingToAPointerThatMayBeNull) {
  EXPECT_THAT(
      With("jam(i, 2)", InFunction("for (int i = 0; i < n; i++) if (x[i] > 0) x[i] += y[i];")),
      HasSubstr("(unsigned long)y + (unsigned long)(n) * sizeof *y"));
}

TEST(Schedules, TakeNestsWithNoSizeOrWithNarrowOnes) {
  EXPECT_THAT(With("tile(i, 16)",
                   "int a[99], b[99]; void f(void) { for (int i = 0; i < 99; i++) a[i] += b[i]; }"),
              HasSubstr("i < i_end;"));
  EXPECT_THAT(With("jam(i, 2)", "void f(short n, int* a) { for (int i = 0; i < n; i++) a[i]++; }"),
              HasSubstr("if (n >= 1) {"));
}

TEST(Schedules, KnowThatAConditionGuardsAnEdge) {
  EXPECT_THAT(With("jam(i, 2)", InFunction("for (int i = 0; i < n; i++) for (int j = 0; j < n; "
                                           "j++) x[i * n + j] += j > 0 ? x[i * n + j - 1] : 0;")),
              HasSubstr("if (n >= 1 && n <= 268435456) {"));
}

TEST(Schedules, KnowOtherNamesInCxx) {
  const std::string start =
      "#include <array>\nstruct P { float gain, sum; enum { kBy = 2 }; };\nvoid f(P& p, "
      "std::array<int, 64>& a, int n) {";
  EXPECT_THAT(
      With("jam(i, 2)",
           start + "auto& [gain, sum] = p; for (int i = 0; i < n; i++) p.sum += sum; }", "a.cc"),
      HasSubstr("'sum' is a kind of expression"));
  EXPECT_THAT(With("jam(i, 2)", start + "for (int i = 0; i < n; i++) a[i] *= p.kBy; }", "a.cc"),
              HasSubstr("if (n >= 1 && n <= 268435456) {"));
}

TEST(Schedules, ThatBreakADependenceNameBothAccesses) {
  const std::string source = InFunction(
      "for (int i = 1; i < n; i++) for (int j = 0; j < n; j++)\na[i][j] =\na[i - 1][j + 1];");
  for (const char* schedule : {"interchange(i, j)", "jam(i, 2)", "tile(i, 8, j, 8)"}) {
    EXPECT_THAT(With(schedule, source),
                HasSubstr("the write of 'a[i][j]' at line 4 must stay before the read of 'a[i - "
                          "1][j + 1]' at line 5"));
    EXPECT_THAT(With(std::string("skew(j, i); ") + schedule, source), HasSubstr("Reordered"));
  }
}

TEST(Schedules, LetNoHintReorderASum) {
  EXPECT_THAT(With("vectorize(k, 8, 1)"), HasSubstr("could reorder floats"));
  EXPECT_THAT(With("vectorize(k, 1, 2)"), HasSubstr("could reorder floats"));
  EXPECT_THAT(With("interchange(j, k); vectorize(j.2, 8, 1)"),
              HasSubstr("vectorize(assume_safety) vectorize_width(8) interleave_count(1)"));
}

TEST(Schedules, AskForATileIfATemporaryHasNoBound) {
  const std::string source = InFunction(
      "for (int i = 0; i < n; i++) { float s = 0; for (int j = 0; j < n; j++) s += a[j][i]; x[i] = "
      "s; }");
  EXPECT_THAT(With("interchange(i, j)", source), HasSubstr("Tile the loop first"));
  EXPECT_THAT(With("tile(i, 32); interchange(i, j)", source), HasSubstr("float s[32]"));
}

TEST(Schedules, PointAtTheirMistakes) {
  EXPECT_EQ(
      With("jam(i, 2); interchange(j, x)"),
      R"(in the schedule, at character 27: there is no loop 'x'; at this step the loops are i { j { k } }
  jam(i, 2); interchange(j, x)
                            ^)");
  for (const auto& [schedule, error] : std::vector<std::pair<std::string, std::string>>{
           {"jam(i, 2", "character 9: ')' is missing"},
           {"swap(i, j)", "character 1: 'swap' is no transformation"},
           {"jam(i)", "write jam(LOOP, COUNT[, GAP])"},
           {"jam(i, 99)", "'99' is not a number from 1 to 16"},
           {"jam(k@4, 2)", "no loop 'k' holds a statement that starts on line 4"},
           {"nest 1: jam(i, 2)", "'1' is not a number from 0 to 0"},
           {"jam(i, 16); jam(j, 16)", "limit of 64 copies"},
           {"vectorize(k, 8)", "give both"},
           {"vectorize(i)", "only an innermost loop"},
           {" ", "a transformation is missing"},
           {std::string(20000, ' '), "limit of 16384 bytes"},
       }) {
    EXPECT_THAT(With(schedule), HasSubstr(error));
  }
}

TEST(Choices, AllowWhatTransformAccepts) {
  const std::vector<std::string> actions = {
      "interchange(L1, L0)", "interchange(L2, L1)", "jam(L1, 2)",  "jam(L2, 3)",
      "tile(L1, 4, L0, 4)",  "distribute(L1)",      "fuse(L0, N0)"};
  std::map<bool, int> counts;
  for (uint32_t seed = 0; seed < 16; ++seed) {
    const DrawnNest drawn(seed);
    Transformer transformer(NestsIn(drawn.source()).value());
    const std::optional<size_t> statement = transformer.NextLoop("", 0, std::nullopt).value();
    if (!statement) continue;
    const v1::Focus focus = transformer.FocusOn("", 0, *statement, actions).value();
    for (const v1::Focus::Choice& choice : focus.choices()) {
      const bool is_allowed = choice.refusal().empty();
      if (!is_allowed && !choice.refusal().starts_with("the schedule breaks")) continue;
      ++counts[is_allowed];
      EXPECT_EQ(transformer.Transform("nest 0: " + choice.step()).ok(), is_allowed)
          << choice.step() << "\n"
          << drawn.source();
    }
  }
  EXPECT_GE(std::min(counts[false], counts[true]), 5);
}

TEST(Plans, AreLegalAndPutTheUnitStrideInnermost) {
  Transformer transformer(NestsIn(kProduct).value());
  const v1::NestPart part = transformer.List(/*with_plans=*/true).nests(0).parts(0);
  EXPECT_THAT(part.plans(0).steps(), HasSubstr("interchange(j@6, k@6); jam("));
  for (const v1::Plan& plan : part.plans())
    EXPECT_EQ(transformer.Transform(plan.steps()).status(), absl::OkStatus());
}

}  // namespace
}  // namespace simdgym::nests
