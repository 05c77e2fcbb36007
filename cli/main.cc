// simdgym: reads the command line, finds or starts a server, and runs one command.

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>
#include <map>
#include <span>

#include "cli/commands.h"
#include "support/files.h"
#include "support/text.h"

namespace simdgym::cli {
namespace {

using Command = absl::Status (*)(Client&, const Options&);
using LocalCommand = absl::Status (*)(const Options&);

constexpr const char* kDatasetHelp =
    "A dataset: builtin, builtin/nests, gems:SEED (generated), a folder, a manifest, a sweep, or "
    "one kernel";

std::filesystem::path ServerProgram() { return ProgramDirectory() / "simdgym-server"; }

class CommandLine {
 public:
  CommandLine() : app_("Loop optimization as a reinforcement-learning environment.", "simdgym") {
    app_.set_version_flag("--version", "simdgym " SIMDGYM_VERSION);
    app_.require_subcommand(0, 1);
    AddCommand("demo", "Try a few pragmas on built-in kernels, and print their rewards", Demo);
    app_.add_subcommand("serve", "Run a server");
    options_.source.set_path("builtin");
    CLI::App& kernels = AddCommand("kernels", "List a dataset's kernels", Kernels);
    AddSource(kernels, "DATASET", kDatasetHelp);
    kernels.add_flag("--check", options_.check,
                     "Compile and run each kernel, to see which are usable");
    AddGenerate(AddCommand("generate", "Write generated kernels as C files", Generate));
    AddKernel(AddCommand("loops", "List a kernel's innermost loops", Loops));
    CLI::App& nests = AddKernel(AddCommand("nests", "List a kernel's loop nests", Nests));
    nests.add_flag("--plans", options_.plans, "Also list the schedules that tune would try");
    AddSchedule(nests, "Print the source file with these transformations applied")
        ->excludes("--json", "--plans");
    AddGrid(AddCommand("actions", "List the actions that an agent can choose from", Actions),
            "full");
    AddStep(AddKernel(AddCommand("step", "Compile, check and time one action", Step)));
    AddGraph(AddKernel(AddCommand("graph", "Print a kernel's program graph", Graph)));
    AddSweepCommands();
    AddProfiling(AddCommand("hot", "Run a program, and list the loops that take its time", Hot));
    AddProfiling(AddCommand("harvest",
                            "Run a program, and write its busiest loop nests as a dataset",
                            Harvest))
        .add_option("--out", options_.out, "The folder for the dataset. It must be new or empty")
        ->required();
    AddTune(
        AddCommand("tune", "Make a function, a nest or a whole program faster, as a patch", Tune));
    AddLocalCommand("gate", "", Gate).group("");
    AddCommand("doctor", "Report on the machine, and measure its noise", Doctor);
  }

  int Run(std::span<char*> words) {
    const auto flags = std::ranges::find(words, std::string_view("--"));
    try {
      app_.parse(static_cast<int>(flags - words.begin()), words.data());
      if (command_ == nullptr && local_command_ == nullptr) throw CLI::RequiredError("A command");
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? 0 : kExitBadInput;
    }
    if (flags != words.end())
      options_.source.mutable_build_arguments()->Add(flags + 1, words.end());
    const absl::Status status = RunCommand();
    if (!status.ok()) fmt::print(stderr, "simdgym: {}\n", MessageOf(status));
    return ExitStatusOf(status);
  }

 private:
  absl::Status RunCommand() {
    for (const CLI::Option* option : app_.get_subcommands().front()->parse_order())
      options_.given.insert(option->get_name());
    options_.connect = [this] { return Connect(); };
    if (local_command_ != nullptr) return local_command_(options_);
    const auto client = Connect();
    return client.ok() ? command_(**client, options_) : client.status();
  }

