// Runs during the build. It splits data/signatures/ into one small TOML document for each
// signature, and lists its keys beside it, so that `explain` parses only the few that a log
// touches. Usage: index_signatures OUTPUT DATA_FOLDER/ FILE...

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

void write_rows(std::ostream& out, const std::string& path, std::string_view name) {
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
    toml::table document{{"unless", file["unless"].value_or("")}, {"signature", signature}};
    out << "      {" << literal(name) << ", " << key_list << ", " << literal(toml_text(document))
        << "},\n";
  }
}

}  // namespace

int main(int count, char** given) {
  const std::vector<std::string> arguments(given, given + count);
  std::ostringstream rows;
  for (std::size_t at = 3; at < arguments.size(); ++at) {
    const auto& path = arguments[at];
    try {
      write_rows(rows, path, std::string_view(path).substr(arguments[2].size()));
    } catch (const toml::parse_error& error) {
      std::cerr << error << '\n';
      return 1;
    } catch (const std::exception& error) {
      std::cerr << path << ": " << error.what() << '\n';
      return 1;
    }
  }
  std::ofstream out(arguments.at(1));
  out << "#include \"catalog/built_in_signatures.hpp\"\n\n"
         "std::span<const cudamedic::BuiltInSignature> cudamedic::built_in_signatures() {\n"
         "  using namespace std::string_view_literals;\n"
         "  static constexpr BuiltInSignature kRows[] = {\n"
      << rows.str() << "  };\n  return kRows;\n}\n";
  return out.flush() ? 0 : 1;
}
