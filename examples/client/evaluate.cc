// Times one variant of a built-in kernel, on the server whose address is given.

#include <iostream>

#include "client/client.h"

namespace {

absl::Status Run(const std::string& address) {
  ASSIGN_OR_RETURN(const auto client, simdgym::Client::Connect(address));
  simdgym::v1::EvaluateRequest request;
  request.set_kernel("builtin/dot");
  simdgym::v1::Factors& factors = *request.mutable_variant()->add_hints()->mutable_factors();
  factors.set_width(8);
  factors.set_interleave(4);
  ASSIGN_OR_RETURN(const simdgym::v1::Result result, client->Evaluate(request));
  std::cout << "width " << result.loops(0).applied().width() << ": " << result.speedup() << "x\n";
  return absl::OkStatus();
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): only running out of memory throws
int main(int argc, char** argv) {
  const absl::Status status = Run(argc > 1 ? argv[1] : "127.0.0.1:50051");
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
