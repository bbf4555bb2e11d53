#include "records/codec.hpp"

#include "formats/json_depth.hpp"

namespace cudamedic::records {

std::string FieldError::message() const {
  return fmt::format("it is damaged: {} should be {}", trim(place, "."), expected);
}

void expect_json(bool holds, const char* expected) {
  if (!holds) throw FieldError{"", expected};
}

void Record::add(const char* name, void* value, const Codec& codec, bool is_required) {
  fields.push_back({name, value, &codec, is_required});
}

Json Record::write(const Record& defaults) const {
  auto json = Json::object();
  for (std::size_t at = 0; at < fields.size(); ++at) {
    const auto& [name, value, codec, is_required] = fields[at];
    auto written = codec->write(value);
    if (is_required || written != codec->write(defaults.fields[at].value))
      json[name] = std::move(written);
  }
  return json;
}

void Record::read(const Json& json) const {
  expect_json(json.is_object(), "an object");
  for (const auto& [name, value, codec, is_required] : fields) {
    try {
      const auto found = json.find(name);
      expect_json(found != json.end() || !is_required, "present");
      if (found != json.end()) codec->read(*found, value);
    } catch (FieldError& error) {
      error.place = fmt::format(".{}{}", name, error.place);
      throw;
    }
  }
}

Json Record::schema(Json& definitions) const {
  auto properties = Json::object();
  for (const auto& field : fields) {
    auto property = field.codec->schema(definitions);
    if (const auto usual = field.codec->write(field.value);
        !usual.empty() && usual.dump() != "\"\"" && usual != 0 && usual != false)
      property["default"] = usual;
    properties[field.name] = std::move(property);
  }
  definitions[std::string(title)] = type_schema("object", "properties", properties);
  return {{"$ref", fmt::format("#/$defs/{}", title)}};
}

Json type_schema(const char* type, const char* key, Json inner) {
  Json schema = {{"type", type}};
  if (key != nullptr) schema[key] = std::move(inner);
  return schema;
}

void TextForm::read(const Json& json, std::string& value) {
  expect_json(json.is_string(), "text");
  value = json.get_ref<const std::string&>();
}

void TextForm::read(const Json& json, Version& value) {
  expect_json(json.is_string(), "a version");
  value = Version(json.get_ref<const std::string&>());
}

std::string write_document(int version, int indent, const Json& fields) {
  Json whole = {{"format", version}};
  whole.update(fields);
  return whole.dump(indent, ' ', false, Json::error_handler_t::replace) + "\n";
}

Result<void> read_document(std::string_view text, int version, const Codec& codec, void* value) {
  if (formats::nests_too_deeply(text)) return fail("it is damaged: it is nested too deeply");
  try {
    const auto whole = Json::parse(text);
    if (whole.at("format") != version) return fail("a newer cudamedic wrote it");
    codec.read(whole, value);
    return {};
  } catch (const FieldError& error) {
    return fail(error.message());
  } catch (const Json::exception& error) {
    return fail("it is damaged: {}", after(error.what(), "] "));
  }
}

}  // namespace cudamedic::records
