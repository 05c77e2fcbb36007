#include "inputs/synthesize.h"

#include <fmt/format.h>

#include "inputs/main_text.h"
#include "inputs/search.h"

namespace simdgym::inputs {
namespace {

constexpr const char* kFillText =
#include "fill_text.inc"
    ;

constexpr const char* kTypes = R"(
struct SimdgymSpan {
  unsigned char* object;
  long long offset, stride, count;
  struct SimdgymRule rule;
  unsigned long long salt;
  int bytes, is_float;
};
struct SimdgymPointer {
  unsigned char *at, *target;
};
)";

constexpr const char* kMain = R"(int main(void) {{
  for (const struct SimdgymSpan* s = simdgym_spans; s->object; s++)
    for (long long i = 0, at = s->offset; i < s->count; i++, at += s->stride)
      SimdgymFill(s->object + at, s->rule, s->salt, at, s->bytes, s->is_float);
  for (const struct SimdgymPointer* p = simdgym_pointers; p->at; p++)
    __builtin_memcpy(p->at, &p->target, sizeof p->target);
  simdgym_kernel({});
  return 0;
}}
)";

constexpr int64_t kLineBytes = 64;
constexpr size_t kMaxFills = 50'000;
constexpr size_t kMaxSizesShown = 12;

// A C type that is passed as the IR's is.
absl::StatusOr<std::string> ParameterType(llvm::Type* type, bool is_signed) {
  if (type->isPointerTy()) return "void*";
  if (type->isFloatTy()) return "float";
  if (type->isDoubleTy()) return "double";
  if (type->isX86_FP80Ty()) return "long double";
  if (type->isIntegerTy(1)) return "_Bool";
  if (type->isIntegerTy()) {
    return fmt::format("{} _BitInt({})", is_signed ? "signed" : "unsigned",
                       type->getIntegerBitWidth());
  }
  // Two floats of a small struct travel in a double's register.
  if (type->isVectorTy() && type->getPrimitiveSizeInBits() == 64) return "double";
  return Unusable("it takes an argument of a type that cannot be made up");
}

class MainWriter {
 public:
  MainWriter(const CheckedCode& code, const FlatKernel& flat, Plan plan)
      : code_(code), flat_(flat), plan_(std::move(plan)) {}

  absl::StatusOr<std::string> Write(const llvm::Function& kernel) {
    std::vector<std::string> parameters;
    std::vector<std::string> arguments;
    for (const llvm::Argument& argument : kernel.args()) {
      const size_t object = llvm::find(code_.variables, flat_.arguments[argument.getArgNo()]) -
                            code_.variables.begin();
      ASSIGN_OR_RETURN(const auto type, ParameterType(argument.getType(), argument.hasSExtAttr()));
      parameters.push_back(type);
      arguments.push_back(fmt::format("*({}*){}", type, Name(object)));
      if (!argument.hasByValAttr()) continue;
      parameters.back() = fmt::format("struct SimdgymCopy{}", object);
      arguments.back() = fmt::format("**({}**){}", parameters.back(), Name(object));
      DeclareCopy(parameters.back(), argument, object);
    }
    if (parameters.empty()) parameters.emplace_back("void");
    Add("void simdgym_kernel({}) {};\n", fmt::join(parameters, ", "),
        SymbolLabel(kernel.getName()));
    for (size_t object = 0; object < plan_.objects.size(); ++object) Declare(object);
    AddTables();
    Add(fmt::runtime(kMain), fmt::join(arguments, ", "));
    return std::move(text_);
  }

 private:
  template <typename... Args>
  void Add(fmt::format_string<Args...> format, Args&&... args) {
    fmt::format_to(std::back_inserter(text_), format, std::forward<Args>(args)...);
  }

  static std::string Name(size_t object) { return fmt::format("simdgym_object{}", object); }

