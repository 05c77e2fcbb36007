#include "compiler/flag_rules.h"

#include <llvm/Support/Regex.h>

#include <algorithm>

namespace simdgym {
namespace {

// Such a word can be neither a path nor a response file.
bool IsPlain(llvm::StringRef word) { return word.find_first_of("/@") == llvm::StringRef::npos; }

Permission ForLinker(llvm::ArrayRef<const char*> words) {
  static const llvm::Regex harmless(
      "^(--?((no-)?(as-needed|gc-sections|whole-archive|undefined|export-dynamic)|"
      "(start|end)-group|allow-multiple-definition|(allow|no-allow)-shlib-undefined|"
      "(en|dis)able-new-dtags|sort-common|build-id(=[a-z0-9]+)?|hash-style=[a-z]+|"
      "wrap=[A-Za-z0-9_]+|strip-(all|debug))|-(E|s|S|O[0-9]|Bstatic|Bdynamic|Bsymbolic|z)|"
      "now|lazy|defs|(no)?relro|noexecstack|muldefs|stack-size=[0-9a-fx]+)$");
  static const llvm::Regex search_path("^(--?rpath(-link)?=|-L.)");
  static const llvm::Regex before_search_path("^(--?rpath(-link)?|-L)$");
  Permission permission = Permission::kAnyone;
  for (size_t i = 0; i < words.size(); ++i) {
    if (harmless.match(words[i])) continue;
    permission = Permission::kOwnUser;
    if (search_path.match(words[i])) continue;
    // Alone at the end, it would take whatever comes next for its folder.
    if (!before_search_path.match(words[i]) || i + 1 == words.size()) return Permission::kNobody;
    ++i;
  }
  return permission;
}

// Flags for floats and the language, which clang's table puts into no group.
bool LacksGroup(const llvm::opt::Arg& flag) {
  static const llvm::Regex name(
      "^-f(no-)?(cx-limited-range|cx-fortran-rules|finite-math-only|check-new|aligned-new=?|"
      "convergent-functions|unsigned-char)$");
  return name.match(flag.getOption().getPrefixedName());
}

// Of the two large groups that are otherwise allowed, these load code, write files or change the
// kind of machine.
bool IsException(const llvm::opt::Arg& flag) {
  const llvm::StringRef name = flag.getOption().getPrefixedName();
  return IsAnyOf(flag, {opt::OPT_m16, opt::OPT_m32, opt::OPT_mx32, opt::OPT_mllvm}) ||
         llvm::any_of(std::initializer_list<llvm::StringRef>{"plugin", "module", "crash-diag",
                                                             "proc-stat", "embed", "offload",
                                                             "thinlto", "thin-link", "-targets"},
                      [&](llvm::StringRef part) {
                        return name.contains(part) && !name.starts_with("-fno-");
                      });
}

}  // namespace

bool IsAnyOf(const llvm::opt::Arg& flag, std::initializer_list<opt::ID> ids) {
  return std::ranges::any_of(ids, [&](opt::ID id) { return flag.getOption().matches(id); });
}

Permission PermissionFor(const llvm::opt::Arg& flag) {
  if (IsAnyOf(flag, {opt::OPT_D, opt::OPT_U})) return Permission::kAnyone;
  if (IsAnyOf(flag, {opt::OPT_Wl_COMMA, opt::OPT_Xlinker})) return ForLinker(flag.getValues());
  if (IsAnyOf(flag, {opt::OPT_L, opt::OPT_rpath, opt::OPT__sysroot_EQ, opt::OPT_isysroot,
                     opt::OPT_gcc_toolchain, opt::OPT_gcc_install_dir_EQ})) {
    return Permission::kOwnUser;
  }
  if (IsAnyOf(flag, {opt::OPT_x})) {
    const llvm::StringRef language = flag.getValue();
    return language == "c" || language == "c++" ? Permission::kAnyone : Permission::kNobody;
  }
  const bool is_listed =
      LacksGroup(flag) ||
      IsAnyOf(flag, {opt::OPT_f_Group, opt::OPT_f_clang_Group, opt::OPT_m_Group, opt::OPT_W_Group,
                     opt::OPT_w, opt::OPT_l, opt::OPT_std_EQ, opt::OPT_stdlib_EQ, opt::OPT_ansi,
                     opt::OPT_trigraphs, opt::OPT_undef, opt::OPT_pthread, opt::OPT_rdynamic,
                     opt::OPT_pie, opt::OPT_nostdinc, opt::OPT_nostdincxx, opt::OPT_nostdlibinc,
                     opt::OPT_nobuiltininc});
  const bool is_allowed =
      is_listed && !IsException(flag) && llvm::all_of(flag.getValues(), IsPlain);
  return is_allowed ? Permission::kAnyone : Permission::kNobody;
}

}  // namespace simdgym
