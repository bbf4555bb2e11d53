#include "probe/efi.hpp"

namespace cudamedic::probe {
namespace {

constexpr std::string_view kFirmwareVendor = "8be4df61-93ca-11d2-aa0d-00e098032b8c";
constexpr std::string_view kShimVendor = "605dab50-e046-4300-abb6-3dd810dd8b23";

// Without the four bytes of attributes that precede every value.
std::string efi_value(os::Reader& reader, const std::string& name, std::string_view vendor) {
  const auto bytes =
      reader.try_text("/sys/firmware/efi/efivars/" + name + "-" + std::string(vendor));
  return bytes && bytes->size() > 4 ? bytes->substr(4) : "";
}

}  // namespace

std::optional<bool> secure_boot_state(os::Reader& reader) {
  const auto state = efi_value(reader, "SecureBoot", kFirmwareVendor);
  if (state.empty()) return std::nullopt;
  return state[0] == 1 && !efi_value(reader, "SetupMode", kFirmwareVendor).starts_with('\1') &&
         !efi_value(reader, "MokSBStateRT", kShimVendor).starts_with('\1');
}

std::optional<bool> is_key_enrolled(os::Reader& reader, const std::string& path) {
  const auto key = reader.try_text(path).value_or("");
  const auto enrolled = efi_value(reader, "MokListRT", kShimVendor) +
                        reader.try_text("/sys/firmware/efi/mok-variables/MokListRT").value_or("");
  if (key.empty() || enrolled.empty()) return std::nullopt;
  return contains(enrolled, key);
}

}  // namespace cudamedic::probe
