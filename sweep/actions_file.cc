#include "sweep/actions_file.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <regex>
#include <set>

#include "api/actions.h"
#include "support/files.h"
#include "support/text.h"
#include "sweep/csv.h"

namespace simdgym::sweep {
namespace {

using Cells = std::vector<std::string>;

// Each column's position, by its first name.
using Header = std::map<std::string, size_t>;

bool HasSource(const Header& header) {
  return header.contains("schedule") || header.contains("rewrite");
}

Header HeaderIn(const Cells& cells) {
  static const std::map<std::string, std::string> names = {
      {"kernel", "kernel"},  {"name", "kernel"},           {"loop", "loop"},
      {"action", "action"},  {"width", "width"},           {"vf", "width"},
      {"if", "interleave"},  {"interleave", "interleave"}, {"schedule", "schedule"},
      {"rewrite", "rewrite"}};
  Header header;
  for (size_t i = 0; i < cells.size(); ++i) {
    const std::string title = absl::AsciiStrToLower(cells[i]);
    const std::string hint = absl::StrReplaceAll(title, {{"-", "_"}, {" ", "_"}});
    if (std::ranges::count(FurtherHints(), hint, &Hint::name) > 0) header[hint] = i;
    const auto name = names.find(title);
    if (name == names.end()) continue;
    if (name->first == name->second || !header.contains(name->second)) header[name->second] = i;
  }
  const bool has_factors = header.contains("width") && header.contains("interleave");
  const bool has_choices = has_factors || header.contains("action") || HasSource(header);
  return header.contains("kernel") && has_choices ? header : Header();
}

// 8 may be written as "8,00" or "8E+00". But "1,000" has two readings.
absl::StatusOr<int> WholeNumber(const std::string& cell, const char* column) {
  static const std::regex grouped(R"([.,]\d{3}$)");
  const std::string plain = absl::StrReplaceAll(cell, {{",", "."}, {"'", ""}});
  double number = 0;
  if (!std::regex_search(cell, grouped) && absl::SimpleAtod(plain, &number) &&
      std::abs(number) < INT_MAX && number == std::trunc(number)) {
    return static_cast<int>(number);
  }
  return BadInput("the {} '{}' is not a whole number", column, cell);
}

class Reader {
 public:
  Reader(const Sweep& sweep, const Sweep* other, Header header, std::filesystem::path folder)
      : header_(std::move(header)), space_(sweep.space), folder_(std::move(folder)) {
    for (const Sweep* each : {&sweep, other != nullptr ? other : &sweep}) {
      for (const Kernel& swept : each->kernels) {
        const std::string& name = swept.kernel.name();
        kernels_.try_emplace(name, &swept);
        loose_names_[absl::AsciiStrToLower(name)].insert(name);
        if (name.starts_with("builtin/"))
          loose_names_[name.substr(name.find('/') + 1)].insert(name);
      }
    }
  }

  absl::Status Add(const Cells& cells, const std::string& place, Choices& choices) const {
    ASSIGN_OR_RETURN(const Kernel* kernel, KernelNamed(Cell(cells, "kernel")));
    const std::string& name = kernel->kernel.name();
    const bool has_action = !Cell(cells, "action").empty() || !Cell(cells, "width").empty() ||
                            !Cell(cells, "interleave").empty();
    const std::string loop_cell = Cell(cells, "loop");
    if (HasSource(header_)) {
      RETURN_IF_ERROR(AddChange(cells, place, name, choices[name]));
      if (!has_action && loop_cell.empty()) return absl::OkStatus();
    }
    if (!kernel->kernel.reason().empty() && !has_action) return absl::OkStatus();
    ASSIGN_OR_RETURN(const int loop,
                     loop_cell.empty() ? kAllLoops : WholeNumber(loop_cell, "loop"));
    const v1::ListLoopsResponse& listing = kernel->listing;
    if (loop != kAllLoops && !listing.loops().empty() &&
        (loop < 0 || loop >= listing.loops_size() || !listing.loops(loop).tunable())) {
      return BadInput("'{}' has no tunable loop {}", name, loop);
    }
    ASSIGN_OR_RETURN(const int action, !has_action && HasSource(header_) ? 0 : ActionIn(cells));
    Choice& choice = choices[name];
    if (choice.place.empty()) choice.place = place;
    if (choice.actions.try_emplace(loop, action).first->second == action) return absl::OkStatus();
    return BadInput("an earlier line gives '{}' another action", name);
  }

