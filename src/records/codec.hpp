#pragma once

// Structs to JSON and back, by field name, and their JSON Schema. Every stored file goes through
// this. A format is a tag type, with one function for each struct that it stores:
//
//   void describe(Fields<StoreFormat>& fields, Artifact& whole) {
//     REQUIRED_FIELDS(path, sha256, size);
//     OPTIONAL_FIELDS(members, given_at);
//   }
//
// A required field is always written, and a file without it is damaged. An optional one is left out
// while it has its default. So a new field must be optional: then older files still open. Unknown
// names are ignored, since later releases may add some.
//
// Fields are type-erased, so that the slow JSON templates are compiled once, not for each struct.

#include "records/json_values.hpp"
#include "util/result.hpp"

namespace cudamedic::records {

// A value of the wrong type, or a missing one. Each enclosing struct adds its name to `place`.
struct FieldError {
  std::string place, expected;

  [[nodiscard]] std::string message() const;
};

// Throws FieldError unless `holds`.
void expect_json(bool holds, const char* expected);

// How one type is written, read and described.
struct Codec {
  Json (*write)(const void* value);
  void (*read)(const Json& json, void* value);  // Throws FieldError.
  Json (*schema)(Json& definitions);
};

// The fields of one value of a struct.
struct Record {
  struct Field {
    const char* name;
    void* value;
    const Codec* codec;
    bool is_required;
  };

  std::string_view title;  // Its name in the schema.
  std::vector<Field> fields;

