#include "loaders/folder.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

#include <algorithm>
#include <unordered_map>

#include "compiler/flags.h"
#include "loaders/outliner.h"
#include "loaders/recording.h"

namespace simdgym {
namespace {

namespace fs = std::filesystem;
using Function = Outline::Function;

constexpr const char* kPolyBenchHelper = "utilities/polybench.c";
// The default size takes seconds a call.
constexpr const char* kPolyBenchSize = "-DSMALL_DATASET";

struct Source {
  /// Relative to the folder.
  fs::path path;
  Outline outline = {};
  /// Why it cannot be read as C or C++.
  std::string problem = {};

  bool IsProgram() const { return outline.Find("main") != nullptr; }
  bool IsCodelet() const { return outline.Find("loop") != nullptr && !IsProgram(); }
  bool IsLibrary() const { return problem.empty() && !IsProgram() && !IsCodelet(); }
};

std::vector<std::string> NamesOf(const Source& source,
                                 llvm::function_ref<bool(const Function&)> test) {
  std::vector<std::string> names;
  for (const Function& function : source.outline.functions) {
    if (test(function) && !llvm::is_contained(names, function.name)) names.push_back(function.name);
  }
  return names;
}

// The functions that the author has marked, or else all that have a loop.
std::vector<std::string> KernelFunctions(const Source& source, const v1::KernelSource& named) {
  const std::string& wanted = named.function();
  if (!wanted.empty()) {
    return source.outline.identifiers.contains(wanted.substr(wanted.rfind(':') + 1))
               ? std::vector{wanted}
               : std::vector<std::string>();
  }
  if (named.compile_only()) {
    return NamesOf(source, [](const Function& f) { return f.has_loop || f.name == "main"; });
  }
  if (source.outline.Find("loop") != nullptr) return {""};
  using Test = bool (*)(const Function&);
  for (const Test test :
       std::initializer_list<Test>{[](const Function& f) { return f.has_scop; },
                                   [](const Function& f) { return f.has_loop && f.is_noinline; },
                                   [](const Function& f) { return f.has_loop; }}) {
    std::vector<std::string> names =
        NamesOf(source, [&](const Function& f) { return f.name != "main" && test(f); });
    if (!names.empty()) return names;
  }
  return {};
}

std::string FamilyOf(const fs::path& path) {
  const std::string stem = path.stem();
  if (!LoreName(path).empty()) return stem.substr(0, stem.find('.'));
  fs::path folder = path.parent_path();
  if (folder.filename() == stem) folder = folder.parent_path();
  return folder.empty() || folder.is_absolute() ? stem.substr(0, stem.find('_')) : folder.string();
}

class Lister {
 public:
  Lister(const v1::KernelSource& named, fs::path folder, const std::vector<ListedSource>& sources,
         ClientFiles& files, v1::ListKernelsResponse& response)
      : named_(named),
        folder_(std::move(folder)),
        files_(files),
        response_(response),
        outliner_(files) {
    // Bad flags show when a kernel is added.
    const auto given = ParseBuildArguments(
        {named.build_arguments().begin(), named.build_arguments().end()}, files.directory());
    if (given.ok()) given_flags_ = given->compile;
    for (const ListedSource& source : sources) {
      sources_.push_back(Read(source));
      ++stem_counts_[source.path.stem()];
    }
  }

  void ListAlone() {
    for (const Source& source : sources_) List(source, {});
  }

  void ListWithHelpers(const std::vector<fs::path>& headers) {
    const size_t listed = sources_.size();
    FindOuterPolyBench();
    for (const Source& source : sources_) Index(source);
    for (const fs::path& header : headers) headers_[header.filename()].push_back(header);
    std::vector<Helpers> helpers(listed);
    // A program's helpers are not listed, unless its loops are all in them. It then drives them.
    llvm::DenseSet<const Source*> hidden;
    llvm::DenseMap<const Source*, std::vector<size_t>> drivers;
    for (size_t i = 0; i < listed; ++i) {
      const Source& source = sources_[i];
      if (IsScaffolding(source)) hidden.insert(&source);
      helpers[i] = HelpersOf(source);
      if (hidden.contains(&source) || source.IsLibrary() || helpers[i].empty()) continue;
      if (!KernelFunctions(source, named_).empty()) {
        hidden.insert(helpers[i].begin(), helpers[i].end());
        continue;
      }
      hidden.insert(&source);
      for (const Source* helper : helpers[i]) drivers[helper].push_back(i);
    }
    for (size_t i = 0; i < listed; ++i) {
      const Source& source = sources_[i];
      if (const auto driver = drivers.find(&source); driver != drivers.end()) {
        if (!IsScaffolding(source)) ListDriven(source, driver->second, helpers);
      } else if (!hidden.contains(&source)) {
        ListBuiltWith(source, helpers[i]);
      }
    }
  }

