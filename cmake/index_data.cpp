// Runs during the build, and splits data/ into TOML documents small enough that a command parses
// only what it needs: each signature, with its keys beside it, and each component, apart from its
// releases. Usage: index_data OUTPUT DATA_FOLDER/ FILE...

#include <toml++/toml.h>

#include <fstream>
#include <iostream>
#include <sstream>
#include <stdexcept>
#include <vector>

namespace {

std::string literal(std::string_view text) {
  return std::string("R\"embedded(").append(text).append(")embedded\"sv");
}

std::string toml_text(const toml::table& table) {
  std::ostringstream text;
  text << toml::toml_formatter(table, toml::format_flags::allow_unicode_strings);
  return text.str();
}

void write_component(std::ostream& out, const std::string& path, std::string_view name) {
  auto file = toml::parse_file(path);
  toml::table releases;
  if (const auto* table = file["releases"].as_table()) releases.insert("releases", *table);
  file.erase("releases");
  file.erase("source");
  out << "      {" << literal(name) << ", " << literal(toml_text(file)) << ", "
      << literal(toml_text(releases)) << "},\n";
}

void write_signatures(std::ostream& out, const std::string& path, std::string_view name) {
  auto file = toml::parse_file(path);
  auto* signatures = file["signature"].as_array();
  if (signatures == nullptr || !signatures->is_array_of_tables())
    throw std::runtime_error("it has no [[signature]]");
  for (auto& node : *signatures) {
    auto& signature = *node.as_table();
    const auto* keys = signature["keys"].as_array();
    if (keys == nullptr || !keys->is_homogeneous(toml::node_type::string))
      throw std::runtime_error("a signature's keys are not a list of strings");
    std::string key_list;
    for (const auto& key : *keys) key_list += literal(key.as_string()->get()) + R"( "\0"sv )";
    signature.erase("keys");
    signature.erase("samples");
    const toml::table document{{"unless", file["unless"].value_or("")}, {"signature", signature}};
    out << "      {" << literal(name) << ", " << key_list << ", " << literal(toml_text(document))
        << "},\n";
  }
}

void write_table(std::ostream& out, const char* type, const char* function,
                 const std::string& rows) {
  out << "\nstd::span<const cudamedic::" << type << "> cudamedic::" << function << "() {\n"
      << "  static constexpr " << type << " kRows[] = {  // NOLINT(*-avoid-c-arrays)\n"
      << rows << "  };\n  return kRows;\n}\n";
}

}  // namespace

int main(int count, char** given) {
  const std::vector<std::string> arguments(given, given + count);
  std::ostringstream signatures;
  std::ostringstream components;
  for (std::size_t at = 3; at < arguments.size(); ++at) {
    const auto& path = arguments[at];
    try {
      const auto name = std::string_view(path).substr(arguments[2].size());
      if (name.starts_with("components/")) write_component(components, path, name);
      if (name.starts_with("signatures/")) write_signatures(signatures, path, name);
    } catch (const toml::parse_error& error) {
      std::cerr << error << '\n';
      return 1;
    } catch (const std::exception& error) {
      std::cerr << path << ": " << error.what() << '\n';
      return 1;
    }
  }
  std::ofstream out(arguments.at(1));
  out << "#include \"catalog/built_in_data.hpp\"\n\nusing namespace std::string_view_literals;\n";
  write_table(out, "BuiltInSignature", "built_in_signatures", signatures.str());
  write_table(out, "BuiltInComponent", "built_in_components", components.str());
  return out.flush() ? 0 : 1;
}
