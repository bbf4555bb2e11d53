// NVIDIA's wheels. pip finds and downloads them, so its index and proxies apply.

#include <fmt/format.h>

#include "os/command.hpp"
#include "os/files.hpp"
#include "store/download.hpp"
#include "store/supplier.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"

namespace cudamedic {
namespace {

// uv cannot download without installing, but it can run a pip of its own.
Result<Strings> pip_command(Environment& environment) {
  for (const auto* python : {"python3", "python"}) {
    const auto answer = run_captured({python, "-I", "-m", "pip", "--version"}, environment);
    if (answer && answer->status == 0) return Strings{python, "-I", "-m", "pip"};
  }
  if (!find_program("pip3", environment).empty()) return Strings{"pip3"};
  if (find_program("uv", environment).empty())
    return fail(Error::Kind::unavailable, "NVIDIA's wheels need pip or uv on PATH");
  for (const auto* name : {"UV_DEFAULT_INDEX", "UV_INDEX_URL"}) {
    if (environment.has(name) && !environment.has("PIP_INDEX_URL"))
      environment.assign("PIP_INDEX_URL", environment.get(name));
  }
  return Strings{"uv", "tool", "run", "pip"};
}

// Only wheels, since anything else would have its setup.py run.
Result<Strings> pip_call(Supplier& supplier, const SourceTable::Component& component,
                         const Strings& arguments) {
  return pip_command(supplier.environment).map([&](Strings command) {
    append(command, arguments);
    append(command, {"--only-binary", ":all:", "--disable-pip-version-check", "--no-cache-dir"});
    if (!component.wheel_index.empty())
      append(command, {"--extra-index-url", component.wheel_index});
    return command;
  });
}

std::string wheel_name(const SourceTable::Component& component, const Version& cuda) {
  return replace_all(component.wheel, "{major}", std::to_string(cuda[0]));
}

const Result<std::vector<Offer>>& wheel_offers(const Want& want, Supplier& supplier) {
  const auto name = wheel_name(*want.component, want.cuda);
  const auto key = "pypi " + name;
  if (supplier.listings.contains(key)) return supplier.listings.at(key);
  const auto read = [&](const ProcessResult& end) -> Result<std::vector<Offer>> {
    std::vector<Offer> offers;
    for (const auto version : words(before(after(end.errors, "(from versions:"), ")"), ", "))
      offers.push_back({name, std::string(version)});
    const bool is_answer =
        contains(end.errors, "No matching distribution") && !contains(end.errors, "Retrying");
    if (is_answer || any(offers, [](const Offer& offer) { return Version(offer.version).known(); }))
      return offers;
    return tool_failure("pip's listing of " + name, end.errors);
  };
  // Asked for a version that does not exist, pip lists the wheels that do. `pip index` would list
  // source archives and other platforms too.
  auto offers = pip_call(supplier, *want.component, {"download", "--no-deps", name + "==9999"})
                    .and_then([&](const Strings& command) {
                      return run_captured(command, supplier.environment);
                    })
                    .and_then(read);
  return supplier.listings.emplace(key, std::move(offers)).first->second;
}

Strings wheel_requests(const Part& part, const Supplier& supplier) {
  const auto& sources = supplier.catalog->sources();
  Strings requests = {"--no-deps"};
  for (const auto& archive : part.archives) {
    const auto fields = split(archive.path, "-");
    if (fields.size() > 1 && !is_cached_whole(supplier.cached_path(archive), archive))
      requests.push_back(fmt::format("{}=={}", fields[0], fields[1]));
  }
  if (!part.archives.empty()) return requests.size() > 1 ? requests : Strings();
  const auto name = wheel_name(*sources.component(part.name), part.cuda);
  if (part.name != "cuda") return {"--no-deps", fmt::format("{}=={}", name, part.version)};
  auto extras = sources.toolkit.wheel_runtime;
  if (!part.selection.is_runtime_only) append(extras, sources.toolkit.wheel_extras);
  return {fmt::format("{}[{}]=={}", name, join(extras, ","), part.version)};
}

}  // namespace

Result<Part> find_at_pypi(const Want& want, Supplier& supplier) {
  const bool is_toolkit = want.component->name == "cuda";
  // Before 13 the wheels hold no nvcc.
  const bool lacks_nvcc = is_toolkit && !want.selection.is_runtime_only && want.cuda[0] < 13;
  if (want.component->wheel.empty() || lacks_nvcc || want.cuda[0] < 11 || supplier.platform.jetson)
    return not_offered();
  const auto& offers = wheel_offers(want, supplier);
  if (!offers) return fail(offers.error());
  auto releases = *offers;
  std::erase_if(releases,
                [](const Offer& offer) { return Version(offer.version).text() != offer.version; });
  const auto newest = supplier.newest_accepted(want, releases);
  if (!newest.known()) return not_offered();
  auto part = supplier.new_part(want, part_source::kPypi, newest);
  if (!is_toolkit) part.cuda = want.cuda.first(1);
  return part;
}

Result<void> fetch_from_pypi(Part& part, Supplier& supplier) {
  const auto requests = wheel_requests(part, supplier);
  if (requests.empty()) return {};
  // pip passes over what an interrupted run has finished.
  const auto folder = fmt::format("{}/wheels/{}-{}", supplier.cache, part.name, part.version);
  Strings arguments = {"download", "--dest", folder};
  append(arguments, requests);
  auto environment = supplier.environment;
  // /tmp is often too small for them.
  environment.assign("TMPDIR", supplier.cache + "/wheels");
  auto result =
      make_folders(folder)
          .and_then([&] {
            return pip_call(supplier, *supplier.catalog->sources().component(part.name), arguments);
          })
          .and_then([&](const Strings& command) { return run_shown(command, environment); });
  if (!result) return result;
  const bool is_pinned = !part.archives.empty();
  for (const auto& name : names_in(folder)) {
    if (!is_pinned) part.archives.push_back({.path = name});
    auto* archive =
        first_where(part.archives, [&](const Archive& item) { return item.path == name; });
    if (archive != nullptr && result)
      result = adopt_download(join_path(folder, name), *archive, supplier.cache);
  }
  std::ignore = remove_tree(supplier.cache + "/wheels");
  return result;
}

}  // namespace cudamedic