 private:
  using Helpers = llvm::SetVector<const Source*>;
  using Sources = std::vector<const Source*>;
  using ByFolder = std::unordered_map<std::string, const Source*>;

  Source Read(ListedSource listed) {
    const fs::path& path = listed.path;
    const std::string* text = files_.Find(folder_ / path);
    if (text == nullptr) return {.path = path, .problem = "it cannot be read"};
    if (text->find('\0') != std::string::npos)
      return {.path = path, .problem = "it is binary or UTF-16, which clang does not read"};
    if (text->find_first_not_of(" \t\r\n\xEF\xBB\xBF") == std::string::npos)
      return {.path = path, .problem = "it is empty"};
    llvm::append_range(listed.flags, given_flags_);
    return {path, outliner_.OutlineOf(files_.Absolute(folder_ / path), *text, listed.flags)};
  }

  // `drivers` are the positions of the programs that need the source.
  void ListDriven(const Source& source, const std::vector<size_t>& drivers,
                  const std::vector<Helpers>& helpers) {
    Sources programs(drivers.size());
    std::ranges::transform(drivers, programs.begin(), [&](size_t i) { return &sources_[i]; });
    const Source* driver = OnlyOrBeside(programs, source.path);
    if (driver == nullptr) return Refuse(source, Doubt("several programs use it", programs));
    Helpers program = helpers[driver - sources_.data()];
    program.remove(&source);
    program.insert(driver);
    ListBuiltWith(source, program);
  }

  void ListBuiltWith(const Source& source, const Helpers& helpers) {
    const std::string doubt = DoubtAbout(source, helpers);
    if (doubt.empty()) return List(source, BuildWith(source, helpers));
    Refuse(source, doubt);
  }

  void Refuse(Source source, const std::string& reason) {
    source.problem = reason;
    List(source, {});
  }

  static std::string Doubt(const std::string& what, const Sources& choices) {
    std::vector<std::string> paths(choices.size());
    std::ranges::transform(choices, paths.begin(), &Source::path);
    return fmt::format("{}: {}. Name its sources on the command line, or in a manifest", what,
                       fmt::join(paths, ", "));
  }

  // What the program calls and lacks, if several sources define it.
  std::string DoubtAbout(const Source& source, Helpers program) const {
    if (!LoreName(source.path).empty()) return "";
    program.insert(&source);
    const auto is_given = [&](const Source* definer) {
      return program.contains(definer) ||
             llvm::is_contained(named_.build_arguments(), PathOf(definer->path)) ||
             llvm::any_of(program, [&](const Source* user) { return Includes(*user, *definer); });
    };
    std::set<std::string> doubts;
    for (const Source* user : program) {
      for (const std::string& name : user->outline.calls) {
        const auto definers = by_function_.find(name);
        if (definers == by_function_.end() || definers->second.size() < 2) continue;
        if (llvm::any_of(program,
                         [&](const Source* each) { return each->outline.Find(name) != nullptr; }))
          continue;
        if (llvm::none_of(definers->second, is_given)) doubts.insert(name);
      }
    }
    if (doubts.empty()) return "";
    return Doubt(fmt::format("several sources define '{}'", *doubts.begin()),
                 by_function_.at(*doubts.begin()));
  }

  // LORE's own drivers, and PolyBench's utilities.
  bool IsScaffolding(const Source& source) const {
    if (polybench_ != nullptr && source.path.parent_path() == polybench_->path.parent_path())
      return true;
    const std::string name = source.path;
    const std::string_view suffix = "main.c";
    return name.ends_with(suffix) &&
           !LoreName(name.substr(0, name.size() - suffix.size()) + "loop.c").empty();
  }