  absl::StatusOr<std::unique_ptr<Client>> Connect() const {
    if (server_.empty()) return Client::StartPrivateServer(ServerProgram(), server_flags_);
    if (!server_flags_.empty()) {
      fmt::print(stderr, "simdgym: note: the store, the limits and the log are those of {}\n",
                 server_);
    }
    return Client::Connect(server_);
  }

  // Adds an option that is handed to a message's setter.
  template <typename Value, typename Message, typename Field>
  static CLI::Option* AddField(CLI::App& app, const char* name, Message* message,
                               void (Message::*set)(Field), const char* help) {
    return app.add_option_function<Value>(
        name, [=](const Value& value) { (message->*set)(value); }, help);
  }

  template <typename Message, typename Enum>
  static void AddChoice(CLI::App& app, const char* name, Message* message,
                        void (Message::*set)(Enum), const std::map<std::string, Enum>& choices,
                        const std::string& help) {
    app.add_option_function<std::string>(
           name, [=](const std::string& value) { (message->*set)(choices.at(value)); }, help)
        ->check(CLI::IsMember(choices));
  }

  CLI::App& AddCommand(const char* name, const char* help, Command command) {
    CLI::App& app = *app_.add_subcommand(name, help);
    app.callback([this, command] { command_ = command; });
    app.preparse_callback([this, &app](size_t) {
      for (const auto& [owner, set_default] : defaults_) {
        if (owner == &app) set_default();
      }
    });
    app.add_flag("--json", options_.json, "Print one JSON document");
    app.add_option("--server", server_,
                   "The server: [tls:]HOST:PORT[,HOST:PORT...] or unix:PATH. Without it, a private "
                   "server starts");
    AddServerFlag(app, "--store", "Where the private server caches results (~/.cache/simdgym)");
    app.add_flag_callback(
        "--verbose", [this] { server_flags_.emplace_back("--verbose"); },
        "Have the private server log each stage of each step");
    return app;
  }

  // It starts a server only if it needs one.
  CLI::App& AddLazyCommand(const char* name, const char* help, LocalCommand command) {
    CLI::App& app = AddCommand(name, help, nullptr);
    app.callback([this, command] { local_command_ = command; });
    return app;
  }

  CLI::App& AddLocalCommand(const char* name, const char* help, LocalCommand command) {
    CLI::App& app = AddLazyCommand(name, help, command);
    // Taken, so that a script can give every command the same flags.
    for (const char* unused : {"--server", "--store", "--verbose"})
      app.get_option(unused)->group("");
    return app;
  }

  void AddServerFlag(CLI::App& app, const char* name, const char* help) {
    const auto forward = [this, name](const std::string& value) {
      server_flags_.insert(server_flags_.end(), {name, value});
    };
    app.add_option_function<std::string>(name, forward, help);
  }

  CLI::Option* AddSource(CLI::App& app, const char* name, const char* help) {
    v1::KernelSource& source = options_.source;
    app.footer("After --, give the program's other sources and its clang flags.");
    app.add_option("--function", *source.mutable_function(),
                   "The function in the file that is the kernel");
    app.add_option_function<std::string>(
        "--line", [this](const std::string& text) { ReadLine(text); },
        "[HEADER:]N: the kernel is the loop nest that starts on this line");
    AddField<uint32_t>(app, "--call", &source, &v1::KernelSource::set_call,
                       "Take the input from the Nth call of the function (default: a typical call)")
        ->check(CLI::Range(1U, UINT32_MAX));
    AddList(app, "--arg", *source.mutable_run_arguments(), "An argument for the program");
    AddList(app, "--input", *source.mutable_input_files(), "A file that the program reads");
    app.add_option("--stdin", *source.mutable_standard_input(),
                   "A file for the program's standard input");
    AddProject(app);
    AddList(app, "--object", *source.mutable_objects(),
            "If the project compiles a source twice, use the command whose object path contains "
            "this text");
    app.add_flag_callback(
        "--synthetic", [&] { source.set_synthetic(true); },
        "Generate a synthetic input, even if the program has a main");
    AddSeed(app, "The seed for a synthetic input (0)");
    return app.add_option(name, *source.mutable_path(), help);
  }

