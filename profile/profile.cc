#include "profile/profile.h"

#include <absl/strings/ascii.h>

#include <numeric>
#include <thread>

#include "api/bundle_rules.h"
#include "profile/rebuilt_source.h"
#include "profile/run_as_kernel.h"
#include "profile/stripped_code.h"
#include "support/parallel.h"
#include "support/text.h"

namespace simdgym::profile {
namespace {

namespace fs = std::filesystem;

// A source in which less of the time is spent, or in what it calls, is not compiled again.
constexpr double kLeastShareOfSource = 0.002;
// Below this, a note says what the rest of the time went to.
constexpr double kMostOfTheTime = 0.5;
constexpr size_t kFewSamples = 100;

// Where a frame's code comes from, if that is the project.
struct Origin {
  const tune::CompileCommand* command = nullptr;
  std::vector<SourceLine> lines = {};
  bool ignores_hints = false;
};

fs::path SourceOf(const tune::CompileCommand& command) {
  return (command.directory / command.source).lexically_normal();
}

bool Holds(const v1::SourceLoop& loop, const fs::path& file, uint32_t line) {
  return loop.line() <= line && line <= loop.last_line() && loop.file() == file;
}

class Profiler {
 public:
  Profiler(Client& client, const ProfileOptions& options,
           std::vector<tune::CompileCommand> commands, TracedRun run)
      : client_(client),
        options_(options),
        commands_(std::move(commands)),
        run_(std::move(run)),
        origins_(run_.frames.size()) {
    for (const TracedProgram& program : run_.programs) {
      for (const auto& [stack, seconds] : program.stacks) total_seconds_ += seconds;
    }
  }

  absl::StatusOr<Profile> Run() && {
    RETURN_IF_ERROR(FindLines());
    RETURN_IF_ERROR(FindLoops());
    for (size_t process = 0; process < run_.programs.size(); ++process) AddSamples(process);
    AddRemarks();
    AddNotes();
    profile_.seconds = run_.seconds;
    profile_.has_ended = run_.wait_status.has_value();
    SortByShare();
    return std::move(profile_);
  }

 private:
  double ShareOfStacks(const std::function<bool(const std::vector<size_t>&)>& test) const {
    double sum = 0;
    for (const TracedProgram& program : run_.programs) {
      for (const auto& [stack, seconds] : program.stacks) sum += test(stack) ? seconds : 0;
    }
    return sum / std::max(total_seconds_, 1e-9);
  }

  bool MayHoldSamples(const tune::CompileCommand& command) const {
    if (!IsSource(command.source)) return false;
    const DebugInfo built(command.object);
    if (!built.has_functions()) return true;
    std::vector<char> is_its(run_.frames.size());
    std::ranges::transform(run_.frames, is_its.begin(),
                           [&](const Frame& frame) { return built.Defines(frame); });
    return ShareOfStacks([&](const std::vector<size_t>& stack) {
             return std::ranges::any_of(stack, [&](size_t frame) { return is_its[frame] != 0; });
           }) >= kLeastShareOfSource;
  }

  absl::Status FindLines() {
    ASSIGN_OR_RETURN(const ScratchDirectory scratch, ScratchDirectory::Create());
    StrippedCode stripped(run_.frames);
    for (const tune::CompileCommand& command : commands_) {
      if (stripped.has_unnamed_frames()) stripped.NameBy(DebugInfo(command.object));
    }
    std::vector<absl::StatusOr<RebuiltSource>> rebuilt(commands_.size());
    RETURN_IF_ERROR(
        ForEachInParallel(commands_.size(), std::thread::hardware_concurrency(), [&](size_t i) {
          if (MayHoldSamples(commands_[i])) rebuilt[i] = Rebuild(commands_[i], scratch);
          return absl::OkStatus();
        }));
    for (size_t i = 0; i < commands_.size(); ++i) {
      if (!rebuilt[i].ok() && !absl::IsUnknown(rebuilt[i].status()))
        Note(SourceOf(commands_[i]).string() + " is left out: " + MessageOf(rebuilt[i].status()));
      if (!rebuilt[i].ok()) continue;
      stripped.NameBy(rebuilt[i]->object);
      for (size_t frame = 0; frame < origins_.size(); ++frame) {
        if (origins_[frame].command == nullptr && rebuilt[i]->object.Defines(run_.frames[frame]))
          origins_[frame] = {&commands_[i], rebuilt[i]->object.LinesOf(run_.frames[frame]),
                             !rebuilt[i]->is_by_clang};
      }
      remarks_.insert(remarks_.end(), rebuilt[i]->remarks.begin(), rebuilt[i]->remarks.end());
    }
    FindLinesInPrograms();
    return absl::OkStatus();
  }

