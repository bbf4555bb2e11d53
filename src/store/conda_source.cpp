// conda-forge. The user's own tool solves and downloads, so its mirrors and proxies apply. We
// unpack the packages like any other archive, so none of their scripts runs.

#include <fmt/format.h>

#include "catalog/compatibility.hpp"
#include "formats/package_records.hpp"
#include "os/command.hpp"
#include "os/files.hpp"
#include "os/standard_streams.hpp"
#include "store/download.hpp"
#include "store/supplier.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic {
namespace {

std::string conda_platform(const Supplier& supplier) {
  return supplier.architecture() == "x86_64" ? "linux-64" : "linux-aarch64";
}

std::string conda_work(const Supplier& supplier) { return supplier.cache + "/conda"; }

Result<ProcessResult> call_conda(const Supplier& supplier, const std::string& verb,
                                 const Strings& arguments, const Version& cuda,
                                 bool shows_progress = false) {
  Strings command = {conda_program(supplier.environment), verb, "--override-channels", "--channel",
                     "conda-forge"};
  if (command[0].empty())
    return fail(Error::Kind::unavailable,
                "conda-forge needs micromamba, mamba or conda on PATH; see "
                "https://conda-forge.org/download/");
  if (verb == "create") append(command, {"--yes", "--prefix", conda_work(supplier) + "/unused"});
  append(command, arguments);
  auto environment = supplier.environment;
  // The driver need not be on this machine.
  environment.assign("CONDA_OVERRIDE_CUDA", cuda.or_else(Version("99")).text());
  environment.assign("CONDA_SUBDIR", conda_platform(supplier));
  if (supplier.may_write) environment.assign("CONDA_PKGS_DIRS", conda_work(supplier) + "/packages");
  return shows_progress ? run_shown(command, environment).map([] { return ProcessResult(); })
                        : run_captured(command, environment);
}

tl::unexpected<Error> conda_failure(const ProcessResult& end) {
  return tool_failure("conda", end.errors + end.output);
}

const Result<std::vector<Offer>>& conda_offers(const std::string& name, Supplier& supplier) {
  const auto key = "conda " + name;
  if (!supplier.listings.contains(key)) {
    const auto read = [](const ProcessResult& end) -> Result<std::vector<Offer>> {
      auto offers = read_conda_records(end.output);
      const bool is_answer = offers &&
                             (end.status == 0 || contains(end.output, "PackagesNotFound")) &&
                             (!offers->empty() || !contains(end.errors, "Download error"));
      return is_answer ? offers : conda_failure(end);
    };
    supplier.listings.emplace(key,
                              call_conda(supplier, "search", {"--json", name}, {}).and_then(read));
  }
  return supplier.listings.at(key);
}

std::string conda_lead(const Want& want, const Supplier& supplier) {
  const auto& runtime = supplier.catalog->sources().toolkit.conda_runtime;
  // Before 12 there is only the runtime, in one package.
  if (want.component->name == "cuda" && want.selection.is_runtime_only && !runtime.empty())
    return want.cuda[0] >= 12 ? runtime.front() : runtime.back();
  return replace_all(want.component->conda, "{platform}", conda_platform(supplier));
}

Strings conda_specs(const Want& want, const Supplier& supplier, const std::string& lead) {
  Strings specs = {lead};
  if (want.component->name == "gcc") {
    // Old enough for every toolkit's headers, and new enough to link with NVIDIA's libraries.
    const auto glibc =
        supplier.platform.glibc < Version("2.28") ? supplier.platform.glibc : Version("2.28");
    specs.push_back(fmt::format("sysroot_{}<={}", conda_platform(supplier), glibc));
    return specs;
  }
  const bool is_toolkit = want.component->name == "cuda";
  // A library serves the whole major version, and its builds do not follow every toolkit.
  const auto cuda = is_toolkit ? want.cuda.first(2) : cuda_series(want.cuda);
  specs.push_back(fmt::format("{}={}", cuda[0] >= 12 ? "cuda-version" : "cudatoolkit", cuda));
  if (is_toolkit && !want.selection.is_runtime_only)
    append(specs, supplier.catalog->sources().toolkit.conda);
  return specs;
}

}  // namespace