  // The folder may be a part of PolyBench.
  void FindOuterPolyBench() {
    const auto includes_it = [](const Source& source) {
      return llvm::is_contained(source.outline.includes, "polybench.h");
    };
    if (stem_counts_.contains("polybench") || llvm::none_of(sources_, includes_it)) return;
    for (fs::path up = ".."; std::distance(up.begin(), up.end()) <= 3; up /= "..") {
      if (files_.Find(folder_ / up / kPolyBenchHelper) == nullptr) continue;
      sources_.push_back(Read({up / kPolyBenchHelper}));
      headers_["polybench.h"].push_back(fs::path(up / kPolyBenchHelper).replace_extension(".h"));
      return;
    }
  }

  void Index(const Source& source) {
    if (!source.IsLibrary()) return;
    if (source.path.string().ends_with(kPolyBenchHelper)) polybench_ = &source;
    by_stem_[source.path.stem()][source.path.parent_path()] = &source;
    for (const Function& function : source.outline.functions) {
      std::vector<const Source*>& definers = by_function_[function.name];
      if (!function.is_static && (definers.empty() || definers.back() != &source))
        definers.push_back(&source);
    }
  }

  // The sources that go with the headers that it includes, or that alone define a name that it
  // uses.
  Helpers HelpersOf(const Source& program) const {
    Helpers helpers;
    helpers.insert(&program);
    for (size_t i = 0; i < helpers.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows
      const Source& user = *helpers[i];
      std::vector<const Source*> found;
      for (const std::string& include : user.outline.includes) {
        const auto namesakes = by_stem_.find(fs::path(include).stem());
        const fs::path header = HeaderFor(include, user);
        if (namesakes == by_stem_.end() || header.empty()) continue;
        found.push_back(SourceFor(header, namesakes->second, user));
      }
      const Sources from_headers = found;
      for (const std::string& name : user.outline.calls) {
        const auto definers = by_function_.find(name);
        if (definers == by_function_.end()) continue;
        const Source* definer = OnlyOrBeside(definers->second, user.path);
        const auto defines_it = [&](const Source* each) {
          return each != nullptr && each->outline.Find(name) != nullptr;
        };
        if (definer != nullptr && llvm::none_of(helpers, defines_it) &&
            llvm::none_of(from_headers, defines_it) && LoreName(user.path).empty() &&
            definer->path.parent_path() == user.path.parent_path()) {
          found.push_back(definer);
        }
      }
      std::erase_if(found, [&](const Source* s) { return s == nullptr || Includes(user, *s); });
      std::ranges::sort(found, {}, &Source::path);
      helpers.insert(found.begin(), found.end());
    }
    helpers.remove(&program);
    return helpers;
  }

  static bool Includes(const Source& user, const Source& source) {
    return llvm::any_of(user.outline.includes, [&](const std::string& include) {
      return fs::path(include).filename() == source.path.filename();
    });
  }

  // Null if that leaves none, or several.
  static const Source* OnlyOrBeside(Sources sources, const fs::path& file) {
    if (sources.size() > 1) {
      std::erase_if(sources, [&](const Source* each) {
        return each->path.parent_path() != file.parent_path();
      });
    }
    return sources.size() == 1 ? sources.front() : nullptr;
  }

  // Among the sources that are named like the header. One beside another such header is that one's.
  const Source* SourceFor(const fs::path& header, const ByFolder& sources,
                          const Source& user) const {
    for (const fs::path& near : {header, user.path}) {
      if (const auto beside = sources.find(near.parent_path()); beside != sources.end())
        return beside->second;
    }
    const bool is_plain = sources.size() == 1 && headers_.at(header.filename()).size() == 1;
    return is_plain ? sources.begin()->second : nullptr;
  }