  // Never inlined: hundreds of calls would each get a copy of the vector's growth.
  [[gnu::noinline]] void add(const char* name, void* value, const Codec& codec, bool is_required);
  [[nodiscard]] Json write(const Record& defaults) const;
  void read(const Json& json) const;
  Json schema(Json& definitions) const;
};

// How `Format` stores a T. The primary template, further down, is for structs.
template <typename T, typename Format>
struct Form;

template <typename T, typename Format>
inline constexpr Codec kCodec = {
    [](const void* value) { return Form<T, Format>::write(*static_cast<const T*>(value)); },
    [](const Json& json, void* value) { Form<T, Format>::read(json, *static_cast<T*>(value)); },
    Form<T, Format>::schema};

template <typename Format>
struct Fields : Record {
  // For a stored name that is not the member's own.
  template <typename T>
  void required(const char* name, T& value) {
    add(name, &value, kCodec<T, Format>, true);
  }
  template <typename T>
  void optional(const char* name, T& value) {
    add(name, &value, kCodec<T, Format>, false);
  }
};

#define REQUIRED_FIELD(name) fields.required(#name, whole.name);
#define OPTIONAL_FIELD(name) fields.optional(#name, whole.name);
#define REQUIRED_FIELDS(...) NLOHMANN_JSON_PASTE(REQUIRED_FIELD, __VA_ARGS__) static_assert(true)
#define OPTIONAL_FIELDS(...) NLOHMANN_JSON_PASTE(OPTIONAL_FIELD, __VA_ARGS__) static_assert(true)

template <typename T, typename Format>
struct Form {
  static Record record_of(T& value) {
    Fields<Format> fields;
    describe(fields, value);
    return fields;
  }
  static const Record& defaults() {
    static T value;
    static const Record record = record_of(value);
    return record;
  }
  static Json write(const T& value) { return record_of(const_cast<T&>(value)).write(defaults()); }
  static void read(const Json& json, T& value) { record_of(value).read(json); }
  static Json schema(Json& definitions) { return defaults().schema(definitions); }
};

// {"type": type}, with `inner` under `key` if that is given.
Json type_schema(const char* type, const char* key = nullptr, Json inner = {});

struct TextForm {
  static Json write(const std::string& value) { return value; }
  static Json write(const Version& value) { return value.text(); }
  static void read(const Json& json, std::string& value);
  static void read(const Json& json, Version& value);
  static Json schema(Json& /*definitions*/) { return type_schema("string"); }
};

template <typename Format>
struct Form<std::string, Format> : TextForm {};

template <typename Format>
struct Form<Version, Format> : TextForm {};

template <typename Format>
struct Form<bool, Format> {
  static Json write(bool value) { return value; }
  static void read(const Json& json, bool& value) {
    expect_json(json.is_boolean(), "true or false");
    value = json.get<bool>();
  }
  static Json schema(Json& /*definitions*/) { return type_schema("boolean"); }
};

// A bounded format keeps numbers well within their type, so that arithmetic cannot overflow.
template <std::integral T, typename Format>
  requires(!std::same_as<T, bool>)
struct Form<T, Format> {
  static constexpr std::int64_t kBound =
      sizeof(T) == 1 ? 127 : std::int64_t{1} << (sizeof(T) == 8 ? 60 : 24);
  static Json write(T value) { return static_cast<std::int64_t>(value); }
  static void read(const Json& json, T& value) {
    expect_json(json.is_number_integer(), "a number in range");
    const auto number = json.get<std::int64_t>();
    expect_json(!Format::kIsBounded || (number >= -1 && number <= kBound), "a number in range");
    value = static_cast<T>(number);
  }
  static Json schema(Json& /*definitions*/) { return type_schema("integer"); }
};

// An enumeration. Its format has a `value_names` function, which names the values in order.
template <typename T, typename Format>
  requires std::is_enum_v<T>
struct Form<T, Format> {
  static Strings names() { return value_names(Format(), T()); }
  static Json write(T value) { return names().at(static_cast<std::size_t>(value)); }
  static void read(const Json& json, T& value) {
    const auto all = names();
    const auto found = std::ranges::find(all, json.is_string() ? json.get<std::string>() : "");
    expect_json(found != all.end(), "a known name");
    value = static_cast<T>(found - all.begin());
  }
  static Json schema(Json& /*definitions*/) { return {{"enum", names()}}; }
};

template <typename T, typename Format>
struct Form<std::optional<T>, Format> {
  static Json write(const std::optional<T>& value) {
    return value ? kCodec<T, Format>.write(&*value) : Json();
  }
  static void read(const Json& json, std::optional<T>& value) {
    if (!json.is_null()) kCodec<T, Format>.read(json, &value.emplace());
  }
  static Json schema(Json& definitions) { return Form<T, Format>::schema(definitions); }
};

inline constexpr std::size_t kLongestList = 20000;

template <typename T, typename Format>
struct Form<std::vector<T>, Format> {
  static Json write(const std::vector<T>& values) {
    auto json = Json::array();
    for (const auto& value : values) json.push_back(kCodec<T, Format>.write(&value));
    return json;
  }
  static void read(const Json& json, std::vector<T>& values) {
    expect_json(json.is_array(), "a list");
    expect_json(!Format::kIsBounded || json.size() <= kLongestList, "a list of at most 20,000");
    values.clear();
    for (const auto& item : json) kCodec<T, Format>.read(item, &values.emplace_back());
  }
  static Json schema(Json& definitions) {
    return type_schema("array", "items", Form<T, Format>::schema(definitions));
  }
};

template <typename T, typename Format>
struct Form<std::map<std::string, T>, Format> {
  static Json write(const std::map<std::string, T>& values) {
    auto json = Json::object();
    for (const auto& [name, value] : values) json[name] = kCodec<T, Format>.write(&value);
    return json;
  }
  static void read(const Json& json, std::map<std::string, T>& values) {
    expect_json(json.is_object(), "an object");
    values.clear();
    for (auto item = json.begin(); item != json.end(); ++item)
      kCodec<T, Format>.read(*item, &values[item.key()]);
  }
  static Json schema(Json& definitions) {
    return type_schema("object", "additionalProperties", Form<T, Format>::schema(definitions));
  }
};

// A stored file: one object, which has the version of its format under "format".
std::string write_document(int version, int indent, const Json& fields);
Result<void> read_document(std::string_view text, int version, const Codec& codec, void* value);

template <typename Format, typename T>
std::string write_document(const T& value) {
  return write_document(Format::kVersion, Format::kIndent, Form<T, Format>::write(value));
}

template <typename Format, typename T>
Result<T> read_document(std::string_view text) {
  T value;
  TRY(read_document(text, Format::kVersion, kCodec<T, Format>, &value));
  return value;
}

}  // namespace cudamedic::records