  void ReadLine(const std::string& text) {
    const size_t colon = text.rfind(':');
    uint32_t line = 0;
    if (!absl::SimpleAtoi(text.substr(colon + 1), &line) || line == 0)
      throw CLI::ValidationError("--line", "give a line's number, from 1, or HEADER:N");
    options_.source.set_line(line);
    if (colon != std::string::npos) options_.source.set_line_file(text.substr(0, colon));
  }

  CLI::Option* AddProject(CLI::App& app) {
    return app.add_option("-p,--compile-commands", *options_.source.mutable_compile_commands(),
                          "The project's compile_commands.json, or its folder");
  }

  CLI::Option* AddRun(CLI::App& app) {
    CLI::Option* run =
        app.add_option("--run", options_.run, "A shell command that runs the built program")
            ->check([](const std::string& text) { return text.empty() ? "it is empty" : ""; });
    app.add_option("--run-limit", options_.run_limit,
                   "Stop the --run command after this many seconds (60)")
        ->check(CLI::Range(0.1, 1e6))
        ->needs(run);
    return run;
  }

  CLI::App& AddProfiling(CLI::App& app) {
    app.footer("After --, give libraries that lie outside the system's folders, with -L and -l.");
    AddProject(app)->required();
    AddRun(app)->required();
    AddServerFlag(app, "--time-limit", "Seconds for a kernel's program to reach its nest (30)");
    return app;
  }

  static void AddList(CLI::App& app, const char* name,
                      google::protobuf::RepeatedPtrField<std::string>& list,
                      const std::string& help) {
    app.add_option_function<std::vector<std::string>>(
           name, [&](const auto& words) { list.Add(words.begin(), words.end()); },
           help + "; repeat it for more")
        ->allow_extra_args(false);
  }

  void AddSeed(CLI::App& app, const char* help) {
    AddField<uint64_t>(app, "--seed", &options_.source, &v1::KernelSource::set_seed, help)
        ->check(CLI::NonNegativeNumber);
  }

  void AddGenerate(CLI::App& app) {
    std::vector<std::string>& settings = options_.generator_options;
    app.add_option_function<std::string>(
        "--count", [&](const std::string& count) { settings.push_back("count=" + count); },
        "How many kernels (1000)");
    AddSeed(app, "The generator's seed, as in gems:SEED (0)");
    app.add_option_function<std::vector<std::string>>(
        "--with",
        [&](const auto& more) { settings.insert(settings.end(), more.begin(), more.end()); },
        "KEY=VALUE, such as depth=2, bound=memory or cache=1M");
    app.add_option("--out", options_.out, "The folder for the C files")->required();
  }

  CLI::App& AddKernel(CLI::App& app, const std::string& default_fp = "pragma") {
    AddSource(app, "KERNEL",
              "builtin/NAME, gems:SEED/N, or a C or C++ file; add --function or --line to choose "
              "within it")
        ->required();
    app.add_option("--name", options_.name, "If KERNEL is a dataset, which of its kernels");
    AddCompile(app, default_fp);
    return app;
  }

  void AddCompile(CLI::App& app, const std::string& default_fp) {
    static const std::map<std::string, v1::FloatMode> modes = {
        {"pragma", v1::PRAGMA}, {"strict", v1::STRICT}, {"fast", v1::FAST}};
    v1::CompileSettings* compile = options_.settings.mutable_compile();
    defaults_.emplace(&app, [=] { compile->set_fp(modes.at(default_fp)); });
    AddChoice(
        app, "--fp", compile, &v1::CompileSettings::set_fp, modes,
        fmt::format(
            "pragma: hints may reorder float sums; strict: they may not; fast: -ffast-math ({})",
            default_fp));
    app.add_option("--target", *compile->mutable_target(),
                   "The CPU to compile for, as in -march (default: your -march flag, or else "
                   "native; for tune -p, that of the project)");
  }

