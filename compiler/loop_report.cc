#include "compiler/loop_report.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Support/JSON.h>

#include <set>

#include "support/errors.h"

namespace simdgym {
namespace {

using UniqueTexts = llvm::SetVector<std::string, std::vector<std::string>, std::set<std::string>>;

std::string ReasonForNoCopy(const internal::LoopSite& site) {
  std::string reason = "the optimizer removed the loop before the vectorizer ran";
  if (!site.removal().empty()) reason += ": " + site.removal();
  return reason;
}

std::string ReasonFor(const v1::LoopResult& result, const std::vector<const LoopCopy*>& copies) {
  SIMDGYM_ASSERT(!copies.empty());
  const auto as_requested = [&](const LoopCopy* copy) {
    return copy->width == result.requested().width() &&
           copy->interleave == result.requested().interleave();
  };
  const auto honoured = static_cast<size_t>(llvm::count_if(copies, as_requested));
  UniqueTexts reasons;
  if (honoured > 0 && honoured < copies.size()) {
    reasons.insert(fmt::format("applied to {} of {} copies of the loop", honoured, copies.size()));
  }
  for (const LoopCopy* copy : copies) {
    // With a width of 1 the vectorizer still explains why it would not have chosen more.
    if (as_requested(copy) && copy->width == 1) continue;
    reasons.insert(copy->objections.begin(), copy->objections.end());
  }
  if (reasons.empty() && honoured == 0) return "the vectorizer chose otherwise and gave no reason";
  return fmt::format("{}", fmt::join(reasons, "; "));
}

std::vector<const Remark*> RemarksBy(const char* pass, int loop, const LoopWatcher& watcher) {
  std::vector<const Remark*> remarks;
  for (const Remark& remark : watcher.remarks()) {
    if (remark.pass == pass && remark.loop == loop) remarks.push_back(&remark);
  }
  return remarks;
}

void AddReason(const std::string& reason, v1::LoopResult& result) {
  result.set_reason(result.reason().empty() ? reason : result.reason() + "; " + reason);
}

void SetAppliedFurtherHints(const std::vector<const LoopCopy*>& copies, const LoopWatcher& watcher,
                            v1::LoopResult& result) {
  const v1::Factors& requested = result.requested();
  v1::Factors& applied = *result.mutable_applied();
  if (requested.unroll() > 0) {
    // The vector loop and the scalar one beside it are unrolled apart.
    applied.set_unroll(1);
    for (const Remark* remark : RemarksBy("loop-unroll", result.index(), watcher)) {
      const bool is_followed = applied.unroll() > 1 && applied.unroll() == requested.unroll();
      if (remark->unroll_count > 1 && !is_followed) applied.set_unroll(remark->unroll_count);
    }
  }
  const auto is_folded = [](const LoopCopy* copy) {
    return copy->width > 1 && !copy->has_scalar_tail;
  };
  if (requested.fold_tail()) applied.set_fold_tail(llvm::any_of(copies, is_folded));
  if (requested.distribute()) {
    applied.set_distribute(false);
    for (const Remark* remark : RemarksBy("loop-distribute", result.index(), watcher)) {
      if (remark->kind == Remark::kPassed) applied.set_distribute(true);
      if (remark->kind == Remark::kAnalysis)
        result.set_reason(remark->message + ", so clang drops the loop's other hints too");
    }
  }
}

void ExplainFurtherHints(const internal::LoopSite& site, v1::LoopResult& result) {
  for (const Hint& hint : FurtherHints()) {
    const int requested = hint.ValueIn(result.requested());
    if (requested == 0 || requested == hint.ValueIn(result.applied())) continue;
    AddReason(IsFixed(hint, site)
                  ? fmt::format("the loop's own pragma for {} cannot be replaced", hint.name)
                  : fmt::format("the compiler did not follow the hint {}", hint.name),
              result);
  }
}

}  // namespace

bool ReordersFloats(const LoopCopy& copy, const internal::Unit& unit) {
  // Where hints may not reorder, a strict chain is vectorized in order or not at all.
  const bool may_reorder = copy.recurrence_is_fast || unit.settings().fp() != v1::STRICT;
  return copy.has_float_recurrence && may_reorder && copy.width * copy.interleave > 1;
}

v1::LoopResult ReportLoop(const internal::Unit& unit, int index, const LoopFactors& factors,
                          const LoopWatcher& watcher) {
  v1::LoopResult result;
  result.set_index(index);
  result.set_line(unit.listing().loops(index).line());
  v1::Factors& applied = *result.mutable_applied();
  applied.set_width(1);
  applied.set_interleave(1);
  std::vector<const LoopCopy*> copies;
  for (const LoopCopy& copy : watcher.copies()) {
    if (copy.loop != index) continue;
    copies.push_back(&copy);
    if (std::pair(copy.width, copy.interleave) > std::pair(applied.width(), applied.interleave())) {
      applied.set_width(copy.width);
      applied.set_interleave(copy.interleave);
    }
    if (ReordersFloats(copy, unit)) result.set_reorders_fp(true);
  }
  result.mutable_requested();
  if (!factors.contains(index)) return result;
  *result.mutable_requested() = factors.at(index);
  if (copies.empty()) {
    result.set_reason(ReasonForNoCopy(unit.sites(index)));
    const int unrolled = unit.sites(index).unrolled_iterations();
    if (result.requested().unroll() > 0 && unrolled > 1) applied.set_unroll(unrolled);
    return result;
  }
  if (result.requested().width() > 0) result.set_reason(ReasonFor(result, copies));
  SetAppliedFurtherHints(copies, watcher, result);
  ExplainFurtherHints(unit.sites(index), result);
  for (const Remark& remark : watcher.remarks()) {
    if (remark.kind == Remark::kWarning && remark.loop == index &&
        HasFurtherHints(result.requested()))
      result.set_warning(remark.message);
  }
  return result;
}

std::vector<std::string> RemarkLines(const internal::Unit& unit, const LoopWatcher& watcher) {
  UniqueTexts lines;
  const auto add = [&](const std::string& place, const std::string& message,
                       const std::string& pass) {
    const std::string text =
        absl::StrReplaceAll(llvm::StringRef(message).trim().str(), {{"\n", " "}});
    const std::string line = fmt::format("{}: {} [{}]", place, text, pass);
    lines.insert(llvm::json::isUTF8(line) ? line : llvm::json::fixUTF8(line));
  };
  const auto place_of = [&](int loop) {
    return fmt::format("loop {}, line {}", loop, unit.listing().loops(loop).line());
  };
  for (int loop = 0; loop < unit.sites_size(); ++loop) {
    const std::string& removal = unit.sites(loop).removal();
    if (!removal.empty()) add(place_of(loop), removal, "before vectorizing");
  }
  for (const Remark& remark : watcher.remarks()) {
    // The SLP vectorizer explains every pair of instructions that it passes over.
    if (remark.kind != Remark::kPassed && remark.pass == "slp-vectorizer") continue;
    add(remark.loop ? place_of(*remark.loop) : "in " + remark.function, remark.message,
        remark.pass);
  }
  return lines.takeVector();
}

}  // namespace simdgym
