// LORE's recorded files give a `main`, or a reason. Lines of "%%" part the files in an input.

#include <llvm/AsmParser/Parser.h>
#include <llvm/Support/SourceMgr.h>

#include <cstdlib>

#include "loaders/recording.h"

namespace simdgym {
namespace {

constexpr const char* kCodelet = "a.c_f_line1_loop.c";
constexpr const char* kVariables = R"(
@n = external global i32
@p = external global ptr
@a = external global [8 x double]
@s = external global [2 x [4 x i8]]
)";

bool Holds(llvm::StringRef bytes) {
  static llvm::LLVMContext context;
  static llvm::SMDiagnostic error;
  static const auto module = llvm::parseAssemblyString(kVariables, error, context);
  v1::SentFiles sent;
  for (const char* name :
       {"a.c_f_line1_1.h", "a.c_f_line1_1.ptrderefout.h", "dataFile/a.c_f_line1_1.a.dat",
        "dataFile/a.c_f_line1_1.s.dat", "a.c_f_line1_1.ptrderefout.hd"}) {
    const auto [content, rest] = bytes.split("%%\n");
    v1::File& file = *sent.add_files();
    file.set_path(name);
    file.set_content(content.str());
    bytes = rest;
  }
  internal::Resolution resolution;
  v1::Bundle& bundle = *resolution.mutable_bundle();
  bundle.add_sources(kCodelet);
  bundle.add_files()->set_path(kCodelet);
  bundle.mutable_files(0)->set_content("void loop(void) { p->size = n; }");

  ClientFiles files("/", sent);
  const std::optional<Recording> recording = FindRecording(kCodelet, files);
  if (!recording) return false;
  const absl::Status status = AddRecordedMain(*recording, files, *module, "", resolution);
  return status.ok() ? bundle.sources_size() == 2 : absl::IsFailedPrecondition(status);
}

}  // namespace
}  // namespace simdgym

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  if (!simdgym::Holds({data, size})) std::abort();
  return 0;
}
