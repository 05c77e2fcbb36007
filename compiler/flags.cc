#include "compiler/flags.h"

#include <llvm/Option/Arg.h>
#include <llvm/Option/ArgList.h>
#include <llvm/Support/Regex.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/Triple.h>

#include <algorithm>
#include <cstring>

#include "compiler/flag_rules.h"

namespace simdgym {
namespace {

namespace fs = std::filesystem;

bool StartsWithAny(llvm::StringRef text, std::initializer_list<llvm::StringRef> prefixes) {
  return std::ranges::any_of(prefixes, [&](llvm::StringRef p) { return text.starts_with(p); });
}

bool IsForThisMachine(const llvm::opt::Arg& arg) {
  if (!IsAnyOf(arg, {opt::OPT_target})) return false;
  const llvm::Triple target(llvm::Triple::normalize(arg.getValue()));
  const llvm::Triple own(llvm::sys::getDefaultTargetTriple());
  return target.getArch() == own.getArch() && target.getOS() == own.getOS() && !target.isX32();
}

// Such as `--noexecstack` or `-mbranches-within-32B-boundaries`. None names a file.
bool IsPlainAssemblerFlag(const llvm::opt::Arg& arg) {
  static const llvm::Regex plain(
      "^(--(no)?execstack|--64|--(no|fatal)-warn(ings)?|--(no)?compress-debug-sections.*|--gdwarf.*"
      "|-m[^/@]+|-O[0-9s]?)$");
  return IsAnyOf(arg, {opt::OPT_Wa_COMMA, opt::OPT_Xassembler}) &&
         llvm::all_of(arg.getValues(), [](const char* word) { return plain.match(word); });
}

// These choose the output or the warnings, and leave the code alone.
bool IsIrrelevant(const llvm::opt::Arg& arg, llvm::StringRef text) {
  if (text.starts_with("-Wno-")) return false;  // May turn one of clang's errors off.
  return IsAnyOf(arg,
                 {opt::OPT_Action_Group, opt::OPT_o, opt::OPT_M_Group, opt::OPT_W_Group,
                  opt::OPT_R_Group, opt::OPT_DebugInfo_Group, opt::OPT_pedantic_Group, opt::OPT_v,
                  opt::OPT_s, opt::OPT_pipe, opt::OPT_fuse_ld_EQ, opt::OPT_save_temps_EQ}) ||
         StartsWithAny(text, {"-fdiagnostics-",
                              "-fcolor-",
                              "-fsave-optimization",
                              "-ftime-",
                              "-Wp,-M",
                              "-ffile-prefix-map",
                              "-fmacro-prefix-map",
                              "-fdebug-",
                              "-frandom-seed",
                              "-Winvalid-pch",
                              "-Qunused",
                              "-fpch-",
                              "-fdeps-",
                              "-fmax-errors",
                              "-fmodule-mapper=",
                              "-fmodules-ts",
                              "-frecord-",
                              "-no-canonical-prefixes",
                              "-shared",
                              "-Wl,-soname",
                              "-Wl,--version-script"}) ||
         IsForThisMachine(arg) || text == "-O3";
}

const char* ReasonToDrop(const llvm::opt::Arg& arg, llvm::StringRef text) {
  // Clang knows the last ones, but refuses GCC's values for them.
  if (IsAnyOf(arg, {opt::OPT_UNKNOWN, opt::OPT_clang_ignored_gcc_optimization_f_Group,
                    opt::OPT_clang_ignored_f_Group, opt::OPT_clang_ignored_m_Group, opt::OPT__param,
                    opt::OPT_specs_EQ}) ||
      arg.getOption().hasFlag(opt::Unsupported) ||
      StartsWithAny(text, {"-mfpmath=both", "-mfpmath=sse+", "-mtune=intel", "-fabi-version"})) {
    return "clang does not have it";
  }
  if (IsPlainAssemblerFlag(arg)) return "no assembler runs";
  if (IsAnyOf(arg, {opt::OPT_O_Group, opt::OPT_fno_vectorize})) return "the baseline is -O3";
  if (StartsWithAny(text, {"-flto", "-fwhole-program"})) return "each source is compiled alone";
  if (StartsWithAny(text, {"-fsanitize", "-fprofile-", "-fcoverage-", "-ftest-coverage",
                           "-finstrument-", "-fxray-", "--coverage", "-coverage", "-pg"})) {
    return "instrumented code is not timed";
  }
  if (StartsWithAny(text.lower(), {"-fno-pic", "-fno-pie", "-no-pie", "-static"})) {
    return "the program is linked as a position-independent executable";
  }
  return nullptr;
}

Flag Verbatim(const llvm::opt::Arg& arg, const llvm::opt::ArgList& all) {
  llvm::opt::ArgStringList words;
  arg.render(all, words);
  return {.words = {words.begin(), words.end()}};
}

fs::path PathIn(const llvm::opt::Arg& arg, const fs::path& directory) {
  const fs::path path = (directory / arg.getValue()).lexically_normal();
  return path.has_filename() ? path : path.parent_path();
}

absl::Status AddInput(const fs::path& path, BuildArguments& result) {
  if (IsSource(path)) {
    result.sources.push_back(path);
  } else if (path.extension() == ".o" || path.extension() == ".a") {
    result.link.push_back({.path = path, .path_is_file = true});
  } else {
    return BadInput(
        "{} is not a C or C++ source, an object or an archive; name shared libraries "
        "with -L and -l",
        path.string());
  }
  return absl::OkStatus();
}

absl::Status PassOn(const llvm::opt::Arg& arg, const llvm::opt::ArgList& all,
                    const fs::path& directory, BuildArguments& result) {
  const Permission permission = PermissionFor(arg);
  if (permission == Permission::kNobody) {
    return BadInput("the flag {} is not supported", arg.getAsString(all));
  }
  Flag flag = Verbatim(arg, all);
  if (IsAnyOf(arg, {opt::OPT_L})) {
    const std::string folder = PathIn(arg, directory);
    flag.words = {"-L", folder, "-rpath", folder};
  }
  flag.names_server_path = permission == Permission::kOwnUser;
  const bool links = IsAnyOf(arg, {opt::OPT_L, opt::OPT_l, opt::OPT_rpath, opt::OPT_Wl_COMMA,
                                   opt::OPT_Xlinker, opt::OPT_rdynamic});
  (links ? result.link : result.compile).push_back(flag);
  return absl::OkStatus();
}

absl::Status AddArgument(const llvm::opt::Arg& arg, const llvm::opt::ArgList& all,
                         const fs::path& directory, BuildArguments& result) {
  const std::string text = arg.getAsString(all);
  if (IsAnyOf(arg, {opt::OPT_INPUT})) return AddInput(PathIn(arg, directory), result);
  if (IsAnyOf(arg, {opt::OPT_O_Group}) && &arg != all.getLastArg(opt::OPT_O_Group)) {
    return absl::OkStatus();  // The last level decides.
  }
  if (IsAnyOf(arg, {opt::OPT_I, opt::OPT_isystem, opt::OPT_iquote, opt::OPT_idirafter,
                    opt::OPT_include, opt::OPT_imacros})) {
    const fs::path path = PathIn(arg, directory);
    // Clang searches these anyway, and a second copy would break #include_next.
    if (path == "/usr/include" || path == "/usr/local/include") return absl::OkStatus();
    result.compile.push_back({{arg.getOption().getPrefixedName().str()},
                              path,
                              IsAnyOf(arg, {opt::OPT_include, opt::OPT_imacros})});
  } else if (IsAnyOf(arg, {opt::OPT_Ofast})) {
    result.compile.push_back({{"-ffast-math"}});
  } else if (IsIrrelevant(arg, text)) {
    return absl::OkStatus();
  } else if (const char* reason = ReasonToDrop(arg, text)) {
    result.notes.push_back(fmt::format("dropped {}: {}", text, reason));
  } else {
    return PassOn(arg, all, directory, result);
  }
  return absl::OkStatus();
}

// Respells what would be judged wrongly as it stands.
std::vector<std::string> Unwrap(const std::vector<std::string>& given) {
  static const llvm::Regex awaits_folder("^-Wl,(.*,)?(--?rpath(-link)?|-L)$");
  std::vector<std::string> words;
  for (size_t i = 0; i < given.size(); ++i) {
    std::string word = given[i];
    // CMake's way to use a precompiled header. It also names the header itself.
    if (word == "-Xclang" && i + 1 < given.size() && given[i + 1] == "-fno-pch-timestamp") {
      ++i;
      continue;
    }
    if (word == "-Xclang" && i + 3 < given.size() && given[i + 2] == "-Xclang" &&
        (given[i + 1] == "-include" || given[i + 1] == "-include-pch")) {
      if (given[i + 1] == "-include") words.insert(words.end(), {"-include", given[i + 3]});
      i += 3;
      continue;
    }
    // Fedora's way to define a macro.
    if (StartsWithAny(word, {"-Wp,-D", "-Wp,-U"}) && llvm::count(word, ',') == 1) {
      word.erase(0, std::strlen("-Wp,"));
    }
    if (word == "-Xlinker" && i + 1 < given.size() && !llvm::is_contained(given[i + 1], ',')) {
      word = "-Wl," + given[++i];
    }
    // Libtool's way to give a linker's option its folder.
    if (word.starts_with("-Wl,") && !words.empty() && awaits_folder.match(words.back())) {
      words.back().append(word, std::strlen("-Wl"));
    } else {
      words.push_back(std::move(word));
    }
  }
  return words;
}

}  // namespace

absl::StatusOr<BuildArguments> ParseBuildArguments(const std::vector<std::string>& arguments,
                                                   const fs::path& directory) {
  const std::vector<std::string> plain = Unwrap(arguments);
  std::vector<const char*> words(plain.size());
  std::ranges::transform(plain, words.begin(), [](const auto& word) { return word.c_str(); });
  unsigned missing_index = 0;
  unsigned missing_count = 0;
  const llvm::opt::InputArgList all = SIMDGYM_OPTIONS_OWNER::getDriverOptTable().ParseArgs(
      words, missing_index, missing_count, llvm::opt::Visibility(opt::ClangOption));
  if (missing_count > 0) return BadInput("the flag {} needs a value", plain[missing_index]);

  BuildArguments result;
  const llvm::opt::Arg* level = all.getLastArg(opt::OPT_O_Group);
  result.optimizes = level != nullptr && !IsAnyOf(*level, {opt::OPT_O0});
  if (const llvm::opt::Arg* output = all.getLastArg(opt::OPT_o))
    result.output = PathIn(*output, directory);
  for (const llvm::opt::Arg* arg : all) {
    RETURN_IF_ERROR(AddArgument(*arg, all, directory, result));
  }
  return result;
}

}  // namespace simdgym
