#include "profile/stack_reader.h"

#include <algorithm>

namespace simdgym::profile {
namespace {

constexpr size_t kMaxDepth = 128;

constexpr Dwfl_Callbacks kOfProcess = {dwfl_linux_proc_find_elf, FindNoDebugFile, nullptr, nullptr};

int AddAddress(Dwfl_Frame* frame, void* data) {
  auto& addresses = *static_cast<std::vector<Dwarf_Addr>*>(data);
  Dwarf_Addr address = 0;
  bool is_running = false;
  if (!dwfl_frame_pc(frame, &address, &is_running)) return DWARF_CB_ABORT;
  addresses.push_back(is_running ? address : address - 1);  // A call returns to what follows it.
  return addresses.size() < kMaxDepth ? DWARF_CB_OK : DWARF_CB_ABORT;
}

}  // namespace

int FindNoDebugFile(Dwfl_Module* /*module*/, void** /*data*/, const char* /*name*/,
                    Dwarf_Addr /*base*/, const char* /*file*/, const char* /*link*/,
                    GElf_Word /*checksum*/, char** /*found*/) {
  return -1;
}

StackReader::StackReader(pid_t process, std::vector<Frame>& frames)
    : process_(process), frames_(&frames), session_(dwfl_begin(&kOfProcess), dwfl_end) {
  FindModules();
  dwfl_linux_proc_attach(session_.get(), process, /*assume_ptrace_stopped=*/true);
}

void StackReader::FindModules() {
  dwfl_report_begin(session_.get());
  dwfl_linux_proc_report(session_.get(), process_);
  dwfl_report_end(session_.get(), nullptr, nullptr);
}

std::vector<Dwarf_Addr> StackReader::Addresses(pid_t thread) {
  std::vector<Dwarf_Addr> addresses;
  dwfl_getthread_frames(session_.get(), thread, AddAddress, &addresses);
  return addresses;
}

Frame StackReader::FrameAt(Dwarf_Addr address) {
  Dwfl_Module* module = dwfl_addrmodule(session_.get(), address);
  if (module == nullptr) return {};
  Frame frame{
      dwfl_module_info(module, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr)};
  GElf_Sym symbol{};
  GElf_Off offset = 0;
  const char* name =
      dwfl_module_addrinfo(module, address, &offset, &symbol, nullptr, nullptr, nullptr);
  if (name != nullptr && offset < symbol.st_size)
    return {frame.module, name, symbol.st_size, offset};
  Dwarf_Addr bias = 0;
  GElf_Shdr section{};
  gelf_getshdr(dwfl_module_address_section(module, &address, &bias), &section);
  frame.offset = section.sh_offset + address;  // It now counts from that section.
  return frame;
}

std::vector<size_t> StackReader::Read(pid_t thread) {
  std::vector<Dwarf_Addr> addresses = Addresses(thread);
  const auto is_in_new_library = [&](Dwarf_Addr address) {
    return !known_.contains(address) && dwfl_addrmodule(session_.get(), address) == nullptr;
  };
  if (std::ranges::any_of(addresses, is_in_new_library)) {
    FindModules();
    addresses = Addresses(thread);
  }
  std::vector<size_t> stack;
  for (const Dwarf_Addr address : addresses) {
    const auto [entry, is_new] = known_.try_emplace(address, frames_->size());
    if (is_new) frames_->push_back(FrameAt(address));
    stack.push_back(entry->second);
  }
  return stack;
}

}  // namespace simdgym::profile