  void AddLoop(CLI::App& app, const char* help) {
    options_.settings.set_mode(v1::Settings::KERNEL);
    const auto choose = [this](int loop) {
      options_.settings.set_mode(v1::Settings::LOOP);
      options_.settings.set_loop(loop);
    };
    app.add_option_function<int>("--loop", choose, help);
  }

  void AddStep(CLI::App& app) {
    v1::StepRequest& step = options_.step;
    defaults_.emplace(&app, [this] { options_.settings.set_grid(v1::Settings::WIDE); });
    v1::Factors* factors = step.mutable_action()->mutable_factors();
    AddField<int>(app, "--vf", factors, &v1::Factors::set_width,
                  "The vectorization factor: 1, 2, 4, ... 64; 0 lets the compiler choose");
    AddField<int>(app, "--if", factors, &v1::Factors::set_interleave,
                  "The interleave factor: 1, 2, 4, 8 or 16; 0 lets the compiler choose");
    for (const Hint& hint : FurtherHints()) {
      const std::string flag = "--" + absl::StrReplaceAll(hint.name, {{"_", "-"}});
      const auto set = [&hint, factors](int value) { hint.Set(*factors, value); };
      if (hint.IsSwitch()) {
        app.add_flag_callback(flag, std::bind_front(set, 1), hint.help);
      } else {
        app.add_option_function<int>(
            flag, set,
            fmt::format("{}: {}", hint.help, fmt::join(std::span(hint.values).subspan(1), ", ")));
      }
    }
    AddLoop(app, "Give the hints only to this loop (default: all tunable loops)");
    const std::vector<CLI::Option*> all = app.get_options();
    CLI::Option* schedule = AddSchedule(app, "Transform the loop nests instead of giving hints");
    CLI::Option* rewrite = AddRewrite(app, "In place of hints")->excludes(schedule);
    for (auto hint = std::ranges::find(all, app.get_option("--vf")); hint != all.end(); ++hint) {
      schedule->excludes(*hint);
      rewrite->excludes(*hint);
    }
    app.callback([this, &app] {
      for (const char* name : {"--vf", "--if"}) {
        if (!options_.schedule && !options_.rewrite && app.count(name) == 0)
          throw CLI::RequiredError(name);
      }
      command_ = Step;
    });
    AddFresh(app);
    AddTexts(app);
    app.add_flag_callback(
        "--samples", [&] { step.set_samples(true); }, "Add raw samples to --json");
    AddMeasure(app, "Measure in this many fresh processes");
  }

  CLI::Option* AddSchedule(CLI::App& app, const std::string& help) {
    const auto set = [this](const std::string& text) {
      if (!IsUtf8(text)) throw CLI::ValidationError("--schedule", "it is not UTF-8");
      if (text.empty()) throw CLI::ValidationError("--schedule", "it is empty");
      options_.schedule = text;
    };
    return app.add_option_function<std::string>("--schedule", set,
                                                help + ", such as 'interchange(j, k); jam(i, 4)'");
  }

  CLI::Option* AddRewrite(CLI::App& app, const std::string& help) {
    const auto set = [this](const std::string& path) {
      const absl::StatusOr<std::string> text = ReadFile(path);
      if (!text.ok()) throw CLI::ValidationError("--rewrite", MessageOf(text.status()));
      options_.rewrite = *text;
      options_.rewrite_file = path;
    };
    return app
        .add_option_function<std::string>(
            "--rewrite", set,
            help + ": a file with the function's new definition, and any helpers and includes")
        ->type_name("FILE");
  }

  void AddFresh(CLI::App& app) {
    app.add_flag_callback(
        "--fresh", [this] { options_.step.set_fresh(true); },
        "Ignore stored results and measure again");
  }

