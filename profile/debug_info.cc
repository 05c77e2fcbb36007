#include "profile/debug_info.h"

#include <dwarf.h>

#include <ranges>

namespace simdgym::profile {
namespace {

namespace fs = std::filesystem;

constexpr Dwfl_Callbacks kOfFile = {nullptr, FindNoDebugFile, dwfl_offline_section_address,
                                    nullptr};

std::string TextIn(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  const char* text = dwarf_formstring(dwarf_attr_integrate(&entry, name, &attribute));
  return text == nullptr ? "" : text;
}

Dwarf_Word NumberIn(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr(&entry, name, &attribute), &number);
  return number;
}

// The name may be null.
fs::path PathIn(Dwarf_Die& unit, const char* name) {
  return name == nullptr ? "" : (fs::path(TextIn(unit, DW_AT_comp_dir)) / name).lexically_normal();
}

// Adds the functions around the address, inlined or not, from the outside in.
bool FindFunctions(Dwarf_Die& parent, Dwarf_Addr address, std::vector<Dwarf_Die>& functions) {
  Dwarf_Die child;
  for (int end = dwarf_child(&parent, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
    const int tag = dwarf_tag(&child);
    const bool holds_it = dwarf_haspc(&child, address) > 0;
    if (holds_it && (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine))
      functions.push_back(child);
    // A namespace has no addresses of its own, nor does a function hold those of its lambdas.
    if (FindFunctions(child, address, functions) || holds_it) return true;
  }
  return false;
}

}  // namespace

DebugInfo::DebugInfo(const fs::path& file)
    : session_(dwfl_begin(&kOfFile), dwfl_end),
      module_(dwfl_report_offline(session_.get(), "", file.c_str(), -1)) {
  dwfl_report_end(session_.get(), nullptr, nullptr);
  const int count = dwfl_module_getsymtab(module_);
  for (int index = 1; index < count; ++index) {
    GElf_Sym symbol{};
    GElf_Addr address = 0;
    const char* name =
        dwfl_module_getsym_info(module_, index, &symbol, &address, nullptr, nullptr, nullptr);
    if (name != nullptr && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size > 0)
      functions_[{name, symbol.st_size}] = address;
  }
}

std::vector<std::pair<std::string, std::string_view>> DebugInfo::Code() const {
  std::vector<std::pair<std::string, std::string_view>> code;
  for (const auto& [function, address] : functions_) {
    const auto& [name, size] = function;
    Dwarf_Addr offset = address;
    Dwarf_Addr bias = 0;
    const Elf_Data* section =
        elf_getdata(dwfl_module_address_section(module_, &offset, &bias), nullptr);
    if (section != nullptr && section->d_buf != nullptr && offset + size <= section->d_size)
      code.emplace_back(name, std::string_view(static_cast<char*>(section->d_buf) + offset, size));
  }
  return code;
}

Dwarf_Die* DebugInfo::UnitOf(const Frame& frame, Dwarf_Addr& address) const {
  if (!Defines(frame)) return nullptr;
  // Clang writes no index of addresses, on which libdw's own search relies.
  Dwarf_Addr bias = 0;
  for (Dwarf_Die* unit = nullptr; (unit = dwfl_module_nextcu(module_, unit, &bias)) != nullptr;) {
    address = functions_.at({frame.symbol, frame.size}) + frame.offset - bias;
    if (dwarf_haspc(unit, address) > 0) return unit;
  }
  return nullptr;
}

std::vector<SourceLine> DebugInfo::LinesOf(const Frame& frame) const {
  Dwarf_Addr address = 0;
  Dwarf_Die* unit = UnitOf(frame, address);
  if (unit == nullptr) return {};
  // Code that the optimizer has merged has the line 0, and counts for the code before it.
  const Dwarf_Addr start = address - frame.offset;
  Dwarf_Line* row = nullptr;
  int line = 0;
  for (; dwarf_lineno(row = dwarf_getsrc_die(unit, address), &line) == 0 && line == 0; --address) {
    if (address == start) return {};
  }
  Dwarf_Files* files = nullptr;
  if (row == nullptr || dwarf_getsrcfiles(unit, &files, nullptr) != 0) return {};

  std::vector<SourceLine> lines = {
      {PathIn(*unit, dwarf_linesrc(row, nullptr, nullptr)), static_cast<uint32_t>(line), ""}};
  std::vector<Dwarf_Die> functions;
  FindFunctions(*unit, address, functions);
  for (Dwarf_Die& function : std::views::reverse(functions)) {
    lines.back().symbol = TextIn(function, DW_AT_linkage_name);
    if (dwarf_tag(&function) == DW_TAG_subprogram) break;
    const char* file = dwarf_filesrc(files, NumberIn(function, DW_AT_call_file), nullptr, nullptr);
    lines.push_back(
        {PathIn(*unit, file), static_cast<uint32_t>(NumberIn(function, DW_AT_call_line)), ""});
  }
  return lines;
}

}  // namespace simdgym::profile
