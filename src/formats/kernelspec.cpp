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

std::string expand_template(std::string_view value,
                            const std::map<std::string, std::string>& variables) {
  std::string result;
  for (auto at = value.find('$'); at != std::string_view::npos; at = value.find('$')) {
    result += value.substr(0, at);
    value.remove_prefix(at + 1);
    const std::size_t braces = value.starts_with('{') ? 1 : 0;
    auto end = braces;
    while (end < value.size() && is_word_character(value[end])) ++end;
    const auto found = variables.find(std::string(value.substr(braces, end - braces)));
    if (found != variables.end() && (braces == 0 || value.substr(end).starts_with('}'))) {
      result += found->second;
      value.remove_prefix(end + braces);
    } else {
      result += '$';
      if (value.starts_with('$')) value.remove_prefix(1);
    }
  }
  return result.append(value);
}

}  // namespace cudamedic::formats