 private:
  absl::Status AddChange(const Cells& cells, const std::string& place, const std::string& name,
                         Choice& choice) const {
    v1::Variant change;
    change.set_schedule(Cell(cells, "schedule"));
    // A function's definition has a brace, and a file's name hardly ever has.
    if (const std::string rewrite = Cell(cells, "rewrite");
        rewrite.find('{') != std::string::npos) {
      change.set_rewrite(rewrite);
    } else if (!rewrite.empty()) {
      ASSIGN_OR_RETURN(*change.mutable_rewrite(), ReadFile(folder_ / rewrite));
    }
    if (change.ByteSizeLong() == 0) return absl::OkStatus();
    if (change.has_rewrite() && !change.schedule().empty())
      return BadInput("'{}' can have a schedule or a rewrite, but not both", name);
    const std::string earlier = choice.change.SerializeAsString();
    if (!earlier.empty() && earlier != change.SerializeAsString())
      return BadInput("an earlier line gives '{}' another schedule or rewrite", name);
    choice.change = std::move(change);
    choice.place = place;
    return absl::OkStatus();
  }

  std::string Cell(const Cells& cells, const char* column) const {
    const auto found = header_.find(column);
    return found == header_.end() || found->second >= cells.size() ? "" : cells[found->second];
  }

  absl::StatusOr<const Kernel*> KernelNamed(const std::string& cell) const {
    for (const std::string& name : {cell, cell.starts_with('\'') ? cell.substr(1) : cell}) {
      if (kernels_.contains(name)) return kernels_.at(name);
      const auto loose = loose_names_.find(absl::AsciiStrToLower(name));
      if (loose == loose_names_.end()) continue;
      if (loose->second.size() == 1) return kernels_.at(*loose->second.begin());
      return BadInput("'{}' could be {}", cell, fmt::join(loose->second, " or "));
    }
    return BadInput("the sweep has no kernel '{}'", cell);
  }

  absl::StatusOr<v1::Factors> FactorsIn(const Cells& cells) const {
    v1::Factors factors;
    for (const Hint& hint : Hints()) {
      const std::string cell = Cell(cells, hint.name.c_str());
      if (cell.empty() && &hint >= FurtherHints().data()) continue;
      if (bool is_on = false; hint.IsSwitch()) {
        if (!absl::SimpleAtob(cell, &is_on))
          return BadInput("the {} '{}' is not 0 or 1", hint.name, cell);
        hint.Set(factors, is_on ? 1 : 0);
        continue;
      }
      ASSIGN_OR_RETURN(const int value, WholeNumber(cell, hint.name.c_str()));
      hint.Set(factors, value);
    }
    return factors;
  }

  absl::StatusOr<int> ActionIn(const Cells& cells) const {
    v1::Action action;
    const bool has_factors = !Cell(cells, "width").empty() || !header_.contains("action");
    if (!has_factors || !Cell(cells, "action").empty()) {
      ASSIGN_OR_RETURN(const int index, WholeNumber(Cell(cells, "action"), "action"));
      action.set_index(index);
      RETURN_IF_ERROR(FactorsOf(action, space_).status());
      if (!has_factors) return index;
    }
    ASSIGN_OR_RETURN(const v1::Factors factors, FactorsIn(cells));
    ASSIGN_OR_RETURN(const int index, IndexOf(factors, space_));
    if (!action.has_index() || action.index() == index) return index;
    return BadInput("action {} is not {}", action.index(), ToText(factors));
  }

