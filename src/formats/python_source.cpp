#include "formats/python_source.hpp"

#include <span>

#include "formats/python_tokens.hpp"
#include "util/ranges.hpp"

namespace cudamedic::formats {
namespace {

using PythonTokens = std::span<const PythonToken>;

bool is_literal(const PythonToken& token) { return token.kind == PythonToken::Kind::string; }

std::vector<PythonImport> imports_of(PythonTokens tokens) {
  std::vector<PythonImport> imports;
  const bool is_from = tokens[0].is("from");
  if (is_from) imports.emplace_back();
  bool has_module = false;
  for (std::size_t at = 1; at < tokens.size(); ++at) {
    const auto& token = tokens[at];
    if (token.kind != PythonToken::Kind::word || token.is("as") || tokens[at - 1].is("as"))
      continue;
    if (!is_from) {
      imports.push_back({std::string(token.text)});
    } else if (has_module) {
      imports[0].names.emplace_back(token.text);
    } else if (token.is("import")) {
      has_module = true;
    } else {
      imports[0].module += token.text;
    }
  }
  std::erase_if(imports, [](const PythonImport& item) { return item.module.empty(); });
  return imports;
}

bool does_work(PythonTokens tokens) {
  const auto& first = tokens[0];
  return first.is("for") || first.is("with") || first.is("while") ||
         (tokens.size() > 1 && first.kind == PythonToken::Kind::word && tokens[1].is("("));
}

// Works out the strings that an expression stands for, as far as it is made of literals, sums and
// names that the script assigns.
class LiteralReader {
 public:
  explicit LiteralReader(const std::vector<PythonStatement>& statements) : statements_(statements) {
    for (const auto& statement : statements) {
      const PythonTokens tokens = statement.tokens;
      const auto equals = std::ranges::find_if(
          tokens, [](const PythonToken& token) { return token.depth == 0 && token.is("="); });
      // The first assignment counts, since later ones are usually under a condition.
      if (equals != tokens.end() && tokens.size() > 2 && (tokens[1].is("=") || tokens[1].is(":")))
        assigned_.emplace(tokens[0].text, PythonTokens(equals + 1, tokens.end()));
    }
  }

  // The value of a keyword argument of setup(), or of that key or variable.
  [[nodiscard]] PythonTokens argument(std::string_view name) const {
    PythonTokens found;
    for (const auto& statement : statements_) {
      const PythonTokens tokens = statement.tokens;
      const bool is_call = calls_setup(tokens);
      if (!is_call && (name == "name" || name == "version")) continue;
      for (std::size_t at = 0; at + 2 < tokens.size(); ++at) {
        if (tokens[at].text != name || tokens[at].depth != 1 ||
            !tokens[at + 1].is(is_literal(tokens[at]) ? ":" : "="))
          continue;
        found = item_at(tokens, at + 2);
        if (is_call) return resolved(found);
      }
    }
    return resolved(found);
  }

  // `is_whole` is cleared when a part is not literal.
  Strings strings(PythonTokens expression, bool& is_whole) const {
    constexpr int kMostNames = 64;
    Strings found;
    std::vector<PythonTokens> open = {expression};
    for (std::size_t next = 0; next < open.size() && next < kMostNames; ++next) {
      const auto tokens = open[next];
      for (std::size_t at = 0; at < tokens.size(); ++at) {
        const auto& token = tokens[at];
        const bool is_alone = at + 1 == tokens.size() || matches(tokens[at + 1].text, "[],)+]");
        if (is_literal(token) && is_alone) {
          found.emplace_back(token.text);
        } else if (is_alone && token.kind == PythonToken::Kind::word &&
                   assigned_.contains(token.text)) {
          open.push_back(assigned_.at(token.text));
        } else if (token.kind != PythonToken::Kind::symbol) {
          is_whole = false;
          at += item_at(tokens, at).size() - 1;
        }
      }
    }
    return found;
  }

  [[nodiscard]] Strings strings(PythonTokens expression) const {
    bool is_whole = true;
    return strings(expression, is_whole);
  }

  [[nodiscard]] std::string text(std::string_view name) const {
    const auto value = argument(name);
    return value.size() == 1 && is_literal(value[0]) ? std::string(value[0].text) : "";
  }

  [[nodiscard]] std::map<std::string, Strings> table(std::string_view name) const {
    std::map<std::string, Strings> found;
    const auto tokens = argument(name);
    for (std::size_t at = 1; at + 2 < tokens.size(); ++at) {
      if (tokens[at].depth == tokens[0].depth + 1 &&
          tokens[at + 1].is(is_literal(tokens[at]) ? ":" : "="))
        found[std::string(tokens[at].text)] = strings(item_at(tokens, at + 2));
    }
    return found;
  }

