#include "cli/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>

namespace simdgym::cli {
namespace {

std::string Duration(double ns) {
  if (ns >= 1e9) return fmt::format("{:.2f} s", ns / 1e9);
  if (ns >= 1e6) return fmt::format("{:.2f} ms", ns / 1e6);
  if (ns >= 1e3) return fmt::format("{:.2f} us", ns / 1e3);
  return fmt::format("{:.1f} ns", ns);
}

std::string Summary(const v1::Result& result) {
  const std::string head = fmt::format("{}, reward {:+.3f}",
                                       v1::Result::Outcome_Name(result.outcome()), result.reward());
  if (result.outcome() != v1::Result::OK) return fmt::format("{}: {}\n", head, result.detail());
  if (result.origin() == v1::Result::SAME_AS_BASELINE) {
    return fmt::format("{}: the same code as -O3, {} a call\n", head,
                       Duration(result.baseline_ns()));
  }
  return fmt::format(
      "{}: {:.3f}x the speed of -O3 (95%: {:.3f} to {:.3f})\n{} a call against {}; {} {} "
      "samples{}\n",
      head, result.speedup(), result.speedup_low(), result.speedup_high(),
      Duration(result.variant_ns()), Duration(result.baseline_ns()),
      result.origin() == v1::Result::STORED ? "stored, from" : "measured in", result.sample_count(),
      result.quiet() ? "" : ", while other work disturbed the core");
}

// For a rewrite that passed.
std::string ChecksOf(const v1::Result& result) {
  if (result.inputs_checked() == 0 || result.outcome() != v1::Result::OK) return "";
  std::string text = fmt::format("Right on {} inputs, {}.\n", result.inputs_checked(),
                                 result.reorders_fp() ? "apart from rounding" : "bit for bit");
  if (result.assumes_no_overlap()) text += "It assumes that its arrays do not overlap.\n";
  if (result.unreached_branches().empty()) return text;
  return text + fmt::format("No input went both ways at the branches of {}.\n",
                            fmt::join(result.unreached_branches(), ", "));
}

}  // namespace

absl::Status Print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    return Fault("cannot write the output: {}", ErrnoText());
  }
  return absl::OkStatus();
}

std::string Table(const std::vector<std::vector<std::string>>& rows) {
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string table;
  for (const auto& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) line += fmt::format("{:{}}  ", row[i], widths[i]);
    table.append(line, 0, line.find_last_not_of(' ') + 1).append("\n");
  }
  return table;
}

void PrintNote(std::string_view note) { fmt::print(stderr, "simdgym: note: {}\n", note); }

void PrintStage(std::string_view stage) { fmt::print(stderr, "simdgym: {}\n", stage); }

std::string Gist(const std::string& message) {
  // Clang may begin with the chain of includes, and the linker's message with a question.
  const size_t error = message.find("error: ");
  const size_t start = error == std::string::npos ? 0 : message.rfind('\n', error) + 1;
  std::string line = message.substr(start, message.find('\n', start) - start);
  if (!line.ends_with('?') || line.size() == message.size()) return line;
  return line + " " + Gist(message.substr(start + line.size() + 1));
}

std::string ToText(const v1::ActionSpace& space) {
  std::vector<std::vector<std::string>> rows = {{"action", "hints"}};
  for (const v1::ActionSpace::Entry& action : space.actions()) {
    rows.push_back({std::to_string(rows.size() - 1), ToText(action.factors())});
  }
  return Table(rows);
}

std::string ToText(const v1::ListKernelsResponse& list) {
  std::vector<std::vector<std::string>> rows = {{"kernel", "family", "split"}};
  for (const v1::Kernel& kernel : list.kernels()) {
    rows.push_back({kernel.name(), kernel.family(), kernel.split(),
                    kernel.synthetic_inputs() ? "synthetic inputs" : ""});
  }
  std::string text = Table(rows);
  if (!list.unusable().empty()) text += fmt::format("\n{} cannot be used:\n", list.unusable_size());
  for (const v1::Kernel& kernel : list.unusable()) {
    text += fmt::format("{}: {}\n", kernel.name(), Gist(kernel.reason()));
  }
  return text;
}

std::string ToText(const v1::ListLoopsResponse& listing) {
  if (listing.loops().empty()) return "the function has no loop\n";
  std::vector<std::vector<std::string>> rows = {
      {"loop", "line", "function", "trips", "iterations", "tunable"}};
  for (const v1::Loop& loop : listing.loops()) {
    rows.push_back({std::to_string(loop.index()),
                    fmt::format("{}{}{}", loop.file(), loop.file().empty() ? "" : ":", loop.line()),
                    loop.function(),
                    loop.trip_count() == 0 ? "?" : std::to_string(loop.trip_count()),
                    loop.has_iterations() ? std::to_string(loop.iterations()) : "?",
                    loop.tunable() ? "yes" : "no: " + loop.reason()});
  }
  if (listing.call() > 0)
    return Table(rows) + fmt::format("Iterations are those of call {}.\n", listing.call());
  return Table(rows) +
         fmt::format("Iterations were not counted: {}\n", Gist(listing.why_not_counted()));
}

std::string ToText(const v1::ListNestsResponse& listing) {
  if (listing.nests().empty()) return "the function has no loop\n";
  std::vector<std::vector<std::string>> rows = {{"nest", "line", "function", "depth", "loops"}};
  std::vector<std::vector<std::string>> plans = {{"guess", "schedule"}};
  for (const v1::Nest& nest : listing.nests()) {
    rows.push_back({std::to_string(nest.index()), std::to_string(nest.line()), nest.function(),
                    std::to_string(nest.depth()),
                    nest.transformable() ? nest.loops() : "not transformable: " + nest.reason()});
    for (const v1::NestPart& part : nest.parts()) {
      for (const v1::Plan& plan : part.plans())
        plans.push_back({fmt::format("{:.1f}x", plan.guess()),
                         fmt::format("nest {}: {}", nest.index(), plan.steps())});
    }
  }
  return Table(rows) + (plans.size() > 1 ? "\n" + Table(plans) : "");
}

std::string ToText(const v1::Result& result) {
  std::vector<std::vector<std::string>> rows = {{"loop", "line", "asked", "applied"}};
  for (const v1::LoopResult& loop : result.loops()) {
    rows.push_back({std::to_string(loop.index()), std::to_string(loop.line()),
                    ToText(loop.requested()),
                    loop.replaced() ? "new loops" : ToText(loop.applied()), RemarksOn(loop)});
  }
  std::string text =
      Summary(result) + ChecksOf(result) + (result.loops().empty() ? "" : Table(rows));
  if (!result.remarks().empty()) text += fmt::format("\n{}\n", fmt::join(result.remarks(), "\n"));
  return result.assembly().empty() ? text : text + "\n" + result.assembly();
}

std::string RemarksOn(const v1::LoopResult& loop) {
  if (!loop.reorders_fp()) return loop.reason();
  return loop.reason().empty() ? "reorders floats" : "reorders floats; " + loop.reason();
}

}  // namespace simdgym::cli
