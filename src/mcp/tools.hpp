#pragma once

// The tools that tools/tools.json describes. Each runs one command with --json.
//
// A parameter becomes its `option`, or else a positional argument; the option "-" is standard
// input. A tool's `result` is a shape: a JSON type's name, the name of another shape, [shape] or
// {key: shape}. It gives both the output schema and the fields of the command's JSON that are kept.

#include "mcp/server.hpp"
#include "records/json_values.hpp"

namespace cudamedic::mcp {

using records::Json;

std::string instructions();
// The `tools` of tools/list.
Json tool_list();
// The result of tools/call. Fails only when there is no such tool.
Result<Json> call_tool(const std::string& name, const Json& arguments, const RunCommand& run);

// On one line. Bytes that are not UTF-8 become U+FFFD.
inline std::string compact_text(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace cudamedic::mcp