  void AddTexts(CLI::App& app) {
    v1::StepRequest& step = options_.step;
    app.add_flag_callback(
        "--assembly", [&] { step.set_assembly(true); }, "Add the assembly to each result");
    app.add_flag_callback(
        "--remarks", [&] { step.set_remarks(true); }, "Add the compiler's remarks to each result");
  }

  void AddGrid(CLI::App& app, const std::string& default_grid) {
    std::map<std::string, v1::Settings::Grid> grids;
    for (int number = 0; number < v1::Settings::Grid_ARRAYSIZE; ++number) {
      const auto grid = static_cast<v1::Settings::Grid>(number);
      grids[absl::AsciiStrToLower(v1::Settings::Grid_Name(grid))] = grid;
    }
    defaults_.emplace(&app, [=, this] { options_.settings.set_grid(grids.at(default_grid)); });
    AddChoice(app, "--grid", &options_.settings, &v1::Settings::set_grid, grids,
              fmt::format("The set of actions; `simdgym actions` lists them ({})", default_grid));
  }

  void AddMeasure(CLI::App& app, const char* confirm_help) {
    v1::MeasureSettings* measure = options_.settings.mutable_measure();
    AddField<double>(app, "--wait", measure, &v1::MeasureSettings::set_wait_seconds,
                     "Wait up to this many seconds for a quiet core, rather than give a noisy "
                     "result (for sweep, 10)");
    AddField<double>(app, "--precision", measure, &v1::MeasureSettings::set_precision,
                     "Go on timing until the relative error is this small");
    AddField<double>(app, "--budget-ms", measure, &v1::MeasureSettings::set_budget_ms,
                     "Stop timing after this many milliseconds in each process");
    AddField<uint32_t>(app, "--confirm", measure, &v1::MeasureSettings::set_processes,
                       confirm_help);
    AddServerFlag(app, "--time-limit", "Seconds to reach the function, and for one call (30)");
    AddServerFlag(app, "--memory-limit", "The limit on the program's memory, in MB (4096)");
    AddServerFlag(app, "--compile-limit", "The most CPU seconds that one compile may take (120)");
  }

  void AddGraph(CLI::App& app) {
    using Request = v1::ObservationRequest;
    Request& observe = options_.observe;
    observe.set_graph_export(Request::JSON);
    AddChoice(app, "--format", &observe, &Request::set_graph_export,
              {{"json", Request::JSON}, {"dot", Request::DOT}, {"pb", Request::PROGRAML}},
              "Node-link JSON (the default), Graphviz, or ProGraML's protobuf");
    app.add_flag_callback(
        "--no-types", [&] { observe.set_no_types(true); }, "Leave type nodes out");
    AddLoop(app, "Mark this loop alone; by default, every tunable one");
  }

  void AddSweep(CLI::App& app) {
    AddSource(app, "DATASET", kDatasetHelp)->required();
    app.add_option("--out", options_.out, "The sweep's file. If it exists, the sweep resumes")
        ->required();
    app.add_option("--mode", options_.mode,
                   "kernel: each action goes to all loops at once; loop: to each loop alone; both: "
                   "the sweep holds both (kernel)")
        ->check(CLI::IsMember({"kernel", "loop", "both"}));
    AddGrid(app, "full");
    const auto read_shard = [this](const std::string& text) {
      const std::pair<std::string, std::string> parts =
          absl::StrSplit(text, absl::MaxSplits('/', 1));
      if (!absl::SimpleAtoi(parts.first, &options_.shard) ||
          !absl::SimpleAtoi(parts.second, &options_.shard_count) || options_.shard < 1 ||
          options_.shard > options_.shard_count) {
        throw CLI::ValidationError("--shard", "give I/N, with I from 1 to N");
      }
    };
    app.add_option_function<std::string>("--shard", read_shard,
                                         "I/N: sweep only every Nth kernel, starting with the Ith");
    app.add_option("--schedules", options_.schedule_seconds,
                   "Also search each kernel's schedules, for up to this many seconds")
        ->check(CLI::Range(0.1, 1e6));
    AddCompile(app, "pragma");
    AddObservations(app);
    AddTexts(app);
    AddFresh(app);
    AddMeasure(app, "Measure the best actions again in this many fresh processes (3)");
  }

