#include "sweep/report.h"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "api/hints.h"
#include "support/text.h"
#include "sweep/tables.h"

namespace simdgym::sweep {
namespace {

constexpr const char* kPage =
#include "report_page.inc"
    ;

// A longer source is cut down to the lines around its loops.
constexpr size_t kWholeSourceLines = 80;
constexpr int kLinesBeforeLoop = 4;
constexpr int kLinesAfterLoop = 14;

std::string Label(const v1::Factors& factors) {
  const std::string pair = fmt::format("{} × {}", factors.width(), factors.interleave());
  return (factors.width() == 0 ? "-O3" : pair) + FurtherHintsText(factors);
}

std::string Table(const Rows& rows) {
  std::string html = "<table class=scores>";
  for (const auto& row : rows) {
    html += "<tr>";
    for (const std::string& cell : row)
      html += (&row == rows.data() ? "<th>" : "<td>") + MarkupText(cell);
  }
  return html + "</table>\n";
}

// What the compiler applied, in the loops that the task decides.
std::vector<std::string> AppliedIn(const Task& task, const Kernel& kernel, int action) {
  std::vector<std::string> labels;
  for (const v1::LoopResult& loop : task.rows[action].result.loops()) {
    const bool tunable =
        loop.index() < kernel.listing.loops_size() && kernel.listing.loops(loop.index()).tunable();
    const std::string label = Label(loop.applied());
    if (tunable && (task.loop == kAllLoops || task.loop == loop.index()) &&
        std::ranges::count(labels, label) == 0) {
      labels.push_back(label);
    }
  }
  return labels;
}

// Whether the compiler did as it was asked in every loop where it was asked.
bool WasApplied(const v1::Result& result) {
  return std::ranges::all_of(result.loops(), [](const v1::LoopResult& loop) {
    const v1::Factors& asked = loop.requested();
    return asked.width() == 0 || AreEqual(asked, loop.applied());
  });
}

std::string Tooltip(const Task& task, const Kernel& kernel, int action) {
  const Row& row = task.rows[action];
  const v1::Result& result = row.result;
  if (result.outcome() != v1::Result::OK) {
    return v1::Result::Outcome_Name(result.outcome()) + ": " + result.detail();
  }
  return fmt::format("{:.3f} to {:.3f}; applied {}{}{}{}", result.speedup_low(),
                     result.speedup_high(), fmt::join(AppliedIn(task, kernel, action), ", "),
                     row.confirmed ? "; confirmed" : "", result.quiet() ? "" : "; not quiet",
                     result.reorders_fp() ? "; reorders floats" : "");
}

std::string HeatCell(const Task& task, const Kernel& kernel, int action, int best) {
  const v1::Result& result = task.rows[action].result;
  const bool failed = result.outcome() != v1::Result::OK;
  const std::vector<std::string> own = AppliedIn(task, kernel, 0);
  const std::string marks =
      fmt::format("{}{}{}{}", failed ? "failed" : (result.speedup() < 1 ? "slower" : "faster"),
                  action == best ? " best" : "", WasApplied(result) ? "" : " unapplied",
                  std::ranges::count(own, Label(task.rows[action].factors)) > 0 ? " own" : "");
  // Full colour is three times faster or slower.
  const double strength =
      failed ? 0 : std::min(std::abs(std::log(result.speedup())) / std::log(3), 1.0);
  return fmt::format(R"(<td class="{}" style="--s:{:.2f}" title="{}">{}{})", marks, strength,
                     MarkupText(Tooltip(task, kernel, action)),
                     failed ? "fail" : fmt::format("{:.2f}", result.speedup()),
                     task.AddsReordering(action) ? "*" : "");
}

// Of the pairs of factors that have the further hints of `like`.
std::string HeatMap(const Task& task, const Kernel& kernel, const v1::Factors& like) {
  const int best = task.Best(/*may_reorder=*/true);
  const bool has_line = task.loop >= 0 && task.loop < kernel.listing.loops_size();
  std::string caption = task.loop == kAllLoops
                            ? "All loops"
                            : fmt::format("Loop {}, line {}", task.loop,
                                          has_line ? kernel.listing.loops(task.loop).line() : 0);
  caption += FurtherHintsText(like);
  if (const v1::Factors& winner = task.rows[best].factors; winner.width() == 0) {
    caption += fmt::format(": {} is best", Label(winner));
  }
  std::set<int> interleaves;
  std::map<int, std::string> rows;
  for (int action = 0; action < std::ssize(task.rows); ++action) {
    const v1::Factors& factors = task.rows[action].factors;
    if (factors.width() == 0 || FurtherDifferences(factors, like) > 0) continue;
    interleaves.insert(factors.interleave());
    rows[factors.width()] += HeatCell(task, kernel, action, best);
  }
  std::string html = fmt::format("<table class=heat><caption>{}</caption><tr><th>VF \\ IF<th>{}",
                                 caption, fmt::join(interleaves, "<th>"));
  for (const auto& [width, cells] : rows) html += fmt::format("<tr><th>{}{}", width, cells);
  return html + "</table>";
}

std::string Reasons(const std::vector<const Task*>& tasks) {
  std::map<std::pair<int, std::string>, std::set<int>> widths;
  for (const Task* task : tasks) {
    for (const Row& row : task->rows) {
      for (const v1::LoopResult& loop : row.result.loops()) {
        if (!loop.reason().empty())
          widths[{loop.line(), loop.reason()}].insert(row.factors.width());
      }
    }
  }
  std::string html;
  for (const auto& [place, asked] : widths) {
    html += fmt::format("<li>Line {}, VF {}: {}", place.first, fmt::join(asked, ", "),
                        MarkupText(place.second));
  }
  return html.empty() ? "" : "<ul class=reasons>" + html + "</ul>";
}

std::vector<std::string> LinesOf(const std::string& source) {
  const std::string text = absl::StrReplaceAll(DecodeText(source), {{"\r\n", "\n"}, {"\r", "\n"}});
  std::vector<std::string> lines = absl::StrSplit(text, '\n');
  if (lines.back().empty()) lines.pop_back();
  return lines;
}

std::string SourceView(const std::string& source, const v1::ListLoopsResponse& listing) {
  const std::vector<std::string> lines = LinesOf(source);
  std::string html = "<pre>";
  bool cut = false;
  for (int number = 1; number <= std::ssize(lines); ++number) {
    const auto is_near = [&](const v1::Loop& loop) {
      return loop.file().empty() && number >= loop.line() - kLinesBeforeLoop &&
             number <= loop.line() + kLinesAfterLoop;
    };
    const bool shown =
        lines.size() <= kWholeSourceLines || std::ranges::any_of(listing.loops(), is_near);
    if (shown) {
      const bool is_loop = std::ranges::count(listing.loops(), number, &v1::Loop::line) > 0;
      html +=
          fmt::format(fmt::runtime(is_loop ? "<i>{:4}</i> <mark>{}</mark>\n" : "<i>{:4}</i> {}\n"),
                      number, MarkupText(lines[number - 1]));
    } else if (!cut) {
      html += "<i>   ⋮</i>\n";
    }
    cut = !shown;
  }
  return html + "</pre>";
}

std::string ScheduleView(const v1::SearchedSchedules& searched, const std::string& source) {
  if (searched.trials().empty()) return "";
  const v1::Result& result = searched.best().result();
  if (result.outcome() != v1::Result::OK)
    return fmt::format("<p>None of {} schedules helps.", searched.trials_size());
  // From the first line that changed to the last.
  const std::vector<std::string> before = LinesOf(source);
  const std::vector<std::string> after = LinesOf(searched.source());
  const auto first = std::ranges::mismatch(after, before).in1;
  const auto last =
      std::mismatch(after.rbegin(), std::reverse_iterator(first), before.rbegin(), before.rend())
          .first.base();
  return fmt::format(
      "<p>The best of {} schedules, at <b>{:.2f}x</b> ({:.2f} to {:.2f}): <code>{}</code>"
      "<details><summary>Its loops</summary><pre>{}</pre></details>",
      searched.trials_size(), result.speedup(), result.speedup_low(), result.speedup_high(),
      MarkupText(searched.best().schedule()),
      MarkupText(fmt::format("{}", fmt::join(first, last, "\n"))));
}

// The line of the kernels' table. With only loop tasks, it shows the one that gains most.
std::string KernelCells(const Kernel& swept, const std::vector<const Task*>& tasks) {
  const v1::Kernel& kernel = swept.kernel;
  const std::string head = fmt::format("<td><button aria-expanded=false>{}</button>{}<td>{}<td>{}",
                                       MarkupText(kernel.name()),
                                       kernel.synthetic_inputs() ? " <small>synthetic</small>" : "",
                                       MarkupText(kernel.family()), MarkupText(kernel.split()));
  if (tasks.empty()) {
    return head +
           fmt::format("<td colspan=6 class=absent>{}", swept.finished ? "failed" : "unfinished");
  }
  const auto gain = [](const Task* task, bool may_reorder = true) {
    return task->rows[task->Best(may_reorder)].result.speedup();
  };
  const Task& task = *(tasks[0]->loop == kAllLoops ? tasks[0] : std::ranges::max(tasks, {}, gain));
  const auto failed = [](const Row& row) { return row.result.outcome() != v1::Result::OK; };
  return head + fmt::format("<td>{:.2f}<td>{}<td>{}<td>{:.3f}<td>{:.3f}<td>{}",
                            task.rows[0].result.baseline_ns() / 1e3,
                            fmt::join(AppliedIn(task, swept, 0), ", "),
                            Label(task.rows[task.Best(true)].factors), gain(&task),
                            gain(&task, false), std::ranges::count_if(task.rows, failed));
}

std::string KernelDetails(const Kernel& kernel, const std::vector<const Task*>& tasks,
                          const std::string& source, const v1::SearchedSchedules& searched) {
  std::string html = "<div>";
  if (!kernel.kernel.reason().empty())
    html += "<pre class=absent>" + MarkupText(kernel.kernel.reason()) + "</pre>";
  for (const Task* task : tasks) {
    html += HeatMap(*task, kernel, {});
    const v1::Factors& best = task->rows[task->Best(/*may_reorder=*/true)].factors;
    if (HasFurtherHints(best)) html += HeatMap(*task, kernel, best);
  }
  return html + Reasons(tasks) + "</div><div>" + ScheduleView(searched, source) +
         (source.empty() ? "" : SourceView(source, kernel.listing)) + "</div>";
}

std::string Summary(const Sweep& sweep, const Scoreboard& board) {
  const internal::Evaluation evaluation = Evaluate(board);
  std::string html = "<p class=facts>";
  for (const char* name : {"cpu_name", "compiler", "target", "fp", "grid", "mode"}) {
    const auto fact = sweep.facts.find(name);
    if (fact != sweep.facts.end())
      html += fmt::format("<span>{} <b>{}</b></span> ",
                          std::string(absl::StripSuffix(name, "_name")), MarkupText(fact->second));
  }
  html += "<p>" + SummaryLine(evaluation.sweep()) + ".";
  for (const std::string& note : evaluation.notes()) html += "<p>Note: " + MarkupText(note) + ".";
  return html + Table(ScoreRows(evaluation.groups(0))) +
         (evaluation.tests().empty() ? "" : Table(TestRows(evaluation))) +
         "<details><summary>By subset, family and split</summary>" + Table(GroupRows(evaluation)) +
         "</details>";
}

}  // namespace

absl::StatusOr<std::string> ReportPage(const std::string& title, SweepFile& file,
                                       const Sweep& sweep, const Scoreboard& board) {
  const bool has_schedules = sweep.facts.at("schedules") != "0";
  std::string kernels;
  auto next = sweep.tasks.begin();
  for (const Kernel& kernel : sweep.kernels) {
    std::vector<const Task*> tasks;
    for (; next != sweep.tasks.end() && next->kernel == kernel.kernel.name(); ++next)
      tasks.push_back(&*next);
    ASSIGN_OR_RETURN(const std::string source, file.SourceOf(kernel.kernel.name()));
    ASSIGN_OR_RETURN(const auto searched, file.SchedulesOf(kernel.kernel.name()));
    const double speedup = searched.has_best() ? searched.best().result().speedup() : 1;
    const std::string schedule_cell =
        has_schedules && !tasks.empty() ? fmt::format("<td>{:.3f}", speedup) : "";
    kernels += fmt::format(
        "<tbody><tr>{}{}<tr hidden><td colspan={}><div class=details>{}</div></tbody>\n",
        KernelCells(kernel, tasks), schedule_cell, has_schedules ? 10 : 9,
        KernelDetails(kernel, tasks, source, searched));
  }
  // In one pass, so that no user's text is taken for a placeholder.
  return absl::StrReplaceAll(
      kPage, {{"{{title}}", MarkupText(DecodeText(title))},
              {"{{summary}}", Summary(sweep, board)},
              {"{{schedules}}", has_schedules ? "<th><button>best schedule</button>" : ""},
              {"{{kernels}}", kernels}});
}

}  // namespace simdgym::sweep