  // The one beside the source, or else the folder's only one of that name. Empty if neither.
  fs::path HeaderFor(const std::string& include, const Source& user) const {
    const auto namesakes = headers_.find(fs::path(include).filename());
    if (namesakes == headers_.end()) return {};
    fs::path beside = (user.path.parent_path() / include).lexically_normal();
    if (std::ranges::binary_search(namesakes->second, beside)) return beside;
    const fs::path& only = namesakes->second.front();
    const bool fits = ("/" + only.string()).ends_with("/" + include);
    return namesakes->second.size() == 1 && fits ? only : fs::path();
  }

  std::vector<std::string> BuildWith(const Source& program, Helpers helpers) {
    std::vector<std::string> words;
    for (const Source* helper : helpers) words.push_back(PathOf(helper->path));
    const auto sets_size = [](const std::string& word) { return word.ends_with("_DATASET"); };
    if (helpers.contains(polybench_) && llvm::none_of(named_.build_arguments(), sets_size)) {
      words.emplace_back(kPolyBenchSize);
    }
    helpers.insert(&program);
    for (const Source* user : helpers) {
      for (const std::string& include : user->outline.includes) {
        const std::string header = HeaderFor(include, *user);
        if (!header.ends_with(include)) continue;
        const std::string flag = "-I" + PathOf(header.substr(0, header.size() - include.size()));
        if (!llvm::is_contained(words, flag)) words.push_back(flag);
      }
    }
    return words;
  }

  // A path that starts with a dash would be a flag.
  std::string PathOf(const fs::path& path) const {
    const std::string text = (folder_ / path).lexically_normal();
    return text.starts_with('-') ? "./" + text : text;
  }

  void List(const Source& source, const std::vector<std::string>& build_arguments) {
    v1::Kernel kernel;
    kernel.set_name(stem_counts_[source.path.stem()] == 1 ? source.path.stem() : source.path);
    kernel.set_family(FamilyOf(source.path));
    v1::KernelSource& recipe = *kernel.mutable_source() = named_;
    recipe.set_path(PathOf(source.path));
    recipe.mutable_build_arguments()->Assign(build_arguments.begin(), build_arguments.end());
    recipe.mutable_build_arguments()->MergeFrom(named_.build_arguments());
    const std::vector<std::string> functions = KernelFunctions(source, named_);
    if (!source.problem.empty() || functions.empty()) {
      const std::string lack = named_.function().empty()
                                   ? "it defines no function with a loop, other than main"
                                   : fmt::format("it has no function '{}'", named_.function());
      kernel.set_reason(source.problem.empty() ? lack : source.problem);
      *response_.add_unusable() = kernel;
      return;
    }
    for (const std::string& function : functions) {
      v1::Kernel& added = *response_.add_kernels() = kernel;
      added.mutable_source()->set_function(function);
      if (functions.size() > 1) added.mutable_name()->append(":" + function);
    }
  }

  const v1::KernelSource& named_;
  const fs::path folder_;
  ClientFiles& files_;
  v1::ListKernelsResponse& response_;
  Outliner outliner_;
  std::vector<Flag> given_flags_;
  std::vector<Source> sources_;
  const Source* polybench_ = nullptr;
  std::unordered_map<std::string, int> stem_counts_;
  std::unordered_map<std::string, ByFolder> by_stem_;
  std::unordered_map<std::string, std::vector<const Source*>> by_function_;
  std::unordered_map<std::string, std::vector<fs::path>> headers_;  // By file name, in order.
};

}  // namespace

void ListFolder(const v1::KernelSource& named, const v1::ListKernelsRequest::Folder& folder,
                ClientFiles& files, v1::ListKernelsResponse& response) {
  std::vector<ListedSource> sources;
  std::vector<fs::path> headers;
  for (const fs::path path : folder.paths()) {
    if (IsSource(path)) sources.push_back({path});
    if (path.extension().string().starts_with(".h")) headers.push_back(path);
  }
  std::ranges::sort(sources, {}, &ListedSource::path);
  std::ranges::sort(headers);
  Lister lister(named, named.path(), sources, files, response);
  if (files.complete()) lister.ListWithHelpers(headers);
}

void ListFunctions(const v1::KernelSource& named, const std::vector<ListedSource>& sources,
                   ClientFiles& files, v1::ListKernelsResponse& response) {
  Lister(named, "", sources, files, response).ListAlone();
}

}  // namespace simdgym