  // After link-time optimization, only the program's own debug information fits its code.
  void FindLinesInPrograms() {
    std::map<std::string, DebugInfo> modules;
    for (size_t i = 0; i < origins_.size(); ++i) {
      const Frame& frame = run_.frames[i];
      if (origins_[i].command != nullptr || frame.symbol.empty()) continue;
      const DebugInfo& module = modules.try_emplace(frame.module, frame.module).first->second;
      std::vector<SourceLine> lines = module.LinesOf(frame);
      if (lines.empty()) continue;
      auto command = std::ranges::find(commands_, lines.front().file, SourceOf);
      if (command == commands_.end())
        command = std::ranges::find(commands_, lines.back().file, SourceOf);
      if (command != commands_.end()) origins_[i] = {&*command, std::move(lines)};
    }
  }

  v1::KernelSource SourceFor(const tune::CompileCommand& command) const {
    v1::KernelSource source = options_.project;
    source.set_path(SourceOf(command));
    if (std::ranges::count(commands_, SourceOf(command), SourceOf) > 1 && !command.object.empty())
      source.add_objects(command.object.lexically_normal());
    return source;
  }

  absl::Status FindLoops() {
    std::map<const tune::CompileCommand*, std::set<std::pair<std::string, uint32_t>>> wanted;
    for (const Origin& origin : origins_) {
      for (const SourceLine& line : origin.lines) {
        if (IsUtf8(line.file.native())) wanted[origin.command].emplace(line.file, line.line);
      }
    }
    for (const auto& [command, places] : wanted) {
      std::vector<v1::ListKernelsRequest::Line> lines;
      for (const auto& [file, line] : places) {
        lines.emplace_back().set_file(file);
        lines.back().set_line(line);
      }
      const auto listed = client_.ListLoopsAround(SourceFor(*command), lines);
      if (ExitStatusOf(listed.status()) == 1) return listed.status();
      if (!listed.ok()) {
        const std::string message = MessageOf(listed.status());
        Note(fmt::format("clang cannot read {}, so its loops are left out: {}",
                         SourceOf(*command).string(),
                         message.substr(0, message.find('\n', message.find("error: ")))));
        continue;
      }
      for (const v1::SourceLoop& loop : listed->loops()) {
        const auto is_same = [&](const ProfiledLoop& known) {
          return known.place.line() == loop.line() && known.place.file() == loop.file();
        };
        if (std::ranges::none_of(profile_.loops, is_same)) profile_.loops.push_back({loop});
      }
    }
    return absl::OkStatus();
  }

  // From the inside out.
  std::vector<size_t> LoopsAround(const fs::path& file, uint32_t line) const {
    std::vector<size_t> loops;
    for (size_t loop = 0; loop < profile_.loops.size(); ++loop) {
      if (Holds(profile_.loops[loop].place, file, line)) loops.push_back(loop);
    }
    std::ranges::sort(loops, std::greater(),
                      [&](size_t loop) { return profile_.loops[loop].place.line(); });
    return loops;
  }

