#pragma once

// Plain structs to JSON and back, without loss, and their JSON Schema.

#include <limits>
#include <type_traits>

#include "records/json_values.hpp"
#include "util/ranges.hpp"

namespace cudamedic {

// What is wrong with a value. Each level above adds its own name to `place`.
struct Misfit {
  std::string place, expected;
};

// How one type is written, read and described.
struct Codec {
  Json (*write)(const void* value);
  void (*read)(const Json& json, void* value);  // Throws Misfit.
  Json (*schema)(Json& definitions);
};

struct Member {
  void* value;
  const Codec* codec;
};

// A struct: its name, its members' names with commas between, and the members of one value.
struct Record {
  std::string_view title, names;
  std::vector<Member> members;
};

// Leaves out the members that are as in `blank`.
Json write_record(const Record& record, const Record& blank);
void read_record(const Json& json, const Record& record);
Json record_schema(const Record& record, Json& definitions);
void expect_json(bool holds, const char* expected);

template <typename T>
struct Form;

template <typename T>
inline constexpr Codec kCodec = {
    [](const void* value) { return Form<T>::write(*static_cast<const T*>(value)); },
    [](const Json& json, void* value) { Form<T>::read(json, *static_cast<T*>(value)); },
    Form<T>::schema};

template <typename... T>
std::vector<Member> members_of(T&... values) {
  return {{&values, &kCodec<T>}...};
}

template <typename T, Record (*Describe)(T&)>
struct RecordForm {
  static Json write(const T& value) {
    static T blank;
    return write_record(Describe(const_cast<T&>(value)), Describe(blank));
  }
  static void read(const Json& json, T& value) { read_record(json, Describe(value)); }
  static Json schema(Json& definitions) {
    T blank;
    return record_schema(Describe(blank), definitions);
  }
};

// Names a struct's members, in order. It does not compile once the struct has gained another.
#define RECORD(Type, ...)                                  \
  inline Record describe_record(Type& whole) {             \
    auto& [__VA_ARGS__] = whole;                           \
    return {#Type, #__VA_ARGS__, members_of(__VA_ARGS__)}; \
  }                                                        \
  template <>                                              \
  struct Form<Type> : RecordForm<Type, describe_record> {}

template <>
struct Form<std::string> {
  static Json write(const std::string& value) { return value; }
  static void read(const Json& json, std::string& value) {
    expect_json(json.is_string(), "text");
    value = json.get_ref<const std::string&>();
  }
  static Json schema(Json& /*definitions*/) { return {{"type", "string"}}; }
};

template <>
struct Form<Version> : Form<std::string> {
  static Json write(const Version& value) { return value.text(); }
  static void read(const Json& json, Version& value) {
    expect_json(json.is_string(), "a version");
    value = Version(json.get_ref<const std::string&>());
  }
};

template <>
struct Form<bool> {
  static Json write(bool value) { return value; }
  static void read(const Json& json, bool& value) {
    expect_json(json.is_boolean(), "true or false");
    value = json.get<bool>();
  }
  static Json schema(Json& /*definitions*/) { return {{"type", "boolean"}}; }
};

// Bounded well below the type's range, so that no rule's arithmetic overflows.
template <std::integral T>
struct Form<T> {
  static constexpr std::int64_t kLargest =
      sizeof(T) == 1 ? 127 : std::int64_t{1} << (sizeof(T) == 8 ? 60 : 24);
  static Json write(T value) { return static_cast<std::int64_t>(value); }
  static void read(const Json& json, T& value) {
    expect_json(json.is_number_integer() && json.get<std::int64_t>() >= -1 &&
                    json.get<std::int64_t>() <= kLargest,
                "a number in range");
    value = static_cast<T>(json.get<std::int64_t>());
  }
  static Json schema(Json& /*definitions*/) { return {{"type", "integer"}}; }
};

// An enumeration, by the names that its Form gives its values in order.
template <typename T>
struct NamedForm {
  static Json write(T value) { return Form<T>::names().at(static_cast<std::size_t>(value)); }
  static void read(const Json& json, T& value) {
    const auto names = Form<T>::names();
    const auto found = std::ranges::find(names, json.is_string() ? json.get<std::string>() : "");
    expect_json(found != names.end(), "a known name");
    value = static_cast<T>(found - names.begin());
  }
  static Json schema(Json& /*definitions*/) { return {{"enum", Form<T>::names()}}; }
};

template <typename T>
struct Form<std::optional<T>> {
  static Json write(const std::optional<T>& value) {
    return value ? kCodec<T>.write(&*value) : Json();
  }
  static void read(const Json& json, std::optional<T>& value) {
    kCodec<T>.read(json, &value.emplace());
  }
  static Json schema(Json& definitions) { return Form<T>::schema(definitions); }
};

inline constexpr std::size_t kLongestList = 20000;

template <typename T>
struct Form<std::vector<T>> {
  static Json write(const std::vector<T>& values) {
    auto json = Json::array();
    for (const auto& value : values) json.push_back(kCodec<T>.write(&value));
    return json;
  }
  static void read(const Json& json, std::vector<T>& values) {
    expect_json(json.is_array() && json.size() <= kLongestList, "a list of at most 20,000");
    values.resize(json.size());
    for (std::size_t at = 0; at < values.size(); ++at) kCodec<T>.read(json[at], &values[at]);
  }
  static Json schema(Json& definitions) {
    return {{"type", "array"}, {"items", Form<T>::schema(definitions)}};
  }
};

template <typename T>
struct Form<std::map<std::string, T>> {
  static Json write(const std::map<std::string, T>& values) {
    auto json = Json::object();
    for (const auto& [name, value] : values) json[name] = kCodec<T>.write(&value);
    return json;
  }
  static void read(const Json& json, std::map<std::string, T>& values) {
    expect_json(json.is_object(), "an object");
    values.clear();
    for (auto item = json.begin(); item != json.end(); ++item)
      kCodec<T>.read(*item, &values[item.key()]);
  }
  static Json schema(Json& definitions) {
    return {{"type", "object"}, {"additionalProperties", Form<T>::schema(definitions)}};
  }
};

}  // namespace cudamedic