  void AddObservations(CLI::App& app) {
    app.add_option("--observe", options_.observations,
                   "Observations to store besides the source and the features (graph)")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->check(CLI::IsMember({"features", "graph", "ir", "source", "syntax_tree"}));
  }

  CLI::App& AddSweepFile(CLI::App& app) {
    app.add_option("SWEEP", options_.sweeps, "A file that `simdgym sweep` wrote")
        ->required()
        ->expected(1)
        ->allow_extra_args(false);
    return app;
  }

  CLI::App& AddScoring(CLI::App& app) {
    app.add_option("--actions", options_.actions,
                   "A CSV file of an agent's choices; repeat it for more")
        ->allow_extra_args(false);
    app.add_option("--policy", options_.policies,
                   "A policy's name, and an actions file for each of its seeds; repeat it for more")
        ->type_name("NAME FILE...");
    app.add_option("--constant-from", options_.constant_from,
                   "Choose the constant action on this other sweep")
        ->type_name("SWEEP");
    app.add_option("--mode", options_.scored_mode,
                   "Which mode to score, if the sweep has both (kernel)")
        ->check(CLI::IsMember({"kernel", "loop"}));
    app.add_option("--split", options_.split, "Score only this split")
        ->check(CLI::IsMember({"train", "validation", "test"}));
    return AddSweepFile(app);
  }

  void AddEval(CLI::App& app) {
    AddScoring(app)
        .get_option("SWEEP")
        ->description("A file that `simdgym sweep` wrote, or two to compare")
        ->allow_extra_args()
        ->expected(1, 2);
    app.add_flag("--live", options_.live,
                 "Measure the chosen actions again, instead of looking them up");
    app.add_option("--compare", options_.pairs,
                   "Test one policy against another; repeat it for more")
        ->allow_extra_args(false)
        ->type_name("NAME NAME");
    app.add_option("--out", options_.out,
                   "A folder for tables, as CSV and LaTeX, and for a figure");
  }

  void AddSplit(CLI::App& app) {
    sweep::Splitting& splitting = options_.splitting;
    AddSource(app, "DATASET", kDatasetHelp)->required();
    app.add_option("--out", options_.out, "The sweep to write. The file must not exist")
        ->required();
    const std::vector<CLI::Option*> by_folds = {
        app.add_option("--folds", splitting.folds, "Deal the families into this many folds (5)")
            ->check(CLI::Range(2, 1'000'000)),
        app.add_option("--fold", splitting.fold,
                       "The fold for testing, from 0. The next one is for validation (0)")
            ->check(CLI::NonNegativeNumber),
        app.add_option("--shuffle", splitting.seed, "Deal them in another order (0)")
            ->check(CLI::NonNegativeNumber)};
    for (const auto& [name, families] :
         {std::pair("--test", &splitting.test), {"--validation", &splitting.validation}}) {
      CLI::Option* by_name =
          app.add_option(name, *families, "In place of folds: this split's families, with commas")
              ->delimiter(',')
              ->allow_extra_args(false);
      for (CLI::Option* other : by_folds) by_name->excludes(other);
    }
  }

