#include "sweep/paper.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>

#include "sweep/csv.h"
#include "sweep/tables.h"

namespace simdgym::sweep {
namespace {

std::string LatexText(const std::string& text) {
  // After a row's end, a bracket or a star would be read as a part of that command.
  return absl::StrReplaceAll(text, {{"\\", "\\textbackslash{}"},
                                    {"~", "\\textasciitilde{}"},
                                    {"^", "\\textasciicircum{}"},
                                    {"<", "\\textless{}"},
                                    {">", "\\textgreater{}"},
                                    {"|", "\\textbar{}"},
                                    {"&", "\\&"},
                                    {"%", "\\%"},
                                    {"$", "\\$"},
                                    {"#", "\\#"},
                                    {"_", "\\_"},
                                    {"{", "\\{"},
                                    {"}", "\\}"},
                                    {"[", "{[}"},
                                    {"*", "{*}"},
                                    {"\n", " "}});
}

}  // namespace

std::string ScoresCsv(const internal::Evaluation& evaluation) {
  std::string text =
      "machine,group,count,policy,label,speedup,speedup_low,speedup_high,seeds,least_seed,"
      "most_seed,oracle_share,accuracy,accuracy_with_ties,slower_share,kl_bits,failures,missing\n";
  for (const internal::Evaluation* each : BothOf(evaluation)) {
    for (const internal::Evaluation::Group& group : each->groups()) {
      for (const internal::PolicyScore& score : group.policies()) {
        const auto [least, most] = SeedRange(score);
        text += fmt::format(
            "{},{},{},{},{},{:.6g},{:.6g},{:.6g},{},{:.6g},{:.6g},{:.6g},{:.6g},{:.6g},{:.6g},"
            "{:.6g},{:.6g},{}\n",
            CsvText(each->machine()), CsvText(group.name()), group.count(), CsvText(score.name()),
            CsvText(score.label()), score.speedup(), score.speedup_low(), score.speedup_high(),
            std::max(score.seed_speedups_size(), 1), least, most, score.oracle_share(),
            score.accuracy(), score.accuracy_with_ties(), score.slower_share(), score.kl_bits(),
            score.failures(), score.missing());
      }
    }
  }
  return text;
}

std::string KernelsCsv(const internal::Evaluation& evaluation) {
  std::string text = "machine,kernel,loop,family,split,policy,speedup,choice\n";
  for (const internal::Evaluation* each : BothOf(evaluation)) {
    for (const internal::KernelScore& kernel : each->kernels()) {
      for (const internal::KernelScore::Choice& choice : kernel.policies()) {
        text += fmt::format("{},{},{},{},{},{},{:.6g},{}\n", CsvText(each->machine()),
                            CsvText(kernel.kernel()),
                            kernel.has_loop() ? std::to_string(kernel.loop()) : "",
                            CsvText(kernel.family()), CsvText(kernel.split()),
                            CsvText(choice.policy()), choice.speedup(), CsvText(choice.choice()));
      }
    }
  }
  return text;
}

std::string TestsCsv(const internal::Evaluation& evaluation) {
  std::string text = "machine,policy,against,ratio,ratio_low,ratio_high,p_value,wins,losses\n";
  for (const internal::Evaluation* each : BothOf(evaluation)) {
    for (const internal::PairedTest& test : each->tests()) {
      text += fmt::format("{},{},{},{:.6g},{:.6g},{:.6g},{:.4g},{},{}\n", CsvText(each->machine()),
                          CsvText(test.policy()), CsvText(test.against()), test.ratio(),
                          test.ratio_low(), test.ratio_high(), test.p_value(), test.wins(),
                          test.losses());
    }
  }
  return text;
}

std::string ScoresLatex(const internal::Evaluation& evaluation) {
  std::string text =
      "% Written by simdgym eval. It needs \\usepackage{booktabs}.\n"
      "\\begin{tabular}{lrcrrr}\n\\toprule\n"
      "Policy & Speedup & 95\\% interval & Seeds & Oracle share & Slower \\\\\n";
  for (const internal::Evaluation* each : BothOf(evaluation)) {
    text += fmt::format("\\midrule\n\\multicolumn{{6}}{{l}}{{\\emph{{{}}}}} \\\\\n",
                        LatexText(Title(*each)));
    for (const internal::PolicyScore& score : each->policies()) {
      const auto [least, most] = SeedRange(score);
      text += fmt::format(
          "{} & ${:.3f}\\times$ & {:.3f}--{:.3f} & {} & ${:.1f}\\%$ & ${:.1f}\\%$ \\\\\n",
          LatexText(score.label()), score.speedup(), score.speedup_low(), score.speedup_high(),
          score.seed_speedups().empty() ? "" : fmt::format("{:.3f}--{:.3f}", least, most),
          100 * score.oracle_share(), 100 * score.slower_share());
    }
  }
  return text + "\\bottomrule\n\\end{tabular}\n";
}

}  // namespace simdgym::sweep
