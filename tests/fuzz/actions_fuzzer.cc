// An actions file is refused, or gives only actions and kernels that the sweep has.

#include <cstdlib>

#include "api/actions.h"
#include "support/files.h"
#include "sweep/actions_file.h"

namespace simdgym::sweep {
namespace {

Sweep SmallSweep() {
  Sweep sweep{.facts = FactsOf({}), .space = WidestActionSpace(), .kernels = {}, .tasks = {}};
  for (const char* name : {"builtin/dot", "Blur", "blur", "=a,b", "failed"}) {
    Kernel& kernel = sweep.kernels.emplace_back();
    kernel.kernel.set_name(name);
    for (const bool tunable : {true, false, true}) kernel.listing.add_loops()->set_tunable(tunable);
  }
  sweep.kernels.back().kernel.set_reason("it does not compile");
  return sweep;
}

bool Holds(std::string_view bytes) {
  static const Sweep sweep = SmallSweep();
  static const ScratchDirectory scratch = ScratchDirectory::Create().value();
  const std::filesystem::path path = scratch.path() / "actions.csv";
  if (!WriteFile(path, bytes).ok()) return false;
  const absl::StatusOr<Choices> choices = ReadActions(path, sweep, nullptr);
  if (!choices.ok()) return absl::IsInvalidArgument(choices.status());
  return std::ranges::all_of(*choices, [](const auto& choice) {
    const std::string& name = choice.first;
    const auto is_known = [](const auto& entry) {
      const auto& [loop, action] = entry;
      return action >= 0 && action < sweep.space.actions_size() &&
             (loop == kAllLoops || loop == 0 || loop == 2);
    };
    return std::ranges::all_of(choice.second.actions, is_known) &&
           std::ranges::any_of(sweep.kernels,
                               [&](const Kernel& known) { return known.kernel.name() == name; });
  });
}

}  // namespace
}  // namespace simdgym::sweep

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  if (!simdgym::sweep::Holds({data, size})) std::abort();
  return 0;
}
