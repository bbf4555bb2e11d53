#include "catalog/library_names.hpp"
#include "formats/bytes.hpp"
#include "formats/constant_function.hpp"
#include "formats/fields.hpp"
#include "probe/describe.hpp"
#include "util/path.hpp"

namespace cudamedic::probe {
namespace {

// 7605 is 7.6.5, and 91002 is 9.10.2; TensorRT's 100300 is 10.3.0.
Version version_of_number(std::uint32_t number) {
  const auto value = static_cast<int>(number);
  const int scale = value >= 10000 ? 10000 : 1000;
  return value < 1000 ? Version() : Version::of({value / scale, value % scale / 100, value % 100});
}

// cuDNN's parts export their version as a variable, with one byte for each number.
Version cudnn_part_version(const loader::ObjectFile& object, const std::string& name) {
  const auto part = std::string(before(after(name, "lib"), ".so"));
  for (const auto& symbol : {part + "_version", part + "_infer_version"}) {
    const auto address = object.symbols.find(formats::SymbolReference(symbol));
    const auto number =
        address ? formats::read_at<std::int32_t>(object.elf.at_address(*address), 0) : std::nullopt;
    if (number > 0xFFFF)
      return Version::of({*number / 0x10000, *number / 0x100 % 0x100, *number % 0x100});
  }
  return {};
}

Version version_in_code(SurveyState& survey, const Component& component, const std::string& path) {
  const auto* object = survey.files.probe(path).object;
  if (object == nullptr || !component.stands_alone()) return {};
  if (const auto number = function_constant(survey, path, component.version_function))
    return version_of_number(*number);
  if (component.name == "cudnn") return cudnn_part_version(*object, file_name(path));
  // TensorRT exports an empty symbol such as tensorrt_version_8_6_1_6.
  const auto marker =
      component.name == "tensorrt" ? object->symbols.first_export("tensorrt_version_") : "";
  return Version(replace_all(after(marker, "version_"), "_", ".")).first(3);
}

// `cp` leaves the fully named file beside its copies.
Version version_of_original(os::Reader& reader, const os::Reader::Found& copy) {
  for (const auto& path : reader.glob(parent_path(copy.path), file_name(copy.path) + ".*")) {
    const auto other = reader.find(path);
    if (other && other->status.size == copy.status.size) return version_in_name(path);
  }
  return {};
}

// From cuDNN 8 on, most files only pass calls to a part that was installed with them.
Version version_of_cudnn_sibling(SurveyState& survey, const Component& component,
                                 const std::string& path) {
  const auto major_part = version_in_name(path).first(1).text();
  for (const std::string part : {"libcudnn_graph.so.", "libcudnn_ops_infer.so."}) {
    const auto sibling = join_path(parent_path(path), part + major_part);
    if (auto version = version_in_code(survey, component, sibling); version.known()) return version;
  }
  return {};
}

}  // namespace

std::optional<std::uint32_t> function_constant(SurveyState& survey, const std::string& path,
                                               std::string_view name) {
  const auto* object = survey.files.probe(path).object;
  const auto address =
      object == nullptr ? std::nullopt : object->symbols.find(formats::SymbolReference(name));
  if (!address) return std::nullopt;
  return formats::constant_of_function(object->elf.at_address(*address), object->elf.machine);
}

Version library_version(SurveyState& survey, const std::string& path) {
  const auto file = survey.reader.resolve(path);
  if (!file) return {};
  auto named = version_in_name(file->path);
  const auto* component = library_of_file(survey.catalog, file_name(file->path));
  if (named.size() >= 3 || component == nullptr) return named;
  auto found = version_in_code(survey, *component, file->path);
  // Ignore a constant that disagrees with the major version in the file's name.
  if (found.differs(named, 1)) found = {};
  if (!found.known()) found = version_of_original(survey.reader, *file);
  if (!found.known() && component->name == "cudnn")
    found = version_of_cudnn_sibling(survey, *component, file->path);
  if (const auto* wheel = found.known() ? nullptr : distribution_of(survey, file->path)) {
    const bool is_its_own = !component->wheel.empty() && contains(wheel->name, component->wheel);
    if (is_its_own) found = Version(wheel->version).first(3);
  }
  return found.or_else(named);
}

Choice find_library_header(SurveyState& survey, const Component& component,
                           const std::string& folder, const Version& preferred) {
  Choice best;
  for (const auto& path : survey.reader.glob_all({folder}, component.headers)) {
    if (!survey.reader.exists(path)) continue;
    const auto version =
        formats::macro_version(survey.reader.text(path, 1U << 16U), component.version_macros);
    if (version.known() && !version.differs(preferred, 1))
      return {.path = path, .version = version};
    if (best.path.empty() || (version.known() && !best.version.known()))
      best = {.path = path, .version = version};
  }
  return best;
}

}  // namespace cudamedic::probe
