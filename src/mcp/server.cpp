#include "mcp/tools.hpp"

namespace cudamedic::mcp {
namespace {

constexpr const char* kStatelessRevision = "2026-07-28";
constexpr std::array<std::string_view, 4> kHandshakeRevisions = {"2025-11-25", "2025-06-18",
                                                                 "2025-03-26", "2024-11-05"};
// Copying a value takes stack for each level.
constexpr int kDeepestMessage = 32;

constexpr int kParseError = -32700;
constexpr int kInvalidRequest = -32600;
constexpr int kUnknownMethod = -32601;
constexpr int kInvalidParameters = -32602;
constexpr int kUnsupportedRevision = -32022;

Json rpc_error(int code, const std::string& message) {
  return {{"error", {{"code", code}, {"message", message}}}};
}

// Null when `object` is none, or lacks the key.
Json member_of(const Json& object, const char* key) {
  return object.contains(key) ? object[key] : Json();
}

std::string text_member(const Json& object, const char* key) {
  const auto value = member_of(object, key);
  return value.is_string() ? value.get<std::string>() : "";
}

// An object with either `result` or `error`.
Json outcome_of(const Server& server, const std::string& method, const Json& parameters) {
  const auto revision =
      text_member(member_of(parameters, "_meta"), "io.modelcontextprotocol/protocolVersion");
  const auto supported = Json::array({kStatelessRevision});
  if (!revision.empty() && revision != kStatelessRevision) {
    auto refusal = rpc_error(kUnsupportedRevision, "unsupported protocol version");
    refusal["error"]["data"] = {{"supported", supported}, {"requested", revision}};
    return refusal;
  }
  const Json identity = {{"name", "cudamedic"}, {"version", server.version}};
  const Json offer = {{"capabilities", {{"tools", Json::object()}}},
                      {"instructions", instructions()}};
  auto result = Json::object();
  if (method == "initialize") {
    const auto asked = text_member(parameters, "protocolVersion");
    result = offer;
    result["protocolVersion"] = has(kHandshakeRevisions, asked) ? asked : kHandshakeRevisions[0];
    result["serverInfo"] = identity;
  } else if (method == "server/discover") {
    result = offer;
    result["supportedVersions"] = supported;
  } else if (method == "tools/list") {
    result["tools"] = tool_list();
  } else if (method == "tools/call") {
    const auto arguments = member_of(parameters, "arguments");
    auto called = call_tool(text_member(parameters, "name"),
                            arguments.is_null() ? Json::object() : arguments, server.run);
    if (!called) return rpc_error(kInvalidParameters, called.error().message);
    result = std::move(*called);
  } else if (method != "ping") {
    return rpc_error(kUnknownMethod, "there is no method " + method);
  }
  if (!revision.empty()) {
    result["resultType"] = "complete";
    result["_meta"] = {{"io.modelcontextprotocol/serverInfo", identity}};
    if (method != "tools/call") result.update({{"ttlMs", 0}, {"cacheScope", "private"}});
  }
  return {{"result", result}};
}

Json response_with(const Json& id, const Json& outcome) {
  Json response = {{"jsonrpc", "2.0"}, {"id", id}};
  response.update(outcome);
  return response;
}

// Null for a notification or a response, which get none.
Json response_to(const Server& server, const Json& message) {
  const auto method = text_member(message, "method");
  const auto id = member_of(message, "id");
  if (method.empty() ? message.contains("result") || message.contains("error")
                     : !message.contains("id"))
    return {};
  const bool has_id = id.is_string() || id.is_number();
  if (method.empty() || !has_id)
    return response_with(has_id ? id : Json(),
                         rpc_error(kInvalidRequest, "a request needs a method and an id"));
  return response_with(id, outcome_of(server, method, member_of(message, "params")));
}

}  // namespace

std::string Server::answer(std::string_view line) const {
  if (trim(line).empty()) return "";
  bool is_too_deep = false;
  const auto keeps = [&](int depth, Json::parse_event_t /*event*/, const Json& /*value*/) {
    is_too_deep = is_too_deep || depth > kDeepestMessage;
    return !is_too_deep;
  };
  const auto message = Json::parse(line, keeps, false);
  Json response;
  if (message.is_discarded() || is_too_deep) {
    response = response_with({}, rpc_error(kParseError, "the line is not JSON, or is too deep"));
  } else if (message.is_array() && !message.empty()) {
    // The revision of 2025-03-26 has batches.
    for (const auto& item : message) {
      if (auto one = response_to(*this, item); !one.is_null()) response.push_back(std::move(one));
    }
  } else {
    response = response_to(*this, message);
  }
  return response.is_null() ? "" : compact_text(response) + "\n";
}

}  // namespace cudamedic::mcp