  // A buffer's pointer lies at the start of a cache line, as far in as the function reaches back.
  int64_t Origin(size_t object) const {
    return static_cast<int64_t>(llvm::alignTo(-plan_.objects[object].begin, kLineBytes));
  }

  std::string Place(Address address) const {
    return fmt::format("{} + {}", Name(address.object), Origin(address.object) + address.offset);
  }

  void DeclareCopy(const std::string& type, const llvm::Argument& argument, size_t object) {
    const auto bytes = static_cast<int64_t>(
        argument.getPassPointeeByValueCopySize(argument.getParent()->getDataLayout()));
    Add("{} {{ _Alignas({}) char bytes[{}]; }};\n", type,
        argument.getParamAlign().valueOrOne().value(), bytes);
    for (const Plan::Pointer& pointer : plan_.pointers) {
      Plan::Extent& extent = plan_.objects[pointer.target.object];
      if (pointer.at.object == object) extent.end = std::max(extent.end, bytes);
    }
  }

  void Declare(size_t object) {
    const int64_t bytes = Origin(object) + plan_.objects[object].end;
    const llvm::GlobalVariable* variable =
        object < code_.variables.size() ? code_.variables[object] : nullptr;
    if (variable == nullptr || llvm::is_contained(flat_.arguments, variable)) {
      Add("static _Alignas(64) unsigned char {}[{}];\n", Name(object),
          std::max<int64_t>(bytes, variable == nullptr ? 1 : sizeof(long double)));
    } else if (IsMissing(*variable)) {
      text_ += DefineVariable(Name(object), *variable, bytes);
    } else if (IsInput(*variable)) {
      Add("extern unsigned char {}[] {};\n", Name(object), SymbolLabel(variable->getName()));
    }
  }

  void AddTables() {
    Add("static const struct SimdgymSpan simdgym_spans[] = {{\n");
    for (const Plan::Fill& fill : plan_.fills) {
      Add("  {{{}, {}, {}, {}, {{{}, {}, {}}}, {}u, {}, {:d}}},\n", Place({fill.first.object, 0}),
          fill.first.offset, fill.stride, fill.count, fill.rule.base, fill.rule.slope,
          fill.rule.spread, fill.salt, fill.bytes, fill.is_float);
    }
    Add("  {{0}}}};\nstatic const struct SimdgymPointer simdgym_pointers[] = {{\n");
    for (const Plan::Pointer& pointer : plan_.pointers) {
      Add("  {{{}, {}}},\n", Place(pointer.at), Place(pointer.target));
    }
    Add("  {{0}}}};\n");
  }

  const CheckedCode& code_;
  const FlatKernel& flat_;
  Plan plan_;
  std::string text_ = std::string(kFillText) + kTypes;
};

std::string Summarize(const FoundInput& found, size_t loop_count, uint64_t seed) {
  std::string summary = fmt::format(
      "made up the input (seed {}), on which {} of {} innermost loop(s) run, {} times in all", seed,
      found.loops_run, loop_count, found.iterations);
  if (found.sizes.empty()) return summary;
  return fmt::format("{}: {}", summary,
                     fmt::join(llvm::ArrayRef(found.sizes).take_front(kMaxSizesShown), ", "));
}

}  // namespace

absl::StatusOr<SyntheticMain> Synthesize(llvm::Function& kernel, Backend& backend, uint64_t seed) {
  ASSIGN_OR_RETURN(const FlatKernel flat, Flatten(kernel));
  ASSIGN_OR_RETURN(const auto code, CheckedCode::Compile(flat, backend));
  ASSIGN_OR_RETURN(FoundInput found, FindInput(*code, seed));
  if (found.plan.fills.size() > kMaxFills)
    return Unusable("its input would need too many separate pieces of memory");
  ASSIGN_OR_RETURN(std::string text, MainWriter(*code, flat, found.plan).Write(kernel));
  return SyntheticMain{std::move(text), Summarize(found, code->loops.size(), seed)};
}

}  // namespace simdgym::inputs