std::string conda_program(const Environment& environment) {
  for (const auto& name :
       {environment.get("MAMBA_EXE"), std::string("micromamba"), std::string("mamba"),
        environment.get("CONDA_EXE"), std::string("conda")}) {
    if (auto path = name.empty() ? "" : find_program(name, environment); !path.empty()) return path;
  }
  return "";
}

Result<Part> find_at_conda_forge(const Want& want, Supplier& supplier) {
  const auto lead = conda_lead(want, supplier);
  if (lead.empty() || (supplier.platform.jetson && want.component->name != "gcc"))
    return not_offered();
  const auto& offers = conda_offers(lead, supplier);
  if (!offers) return fail(offers.error());
  const auto newest = supplier.newest_accepted(want, *offers);
  if (!newest.known()) return not_offered();

  auto arguments = conda_specs(want, supplier, fmt::format("{}={}", lead, newest));
  append(arguments, {"--dry-run", "--json"});
  const auto solved = call_conda(supplier, "create", arguments, want.cuda);
  if (!solved) return fail(solved.error());
  auto part = supplier.new_part(want, part_source::kCondaForge, newest);
  if (want.component->name != "cuda" && want.component->name != "gcc")
    part.cuda = cuda_series(want.cuda);
  // conda describes in full only what it has yet to fetch, and mamba does so twice.
  for (const auto& record : read_conda_records(solved->output).value_or(std::vector<Offer>())) {
    const bool is_listed =
        any(part.archives, [&](const Archive& other) { return other.path == record.path; });
    if (!is_listed && matches_any(record.name, want.component->conda_packages) &&
        is_plain_relative_path(record.path))
      part.archives.push_back(
          {record.path, is_sha256(record.sha256) ? record.sha256 : "", record.size});
  }
  // The resolver goes on to other versions, and shows this if none of those does better.
  if (solved->status != 0 && supplier.refusal.empty())
    supplier.refusal = trim(solved->errors + solved->output);
  if (solved->status != 0 || part.archives.empty()) return not_offered();
  std::ranges::sort(part.archives, {}, &Archive::path);
  part.id = part_id(part);
  return part;
}

Result<void> fetch_from_conda_forge(Part& part, Supplier& supplier) {
  const bool is_watched = errors_go_to_terminal();
  Strings arguments = {"--download-only", "--no-deps"};
  if (!is_watched) arguments.emplace_back("--quiet");
  std::vector<Archive*> missing;
  for (auto& archive : part.archives) {
    if (!archive.sha256.empty() && is_cached_whole(supplier.cached_path(archive), archive))
      continue;
    const auto record = read_conda_file_name(
        std::string(before(before(archive.path, ".tar.bz2"), ".conda")) + ".json");
    arguments.push_back(fmt::format("{}=={}={}", record.name, record.version, record.build));
    missing.push_back(&archive);
  }
  if (missing.empty()) return {};
  const auto work = conda_work(supplier);
  auto result = call_conda(supplier, "create", arguments, {}, is_watched)
                    .and_then([](const ProcessResult& end) {
                      return end.status == 0 ? Result<void>() : conda_failure(end);
                    });
  const auto fetched = files_below(work);
  for (auto* archive : missing) {
    const auto* path = first_where(
        fetched, [&](const std::string& file) { return file_name(file) == archive->path; });
    result = result.and_then([&] {
      return path == nullptr
                 ? fail(Error::Kind::unavailable, "conda did not fetch " + archive->path)
                 : adopt_download(*path, *archive, supplier.cache);
    });
  }
  // What it has unpacked would make it skip these next time. Its copy of the index may stay.
  for (const auto& name : names_in(work + "/packages")) {
    if (name != "cache") std::ignore = remove_tree(join_path(work + "/packages", name));
  }
  std::ignore = remove_tree(work + "/unused");
  return result;
}

}  // namespace cudamedic
