#include "records/codec.hpp"
#include "records/stored_files.hpp"

namespace cudamedic::records {
namespace {

struct ExtensionFormat {
  static constexpr int kVersion = 1;
  static constexpr int kIndent = 2;
  static constexpr bool kIsBounded = true;
};

void describe(Fields<ExtensionFormat>& fields, ExtensionRecord& whole) {
  REQUIRED_FIELDS(modules, files);
  fields.required("gpu_code", whole.has_gpu_code);
}

}  // namespace

std::string write_extension_record(const ExtensionRecord& record) {
  return write_document<ExtensionFormat>(record);
}

Result<ExtensionRecord> read_extension_record(std::string_view text) {
  return read_document<ExtensionFormat, ExtensionRecord>(text);
}

}  // namespace cudamedic::records
