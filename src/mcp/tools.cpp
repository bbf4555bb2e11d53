#include "mcp/tools.hpp"

#include "util/escape.hpp"

namespace cudamedic::mcp {
namespace {

constexpr std::size_t kMostItems = 60;

const Json& tool_table() {
  static const auto table = Json::parse(embedded_tools().at("tools.json"));
  return table;
}

Strings names_at(const Json& tool, const char* key) { return tool.value(key, Strings()); }

const Json& expanded(const Json& shape) {
  const auto& shapes = tool_table().at("shapes");
  const auto named = shape.is_string() ? shapes.find(shape.get<std::string>()) : shapes.end();
  return named == shapes.end() ? shape : *named;
}

// NOLINTBEGIN(misc-no-recursion): as deep as the shapes.
Json schema_of(const Json& written) {
  const auto& shape = expanded(written);
  if (shape.is_string()) return {{"type", shape}};
  if (shape.is_array()) return {{"type", "array"}, {"items", schema_of(shape[0])}};
  auto properties = Json::object();
  for (const auto& [key, inner] : shape.items()) properties[key] = schema_of(inner);
  return {{"type", "object"}, {"properties", properties}};
}

// The shape's fields of `value`, less those that are null. Long lists are cut, as `omitted` says.
Json in_shape(const Json& value, const Json& written, const std::string& key, Strings& omitted) {
  const auto& shape = expanded(written);
  if (shape.is_string()) return value;
  auto kept = shape.is_array() ? Json::array() : Json::object();
  if (shape.is_array()) {
    for (std::size_t at = 0; at < std::min(value.size(), kMostItems); ++at)
      kept.push_back(in_shape(value[at], shape[0], key, omitted));
    if (value.size() > kMostItems)
      omitted.push_back(fmt::format("{} more of {}", value.size() - kMostItems, key));
    return kept;
  }
  for (const auto& [name, inner] : shape.items()) {
    if (value.contains(name) && !value[name].is_null())
      kept[name] = in_shape(value[name], inner, name, omitted);
  }
  return kept;
}
// NOLINTEND(misc-no-recursion)

Json input_schema(const Json& tool) {
  auto properties = Json::object();
  for (const auto& name : names_at(tool, "parameters")) {
    auto& property = properties[name] = tool_table().at("parameters").at(name);
    property.erase("option");
    if (property["type"] == "array") property["items"] = {{"type", "string"}};
  }
  Json schema = {{"type", "object"}, {"properties", properties}, {"additionalProperties", false}};
  if (names_at(tool, "one_of").size() == 1) schema["required"] = tool["one_of"];
  return schema;
}

Result<Strings> texts_of_argument(const std::string& name, const Json& value,
                                  const std::string& type) {
  if (type == "array" && value.is_array() && std::ranges::all_of(value, &Json::is_string))
    return value.get<Strings>();
  if (type == "string" && value.is_string()) return Strings{value.get<std::string>()};
  if ((type == "integer" && value.is_number_integer()) || (type == "boolean" && value.is_boolean()))
    return Strings{value.dump()};
  return fail("{} must be of the type {}", name, type == "array" ? "array of strings" : type);
}

struct CommandLine {
  Strings options, positionals;
  std::string input;
};

// No value can become an option, so none can turn a dry run into a change.
Result<CommandLine> command_line_of(const Json& tool, const Json& arguments) {
  if (!arguments.is_object()) return fail("the arguments must be an object");
  const auto known = names_at(tool, "parameters");
  const auto one_of = names_at(tool, "one_of");
  CommandLine line;
  std::size_t given = 0;
  for (const auto& [name, value] : arguments.items()) {
    if (!has(known, name))
      return fail("there is no parameter {}; there are {}", name, join_as_prose(known));
    if (value.is_null()) continue;
    given += has(one_of, name) ? 1U : 0U;
    const auto& parameter = tool_table().at("parameters").at(name);
    const auto option = parameter.value("option", "");
    for (auto& text : TRY(texts_of_argument(name, value, parameter.value("type", "")))) {
      if (option == "-") {
        line.input = std::move(text);
      } else if (text.empty() || has(text, '\0')) {
        return fail("{} is empty, or holds a NUL", name);
      } else if (!option.empty()) {
        line.options.push_back(fmt::format("{}={}", option, text));
      } else if (text.starts_with('-') || text == "++") {
        return fail("{} looks like an option; for a file, write ./{}", text, text);
      } else {
        line.positionals.push_back(std::move(text));
      }
    }
  }
  if (!one_of.empty() && given != 1)
    return fail("give {}{}", one_of.size() > 1 ? "exactly one of " : "", join_as_prose(one_of));
  return line;
}

Result<Json> run_for_json(Strings words, const CommandLine& line, const RunCommand& run) {
  words.emplace_back("--json");
  append(words, line.options);
  append(words, line.positionals);
  auto printed = Json::parse(TRY(run(words, line.input)), nullptr, false);
  if (!printed.is_object()) return fail("`cudamedic {}` ended without an answer", words[0]);
  return printed;
}

// An agent that gets no sure cause has to reason from the facts itself.
void add_machine_facts(Json& explanation, CommandLine line, const RunCommand& run) {
  const auto is_sure = [](const Json& finding) {
    return finding.value("confidence", "") != "possible" && finding.value("severity", "") != "note";
  };
  if (!explanation.contains("findings") || has(line.options, "--no-host=true") ||
      any(explanation["findings"], is_sure))
    return;
  std::erase(line.options, "--no-host=false");
  if (const auto listed = run_for_json({"list"}, {.options = line.options}, run))
    explanation["machine"] = listed->value("machine", Json());
}

Result<Json> tool_answer(const Json& tool, const Json& arguments, const RunCommand& run) {
  const auto line = TRY(command_line_of(tool, arguments));
  const auto command = names_at(tool, "command");
  auto printed = TRY(run_for_json(command, line, run));
  if (tool["name"] == "explain") add_machine_facts(printed, line, run);
  if (has(command, "--dry-run") && !printed.contains("error")) {
    Strings words = {"cudamedic", command[0], "--yes"};
    append(words, line.options);
    append(words, line.positionals);
    printed["apply"] = shell_words(words);
  }
  Strings omitted;
  auto answer = in_shape(printed, tool["result"], "", omitted);
  if (!omitted.empty()) answer["omitted"] = omitted;
  if (printed.contains("error")) answer["error"] = printed["error"].value("message", "");
  return answer;
}

}  // namespace

std::string instructions() { return tool_table().value("instructions", ""); }

Json tool_list() {
  return records::array_of(tool_table().at("tools"), [](const Json& tool) {
    auto result = tool["result"];
    result.update({{"omitted", Json::array({"string"})}, {"error", "string"}});
    return Json{{"name", tool["name"]},
                {"description", tool["description"]},
                {"inputSchema", input_schema(tool)},
                {"outputSchema", schema_of(result)},
                {"annotations",
                 {{"readOnlyHint", true}, {"openWorldHint", tool.value("uses_network", false)}}}};
  });
}

Result<Json> call_tool(const std::string& name, const Json& arguments, const RunCommand& run) {
  const auto* tool =
      first_where(tool_table().at("tools"), [&](const Json& item) { return item["name"] == name; });
  if (tool == nullptr) return fail("there is no tool called " + name);
  const auto answered = tool_answer(*tool, arguments, run);
  const auto answer = answered ? *answered : Json{{"error", answered.error().message}};
  const Json text = {{"type", "text"}, {"text", compact_text(answer)}};
  return Json{{"content", Json::array({text})},
              {"structuredContent", answer},
              {"isError", answer.contains("error")}};
}

}  // namespace cudamedic::mcp