  absl::StatusOr<v1::KernelSource> KernelSourceOf(const TracedProgram& program,
                                                  const v1::SourceLoop& loop, const Origin& origin,
                                                  const std::string& symbol) const {
    v1::KernelSource source = SourceFor(*origin.command);
    source.set_line(loop.line());
    if (loop.file() != source.path()) source.set_line_file(loop.file());
    if (loop.in_template()) source.set_function(symbol);
    for (size_t frame = 0; frame < origins_.size(); ++frame) {
      const Frame& place = run_.frames[frame];
      if (place.symbol != "main" || place.module != program.executable ||
          origins_[frame].command == nullptr)
        continue;
      const v1::KernelSource main = SourceFor(*origins_[frame].command);
      source.add_build_arguments(main.path());
      if (main.objects_size() > options_.project.objects_size())
        source.add_objects(*main.objects().rbegin());
      break;
    }
    RETURN_IF_ERROR(AddRun(program, source));
    return source;
  }

  // Of each loop, by the frame and the function's symbol. Each copy of a loop has its own.
  using CopyTimes = std::map<size_t, std::map<std::pair<size_t, std::string>, double>>;

  void AddStack(const std::vector<size_t>& stack, double seconds, CopyTimes& copies) {
    std::set<size_t> running;
    for (const size_t frame : stack) {
      for (const SourceLine& line : origins_[frame].lines) {
        for (const size_t loop : LoopsAround(line.file, line.line)) {
          if (running.empty()) profile_.loops[loop].share += seconds / total_seconds_;
          if (running.insert(loop).second) copies[loop][{frame, line.symbol}] += seconds;
        }
      }
    }
    if (!running.empty()) profile_.shares[running] += seconds / total_seconds_;
  }

  void AddSamples(size_t process) {
    const TracedProgram& program = run_.programs[process];
    CopyTimes copies;
    for (const auto& [stack, seconds] : program.stacks) AddStack(stack, seconds, copies);
    for (const auto& [index, times] : copies) {
      double sum = 0;
      for (const auto& [copy, seconds] : times) sum += seconds;
      if (sum <= longest_[index]) continue;
      longest_[index] = sum;
      const auto& [frame, symbol] =
          std::ranges::max_element(times, {}, [](const auto& each) { return each.second; })->first;
      ProfiledLoop& loop = profile_.loops[index];
      loop.source = KernelSourceOf(program, loop.place, origins_[frame], symbol);
      loop.ignores_hints = origins_[frame].ignores_hints;
      loop.process = process;
      loop.program = DecodeText(program.executable.filename().native());
      loop.environment = program.environment;
    }
  }

  void AddRemarks() {
    std::ranges::reverse(remarks_);  // So that the first of each kind wins.
    for (const bool is_vectorized : {false, true}) {
      for (const VectorizerRemark& remark : remarks_) {
        const std::vector<size_t> loops = LoopsAround(remark.file, remark.line);
        if (remark.is_vectorized == is_vectorized && !loops.empty())
          profile_.loops[loops.front()].vectorizer = remark.text;
      }
    }
    for (ProfiledLoop& loop : profile_.loops) {
      if (loop.vectorizer.empty()) loop.vectorizer = "no remark";
    }
  }

  void Note(const std::string& text) { profile_.notes.push_back(DecodeText(text)); }

  void AddNotes() {
    if (!run_.wait_status) {
      Note(
          fmt::format("the command was stopped after {:g} s, and the shares are those until then. "
                      "Raise --run-limit, or give it an input on which it ends",
                      options_.limit_seconds));
    }
    if (run_.samples < kFewSamples)
      Note(fmt::format("the shares rest on only {} samples; give it a larger input", run_.samples));
    std::set<std::string> said;
    for (const ProfiledLoop& loop : profile_.loops) {
      const std::string note = NoteOnRun(run_.programs[loop.process]);
      if (loop.share > 0 && !note.empty() && said.insert(note).second) Note(note);
    }
    const double elsewhere = ShareOfStacks([&](const std::vector<size_t>& stack) {
      return std::ranges::all_of(stack,
                                 [&](size_t frame) { return origins_[frame].lines.empty(); });
    });
    if (elsewhere > kMostOfTheTime) {
      Note(fmt::format(
          "{:.0f}% of the time is in code that the compile commands do not give. If that is the "
          "project's, build it again; with -flto, it needs -g and its symbols",
          elsewhere * 100));
    }
  }