  void AddSweepCommands() {
    AddSweep(AddCommand("sweep", "Measure every action for every kernel of a dataset", Sweep));
    AddSplit(AddLazyCommand("split", "Divide a dataset's families into train, validation and test",
                            Split));
    AddEval(AddLazyCommand("eval", "Score policies on a sweep", Eval));
    AddScoring(AddLazyCommand("report", "Write a sweep as one HTML page", Report))
        .add_option("--out", options_.out, "The HTML file to write")
        ->required();
    CLI::App& csv = AddSweepFile(AddLocalCommand("export", "Write a sweep as CSV", Export));
    csv.add_option("--out", options_.out, "The CSV file")->required();
    csv.add_flag("--best", options_.best, "Only the best actions, which `eval --actions` takes");
    CLI::App& merge = AddLocalCommand("merge", "Join sweeps, such as shards", Merge);
    merge.add_option("SWEEP", options_.sweeps, "The sweeps to join")->required();
    merge.add_option("--out", options_.out, "The joined sweep. The file must not exist")
        ->required();
    AddObservations(
        AddSweepFile(AddCommand("observe", "Add or refresh a sweep's observations", Observe)));
  }

  void AddTune(CLI::App& app) {
    CLI::Option* kernel = AddKernel(app, "strict").get_option("KERNEL")->required(false);
    CLI::Option* run = AddRun(app)->needs("-p");
    for (const char* name : {"KERNEL", "--function", "--line", "--name", "--call", "--arg",
                             "--input", "--stdin", "--synthetic"})
      run->excludes(name);
    app.callback([=, this] {
      if (!*kernel && !*run) throw CLI::RequiredError("KERNEL, or -p and --run,");
      command_ = Tune;
    });
    AddGrid(app, "wide");
    app.add_option("--patch", options_.out, "The file for the patch")->required();
    app.add_option("--seconds", options_.seconds,
                   "Seconds for the search. With --run, this includes the checks (60)")
        ->check(CLI::Range(0.1, 1e6));
    app.add_option("--cc", options_.compiler,
                   "The compiler of your build (default: the project's with -p, or else clang)");
    app.add_flag("--hints-only", options_.hints_only, "Transform no nest, and only add pragmas");
    app.add_option(
           "--top", options_.top,
           "Skip the search, and measure the agents' N best schedules and hints for each loop")
        ->check(CLI::Range(1, 35));
    app.add_option("--model", options_.model,
                   "For --top: a model in place of the shipped one of its kind. Implies --top 3");
    CLI::Option* schedule = AddSchedule(app, "In place of a search: these transformations");
    CLI::Option* rewrite = AddRewrite(app, "In place of a search")->excludes(schedule);
    for (const char* name : {"--run", "--hints-only", "--top", "--model", "--seconds"}) {
      schedule->excludes(name);
      rewrite->excludes(name);
    }
    app.add_flag("--assume-no-overlap", options_.assume_no_overlap,
                 "Accept a rewrite that is right only while its arrays do not overlap")
        ->needs(rewrite);
    AddMeasure(app, "Confirm each gain in this many fresh processes (5)");
  }

  CLI::App app_;
  Options options_;
  // Commands share the options, so each sets its own defaults once it is chosen.
  std::multimap<const CLI::App*, std::function<void()>> defaults_;
  Command command_ = nullptr;
  LocalCommand local_command_ = nullptr;
  std::string server_;
  std::vector<std::string> server_flags_;
};

// The server takes this process's place, so that signals reach it.
int Serve(std::span<char*> words) {
  std::string program = ServerProgram();
  words[1] = program.data();
  execv(words[1], &words[1]);
  fmt::print(stderr, "simdgym: cannot start {}: {}\n", program, ErrnoText());
  return 1;
}

}  // namespace
}  // namespace simdgym::cli

// NOLINTNEXTLINE(bugprone-exception-escape): only running out of memory throws
int main(int argc, char** argv) {
  const std::span<char*> words(argv, argc);
  if (argc > 1 && words[1] == std::string_view("serve")) return simdgym::cli::Serve(words);
  std::signal(SIGXFSZ, SIG_IGN);  // A write then fails, and says why.
  return simdgym::cli::CommandLine().Run(words);
}
