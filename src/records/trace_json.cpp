#include "records/json_values.hpp"
#include "util/escape.hpp"

namespace cudamedic::records {
namespace {

Json loaded_library_json(const LoadedLibrary& library) {
  const auto copy_json = [](const OtherCopy& copy) {
    return Json{{"path", copy.path},
                {"via", or_null(copy.via)},
                {"version", or_null(copy.version)},
                {"defect", or_null(copy.defect)}};
  };
  const auto place_json = [](const SearchPlace& place) {
    return Json{{"path", place.path}, {"via", place.via}};
  };
  return {{"name", library.name},
          {"path", or_null(library.path)},
          {"via", or_null(library.via)},
          {"real_path", or_null(library.real_path)},
          {"version", or_null(library.version)},
          {"needed_by", or_null(library.needed_by)},
          {"optional", library.is_optional},
          {"defect", or_null(library.defect)},
          {"other_copies", array_of(library.others, copy_json)},
          {"searched", array_of(library.searched, place_json)}};
}

}  // namespace

Json gpu_code_json(const GpuCode& code) {
  return {{"cubin", code.cubin_names()}, {"ptx", code.ptx_names()}};
}

void add_trace_json(Json& object, const LoadTrace& trace) {
  object["libraries"] = Json::array();
  object["opened"] = Json::array();
  for (const auto& library : trace.libraries) {
    object[library.is_opened || library.is_deferred ? "opened" : "libraries"].push_back(
        loaded_library_json(library));
  }
  object["undefined"] = array_of(trace.undefined, [](const UndefinedSymbol& item) {
    return Json{{"symbol", item.symbol},
                {"needed_by", item.needed_by},
                {"version", or_null(item.version)},
                {"demangled", demangle(item.symbol)}};
  });
  object["missing_versions"] = array_of(trace.missing_versions, [](const MissingVersion& item) {
    return Json{
        {"version", item.version}, {"library", item.library}, {"needed_by", item.needed_by}};
  });
}

}  // namespace cudamedic::records
