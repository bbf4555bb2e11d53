// The files of CUDA packages that differ from their wheels' records.

#include "os/sha256.hpp"
#include "probe/probes.hpp"
#include "util/path.hpp"

namespace cudamedic::probe {
namespace {

constexpr std::size_t kMostEditsKept = 8;
// Installers write the record last, to within this many seconds.
constexpr std::int64_t kInstallSeconds = 2;

// Advice that is copied widely changes ninja's -v, for verbose, to --version.
std::string broken_ninja_command(std::string_view source) {
  for (const auto line : lines(source)) {
    if (matches(trim(line), "command = [[]?ninja?,*-[-V]*") && !contains(line, "--verbose"))
      return std::string(trim(line));
  }
  return "";
}

// A file that is gone is left to the rules that need it, since images are slimmed on purpose.
std::vector<EditedFile> compare_with_record(os::Reader& reader, const Distribution& distribution,
                                            int deepest) {
  std::vector<EditedFile> edited;
  const auto record_path = distribution.metadata_folder + "/RECORD";
  const auto record = reader.find(record_path);
  if (!record) return edited;
  const auto text = reader.text(record_path);
  for (const auto line : split(text, "\n")) {
    const auto name = formats::record_path(line);
    const bool is_source = name.ends_with(".py") && std::ranges::count(name, '/') <= deepest;
    if (!is_source && !name.ends_with(".so")) continue;
    const auto listed = after(line, ",sha256=");
    const auto size = to_integer(after(listed, ","));
    const auto path = join_path(distribution.site, name);
    const auto found = reader.status(path);
    if (!size || !found) continue;
    const bool has_same_size = std::cmp_equal(found->size, *size);
    const bool is_newer = found->written > record->status.written + kInstallSeconds;
    if (has_same_size && !(is_source && is_newer)) continue;
    const auto bytes = is_source ? reader.bytes(path) : "";
    if (!bytes || (has_same_size && os::sha256_for_record(*bytes) == before(listed, ","))) continue;
    const auto command = name == "torch/utils/cpp_extension.py" ? broken_ninja_command(*bytes) : "";
    edited.insert(command.empty() ? edited.end() : edited.begin(), {path, command});
  }
  return edited;
}

// When two wheels hold the same file, the one installed last wins, and nobody has edited it.
void drop_shared_files(SurveyState& survey, Package& package) {
  for (const auto& other : survey.distributions) {
    const auto may_hold = [&](const EditedFile& file) {
      return is_within(file.path, other.site) &&
             any(other.folders, [&](const auto& folder) { return is_within(file.path, folder); });
    };
    if (other.name == package.name || !any(package.edited, may_hold)) continue;
    const auto record = "\n" + survey.reader.text(other.metadata_folder + "/RECORD");
    std::erase_if(package.edited, [&](const EditedFile& file) {
      return may_hold(file) &&
             contains(record, "\n" + file.path.substr(other.site.size() + 1) + ",");
    });
  }
}

bool has_reliable_record(const Package& package) {
  // conda changes files as it installs them, and keeps the wheel's record.
  return package.installer == "pip" || package.installer == "uv";
}

bool is_checked_for_edits(const Package& package) {
  return !package.is_hidden && !package.is_dependency && has_reliable_record(package) &&
         (!package.framework.empty() || !package.binaries.empty());
}

}  // namespace

bool start_finding_edits(SurveyState& survey, const Package& package) {
  const auto* distribution = find_named(survey.distributions, package.name);
  if (distribution == nullptr || !is_checked_for_edits(package)) return false;
  // Looking at every file of torch would double the time of a survey.
  const auto deepest = survey.machine.has_named_program() ? 99 : 2;
  survey.edits.try_emplace(package.name, survey.reader,
                           [wheel = *distribution, deepest](os::Reader& reader) {
                             return compare_with_record(reader, wheel, deepest);
                           });
  return true;
}

void probe_edits(SurveyState& survey) {
  for (auto& package : survey.machine.packages) {
    if (!start_finding_edits(survey, package)) continue;
    package.edited = survey.edits.extract(package.name).mapped().finish();
    drop_shared_files(survey, package);
    if (package.edited.size() > kMostEditsKept) package.edited.resize(kMostEditsKept);
  }
}

}  // namespace cudamedic::probe