  const Header header_;
  const v1::ActionSpace& space_;
  const std::filesystem::path folder_;
  std::map<std::string, const Kernel*> kernels_;
  std::map<std::string, std::set<std::string>> loose_names_;
};

std::string Joined(const v1::Result& result, std::string (*part)(const v1::LoopResult&)) {
  std::vector<std::string> parts;
  for (const v1::LoopResult& loop : result.loops()) {
    if (std::string text = part(loop); !text.empty()) parts.push_back(std::move(text));
  }
  return CsvText(fmt::format("{}", fmt::join(parts, "; ")));
}

std::string CellsOf(const Task& task, int action, int best) {
  const Row& row = task.rows[action];
  const v1::Result& result = row.result;
  const auto applied = [](const v1::LoopResult& loop) {
    return fmt::format("{}x{}{}", loop.applied().width(), loop.applied().interleave(),
                       FurtherHintsText(loop.applied()));
  };
  std::string cells = fmt::format(
      "{},{},{},{},{},{:.6g},{:.6g},{:.6g},{:.6g},{:.6g},{},{:d},{:d},{:d},{:d},{},{},{}",
      task.loop == kAllLoops ? "" : std::to_string(task.loop), action, row.factors.width(),
      row.factors.interleave(), v1::Result::Outcome_Name(result.outcome()), result.reward(),
      result.speedup(), result.speedup_low(), result.speedup_high(), result.baseline_ns(),
      v1::Result::Origin_Name(result.origin()), result.quiet(), result.reorders_fp(), row.confirmed,
      action == best, Joined(result, applied),
      Joined(result, [](const v1::LoopResult& loop) { return loop.reason(); }),
      CsvText(result.detail()));
  cells += result.code_size() == 0
               ? ",,"
               : fmt::format(",{},{:.6g}", result.code_size(), result.compile_ms());
  for (const Hint& hint : FurtherHints()) cells += fmt::format(",{}", hint.ValueIn(row.factors));
  return cells;
}

}  // namespace

absl::StatusOr<Choices> ReadActions(const std::filesystem::path& path, const Sweep& sweep,
                                    const Sweep* other) {
  const absl::StatusOr<std::string> bytes = ReadFile(path);
  if (!bytes.ok()) return BadInput("{}", MessageOf(bytes.status()));
  const std::string text = DecodeText(*bytes);
  for (const char separator : {',', ';', '\t', '|'}) {
    const std::vector<CsvRecord> records = ParseCsv(text, separator);
    auto record = std::ranges::find_if(
        records, [](const CsvRecord& r) { return !HeaderIn(r.cells).empty(); });
    if (record == records.end()) continue;
    const Header columns = HeaderIn(record->cells);
    const Reader reader(sweep, other, columns, path.parent_path());
    const Cells& header = record->cells;
    Choices choices;
    while (++record != records.end()) {
      if (record->cells == header) continue;  // Files that were joined.
      const std::string place = fmt::format("{}, line {}", DecodeText(path.native()), record->line);
      // A schedule that lost its end would still be a schedule.
      const auto beyond =
          std::span(record->cells).subspan(std::min(header.size(), record->cells.size()));
      if (HasSource(columns) && !std::ranges::all_of(beyond, &std::string::empty)) {
        return BadInput("{}: it has more cells than the header; put quotes around a cell with '{}'",
                        place, separator);
      }
      if (const absl::Status status = reader.Add(record->cells, place, choices); !status.ok())
        return BadInput("{}: {}", place, MessageOf(status));
    }
    return choices;
  }
  return BadInput(
      "{} has no header row with the column kernel and one of: vf and if, action, schedule, "
      "rewrite",
      path.string());
}

std::string ExportRows(const Sweep& sweep, bool only_best) {
  std::string text =
      "kernel,family,split,loop,action,width,interleave,outcome,reward,speedup,speedup_low,"
      "speedup_high,baseline_ns,origin,quiet,reorders_fp,confirmed,best,applied,reason,detail,"
      "code_size,compile_ms";
  for (const Hint& hint : FurtherHints()) text += "," + hint.name;
  text += "\n";
  auto task = sweep.tasks.begin();
  for (const Kernel& swept : sweep.kernels) {
    const v1::Kernel& kernel = swept.kernel;
    const std::string head = fmt::format("{},{},{}", CsvText(kernel.name()),
                                         CsvText(kernel.family()), CsvText(kernel.split()));
    if (!kernel.reason().empty() && !only_best) {
      text += fmt::format("{},,,,,UNUSABLE,,,,,,,,,,,,,{},,{}\n", head, CsvText(kernel.reason()),
                          std::string(FurtherHints().size(), ','));
    }
    for (; task != sweep.tasks.end() && task->kernel == kernel.name(); ++task) {
      const int best = task->Best(/*may_reorder=*/true);
      for (int action = 0; action < std::ssize(task->rows); ++action) {
        if (!only_best || action == best) text += head + "," + CellsOf(*task, action, best) + "\n";
      }
    }
  }
  return text;
}

}  // namespace simdgym::sweep
