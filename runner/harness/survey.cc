#include "runner/harness/survey.h"

#include <link.h>
#include <unistd.h>

#include <atomic>
#include <bit>
#include <cstdlib>
#include <utility>
#include <vector>

#include "runner/harness/system.h"
#include "runner/typical_call.h"

namespace simdgym::harness {
namespace {

// Work is counted in instructions of the unoptimized code, so these bounds end a survey at the same
// point on every machine. The largest take about a second.
constexpr uint64_t kMaxCalls = 1 << 18;
constexpr uint64_t kMaxWorkOfOneCall = 2'000'000'000;
constexpr uint64_t kMaxWorkOfLaterCalls = 500'000'000;
constexpr uint64_t kMaxWorkBetweenCalls = 4'000'000'000;

// If the program crashes or hangs, its last report stands. Later ones come at powers of two.
constexpr uint32_t kCallsReportedOneByOne = 64;

struct Site {
  /// The first and the last call that passed it, from 1.
  uint32_t first_call;
  uint32_t last_call;
  uint64_t work;
};

class Survey {
 public:
  explicit Survey(const StartRequest& request)
      : counted_call_(request.purpose == Purpose::kCountCall ? request.skipped_calls + 1 : 0) {
    Report(/*is_last=*/false);  // For the libraries.
  }

  void BeginCall() {
    if (in_call_) EndCall();  // It was left by an exception, or the kernel has called itself.
    // Such a call cannot be captured, nor can its counts be trusted.
    if (HasOtherThreads()) Finish();
    work_.push_back(0);
    in_call_ = true;
    if (calls() == 1 && counted_call_ == 0) Report(/*is_last=*/false);
  }

  void Count(uint32_t site_number, uint32_t work) {
    if (!in_call_) {
      if (counted_call_ != 0 || work_.empty()) return;
      work_between_calls_ += work;
      if (work_between_calls_ > kMaxWorkBetweenCalls) Finish();
    } else if (counted_call_ == 0) {
      Site& site = sites_[site_number];
      site = {site.first_call == 0 ? calls() : site.first_call, calls(), site.work + work};
      work_.back() += work;
      if (work_.back() > kMaxWorkOfOneCall) Finish();
    } else if (calls() == counted_call_ && site_number < abi::kMaxLoops) {
      ++report_.iterations[site_number];
    }
  }

  void EndCall() {
    if (!std::exchange(in_call_, false)) return;
    if (calls() == counted_call_) Finish();
    if (counted_call_ != 0) return;
    if (first_working_call_ != 0) work_of_later_calls_ += work_.back();
    if (first_working_call_ == 0 && work_.back() > 0) first_working_call_ = calls();
    if (calls() == kMaxCalls || work_of_later_calls_ > kMaxWorkOfLaterCalls) Finish();
    if (calls() <= kCallsReportedOneByOne || std::has_single_bit(calls()))
      Report(/*is_last=*/false);
  }

  [[noreturn]] void Finish() {
    while (finished_.test_and_set()) pause();  // Another thread is ending the program.
    Report(/*is_last=*/true);
    _exit(0);
  }

 private:
  uint32_t calls() const { return static_cast<uint32_t>(work_.size()); }

  std::optional<uint64_t> OneOffWork() const {
    std::optional<uint64_t> work;
    for (const Site& site : sites_) {
      if (site.last_call != 0 && site.first_call == first_working_call_ &&
          site.last_call == first_working_call_) {
        work = work.value_or(0) + site.work;
      }
    }
    return work;
  }

  void Report(bool is_last) {
    report_.call = counted_call_ != 0 ? counted_call_ : TypicalCall(work_, OneOffWork()) + 1;
    report_.calls_seen = calls();
    report_.is_last = is_last;
    std::string bytes;
    Append(bytes, report_);
    dl_iterate_phdr(
        [](dl_phdr_info* library, size_t /*size*/, void* text) {
          static_cast<std::string*>(text)->append(library->dlpi_name).push_back('\0');
          return 0;
        },
        &bytes);
    Send({}, bytes);
  }

  /// 0 if a call is to be chosen.
  const uint32_t counted_call_;
  std::vector<uint64_t> work_;  // By call.
  std::vector<Site> sites_{abi::kMaxSites};
  bool in_call_ = false;
  uint32_t first_working_call_ = 0;
  uint64_t work_of_later_calls_ = 0;
  uint64_t work_between_calls_ = 0;
  std::atomic_flag finished_;
  SurveyReport report_{};
};

Survey* survey = nullptr;

}  // namespace

void StartSurvey(const StartRequest& request) {
  survey = new Survey(request);
  std::atexit([] { survey->Finish(); });
}

void BeginSurveyedCall() { survey->BeginCall(); }

}  // namespace simdgym::harness

using simdgym::harness::survey;

void simdgym_end_call() { survey->EndCall(); }

void simdgym_count(uint32_t site, uint32_t work) {
  if (survey != nullptr) survey->Count(site, work);  // The loader runs some code even earlier.
}
