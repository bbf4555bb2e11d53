#include "formats/kernelspec.hpp"

#include <nlohmann/json.hpp>

#include "formats/json_depth.hpp"
#include "util/decoding.hpp"

namespace cudamedic::formats {

Result<Kernelspec> read_kernelspec(std::string_view bytes) {
  const auto text = decode_text(std::string(bytes));
  if (nests_too_deeply(text)) return fail("it nests too deeply");
  try {
    const auto json = nlohmann::ordered_json::parse(text);
    Kernelspec spec{json.at("argv").get<Strings>()};
    if (json.contains("env") && !json["env"].is_null()) json["env"].get_to(spec.variables);
    if (spec.arguments.empty()) return fail("its argv is empty");
    return spec;
  } catch (const nlohmann::json::exception& error) {
    return fail("it is not a kernelspec: " + std::string(after(error.what(), "] ")));
  }
}

std::string edited_kernelspec(std::string_view bytes, const Kernelspec& spec) {
  auto json = nlohmann::ordered_json::parse(decode_text(std::string(bytes)));
  json["argv"] = spec.arguments;
  json["env"] = spec.variables;
  return json.dump(1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

}  // namespace cudamedic::formats
