#include "formats/constant_function.hpp"

#include <elf.h>

#include "formats/bytes.hpp"
#include "util/text.hpp"

namespace cudamedic::formats {
namespace {

std::optional<std::uint32_t> x86_constant(std::string_view code) {
  const auto skip = [&](std::string_view instruction) { return take_prefix(code, instruction); };
  skip("\xF3\x0F\x1E\xFA");              // endbr64
  skip("\x55");                          // push rbp
  skip("\x48\x89\xE5");                  // mov rbp, rsp
  if (skip("\x48\x85\xFF\x74")) {        // test rdi, rdi; je
    code = slice(code, 1, code.size());  // its distance
    if (!skip("\xC7\x07")) return {};    // mov dword [rdi]
    return read_at<std::uint32_t>(code, 0);
  }
  if (!skip("\xB8")) return {};  // mov eax
  const auto value = read_at<std::uint32_t>(code, 0);
  code = slice(code, 4, code.size());
  skip("\x48\x89\xE5");
  if (!skip("\x5D")) skip("\xC9");             // pop rbp, or leave
  return skip("\xC3") ? value : std::nullopt;  // ret
}

std::optional<std::uint32_t> arm_constant(std::string_view code) {
  std::optional<std::uint32_t> value;
  for (std::uint64_t at = 0; at < 16; at += 4) {
    const auto instruction = read_at<std::uint32_t>(code, at).value_or(0);
    const auto immediate = (instruction >> 5U) & 0xFFFFU;
    const auto operation = instruction & 0x7FE0001FU;
    if (instruction == 0xD65F03C0) return value;  // ret
    if (operation == 0x52800000) {                // movz w0
      value = immediate;
    } else if (operation == 0x72A00000 && value) {  // movk w0, lsl 16
      value = *value | (immediate << 16U);
    } else if (instruction != 0xD503245F) {  // bti c
      break;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::uint32_t> constant_of_function(std::string_view code, std::uint16_t machine) {
  if (machine == EM_X86_64) return x86_constant(code);
  if (machine == EM_AARCH64) return arm_constant(code);
  return std::nullopt;
}

}  // namespace cudamedic::formats