  void SortByShare() {
    std::vector<size_t> order(profile_.loops.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, std::greater(), [&](size_t i) { return profile_.loops[i].share; });
    std::vector<size_t> ranks(order.size());
    const std::vector<ProfiledLoop> loops = std::exchange(profile_.loops, {});
    for (const size_t loop : order) {
      ranks[loop] = profile_.loops.size();
      profile_.loops.push_back(loops[loop]);
    }
    for (const auto& [running, share] : std::exchange(profile_.shares, {})) {
      std::set<size_t> ranked;
      for (const size_t loop : running) ranked.insert(ranks[loop]);
      profile_.shares[ranked] = share;
    }
  }

  Client& client_;
  const ProfileOptions& options_;
  const std::vector<tune::CompileCommand> commands_;
  TracedRun run_;
  /// By frame.
  std::vector<Origin> origins_;
  std::vector<VectorizerRemark> remarks_;
  double total_seconds_ = 0;
  /// By loop: its longest time in one process.
  std::map<size_t, double> longest_;
  Profile profile_;
};

}  // namespace

std::vector<size_t> Profile::NestOf(size_t loop) const {
  const v1::SourceLoop& inner = loops[loop].place;
  std::vector<size_t> nest;
  for (size_t other = 0; other < loops.size(); ++other) {
    const v1::SourceLoop& outer = loops[other].place;
    if (Holds(outer, inner.file(), inner.line()) && outer.function() == inner.function())
      nest.push_back(other);
  }
  std::ranges::sort(nest, {}, [&](size_t each) { return loops[each].place.line(); });
  return nest;
}

double Profile::ShareWithin(const std::set<size_t>& some) const {
  double sum = 0;
  for (const auto& [running, share] : shares) {
    if (std::ranges::any_of(running, [&](size_t loop) { return some.contains(loop); }))
      sum += share;
  }
  return sum;
}

internal::HotReport Profile::Report(double least) const {
  internal::HotReport report;
  std::error_code ignored;
  const fs::path here = fs::current_path(ignored);
  for (size_t index = 0; index < loops.size() && loops[index].share >= least; ++index) {
    const v1::SourceLoop& place = loops[index].place;
    internal::HotLoop& loop = *report.add_loops();
    const fs::path file = place.file();
    loop.set_file(IsUnder(file, here) ? file.lexically_relative(here) : file);
    loop.set_line(place.line());
    loop.set_function(place.function());
    loop.set_share(std::min(loops[index].share, 1.0));
    loop.set_vectorizer(loops[index].vectorizer);
    loop.set_reason(place.reason());
    for (const size_t outer : NestOf(index)) {
      if (!loops[outer].place.reason().empty()) continue;
      loop.set_transformable(true);
      loop.set_nest_line(loops[outer].place.line());
      loop.clear_reason();
      break;
    }
  }
  for (const auto& [running, share] : shares) report.set_in_loops(report.in_loops() + share);
  report.set_seconds(seconds);
  report.mutable_notes()->Add(notes.begin(), notes.end());
  return report;
}

absl::StatusOr<Profile> ProfileCommand(Client& client, const ProfileOptions& given) {
  ProfileOptions options = given;
  std::error_code ignored;
  options.project.set_compile_commands(
      fs::absolute(given.project.compile_commands(), ignored).lexically_normal());
  ASSIGN_OR_RETURN(auto commands, tune::ReadCompileCommands(options.project.compile_commands()));
  options.tell("running the command");
  ASSIGN_OR_RETURN(TracedRun run, RunTraced(options.command, options.limit_seconds));
  if (run.wait_status.value_or(0) != 0) {
    const std::string words(absl::StripAsciiWhitespace(DecodeText(run.last_errors)));
    return Unusable("the command failed: it {}. If it always ends so, add `|| true` to it{}{}",
                    DescribeEnd(run.wait_status.value_or(0)),
                    words.empty() ? "" : ". It printed:\n", words);
  }
  options.tell("finding its loops");
  return Profiler(client, options, std::move(commands), std::move(run)).Run();
}

}  // namespace simdgym::profile