  static bool calls_setup(PythonTokens tokens) {
    return tokens.size() > 1 && tokens[1].is("(") &&
           (tokens[0].is("setup") || tokens[0].text.ends_with(".setup"));
  }

 private:
  // Up to the next comma or closing bracket at its own depth.
  static PythonTokens item_at(PythonTokens tokens, std::size_t start) {
    const auto depth = tokens[start].depth;
    auto end = start + 1;
    while (end < tokens.size() && tokens[end].depth >= depth &&
           !(tokens[end].depth == depth && tokens[end].is(",")))
      ++end;
    return tokens.subspan(start, end - start);
  }

  [[nodiscard]] PythonTokens resolved(PythonTokens value) const {
    const bool is_name = value.size() == 1 && !is_literal(value[0]);
    return is_name && assigned_.contains(value[0].text) ? assigned_.at(value[0].text) : value;
  }

  const std::vector<PythonStatement>& statements_;
  std::map<std::string_view, PythonTokens> assigned_;
};

void note_token(SetupScript& script, PythonTokens tokens, std::size_t at) {
  const auto text = tokens[at].text;
  const auto literal_at = [&](std::size_t offset) {
    return at + offset < tokens.size() && is_literal(tokens[at + offset])
               ? std::string(tokens[at + offset].text)
               : "";
  };
  const bool is_word = tokens[at].kind == PythonToken::Kind::word;
  if (is_word && text.ends_with("Extension") && !text.ends_with("BuildExtension") &&
      at + 4 < tokens.size() && tokens[at + 1].is("(")) {
    script.has_extensions = true;
    const auto name = literal_at(tokens[at + 2].is("name") ? 4 : 2);
    if (!name.empty() && is_plain_text(name, ".")) add_once(script.extension_modules, name);
  }
  if (is_word && (text.ends_with("getenv") || contains(text, "environ")) && !literal_at(2).empty())
    add_once(script.variables, literal_at(2));
  script.has_extensions |= text == "ext_modules";
  script.mentions_cuda |= text.ends_with("CUDAExtension") || text.ends_with(".cu") ||
                          (text.size() < 40 && contains(text, "nvcc"));
  if (!is_word && matches(text, "*req*.txt") && is_plain_text(text, "./-"))
    add_once(script.requirement_files, std::string(text));
}

}  // namespace

PythonFile read_python_file(std::string_view source) {
  PythonFile file;
  bool defines = false;
  bool works = false;
  bool is_in_main = false;
  std::size_t main_indent = 0;
  for (const auto& [indent, tokens] : python_statements(source)) {
    if (indent == 0) {
      is_in_main = tokens.size() > 3 && tokens[0].is("if") &&
                   any(tokens, [](const PythonToken& token) { return token.text == "__main__"; });
      main_indent = 0;
      file.has_main |= is_in_main;
      defines |= tokens[0].is("def") || tokens[0].is("class");
      works |= does_work(tokens);
    } else if (main_indent == 0) {
      main_indent = indent;
    }
    if (!tokens[0].is("import") && !tokens[0].is("from")) continue;
    for (auto& item : imports_of(tokens)) {
      item.is_for_main = is_in_main;
      item.is_certain = indent == 0 || (is_in_main && indent == main_indent);
      file.imports.push_back(std::move(item));
    }
  }
  file.does_work = works;
  file.only_defines = defines && !works && !file.has_main;
  return file;
}

SetupScript read_setup_script(std::string_view source) {
  const auto statements = python_statements(source);
  const LiteralReader literals(statements);
  SetupScript script{.name = literals.text("name"),
                     .version = literals.text("version"),
                     .python = literals.text("python_requires"),
                     .build_requirements = literals.strings(literals.argument("setup_requires")),
                     .extras = literals.table("extras_require"),
                     .entry_points = literals.table("entry_points")["console_scripts"]};
  for (const auto& statement : statements) {
    for (std::size_t at = 0; at < statement.tokens.size(); ++at) {
      note_token(script, statement.tokens, at);
      script.calls_setup |=
          LiteralReader::calls_setup(PythonTokens(statement.tokens).subspan(at)) &&
          (at == 0 || !statement.tokens[at - 1].is("def"));
    }
  }
  bool is_whole = true;
  const auto asked = literals.argument("install_requires");
  script.requirements = literals.strings(asked, is_whole);
  // A list that starts empty is filled by code.
  if (asked.empty() || (is_whole && !script.requirements.empty())) script.requirement_files.clear();
  for (const auto& item : read_python_file(source).imports)
    add_once(script.imported, std::string(before(item.module, ".")));
  return script;
}

}  // namespace cudamedic::formats
