// What the chosen builds of the frameworks ask of the package solver.

#include <span>

#include "catalog/compatibility.hpp"
#include "catalog/library_names.hpp"
#include "resolve/needs.hpp"
#include "setup/frameworks.hpp"

namespace cudamedic::setup {
namespace {

bool is_nvidias(const std::string& package) {
  return matches_any(
      package, {"nvidia-*-cu1[0-9]", "nvidia-cu*", "nvidia-nv*", "cuda-toolkit", "cuda-bindings"});
}

void drop_pins(FileRequirements& pins, const std::function<bool(const std::string&)>& is_dropped) {
  std::erase_if(pins, [&](const FileRequirement& pin) { return is_dropped(pin.name); });
}

bool has_exact_pin(const FileRequirements& pins, const std::string& name) {
  return any(pins, [&](const FileRequirement& pin) {
    return pin.name == name && names_one_version(pin.specifiers);
  });
}

bool is_off_pypi(const std::string& name, const Version& version, const Catalog& catalog) {
  const auto* release =
      catalog.component(name) == nullptr ? nullptr : find_release(catalog, name, version);
  return release != nullptr && release->needs_torch_index;
}

// A limit that the tables know of, such as numpy<2, gives way to the authors' own pin.
void add_limit(PackageRequest& request, FileRequirement limit) {
  limit.is_constraint = true;
  const auto is_above = [&](const FileRequirement& pin) {
    return pin.name == limit.name && matches_any(pin.specifiers, {"==*", ">=*", "~=*"}) &&
           !satisfies(find_version(pin.specifiers, 1), limit.specifiers);
  };
  if (!any(request.requirements, is_above)) request.requirements.push_back(std::move(limit));
}

}  // namespace

bool Frameworks::belongs_to(const std::string& package, const Framework& framework) const {
  const auto* component = context_.catalog.base_component(package);
  if (component != nullptr && (component->follows == framework.name ||
                               component_of(package) == context_.catalog.component(framework.name)))
    return true;
  if (framework.name == "jax") return matches_any(package, {"jaxlib", "jax-cuda*"});
  if (framework.name == "spconv") return package.starts_with("cumm");
  return framework.name == "torch" && (package == "triton" || is_nvidias(package));
}

void Frameworks::withhold(PackageRequest& request) const {
  for (const auto& pin : request.requirements) {
    if (is_off_pypi(pin.name, find_version(pin.specifiers, 1), context_.catalog))
      add_once(request.provided, pin.name);
  }
  for (const auto& framework : chosen_) {
    if (!framework.is_moved() && !framework.is_kept) continue;
    add_once(request.provided, framework.name);
    for (const auto& component : context_.catalog.components()) {
      if (component.follows == framework.name &&
          (!framework.is_kept || context_.machine.framework(component.name) != nullptr))
        add_once(request.provided, component.name);
    }
    for (const auto& pin : request.requirements) {
      if (belongs_to(pin.name, framework) &&
          (!framework.is_kept || context_.catalog.base_component(pin.name) == nullptr))
        add_once(request.provided, pin.name);
    }
  }
}

// torch, and the companions that go with it.
FileRequirements Frameworks::family_of(const Framework& torch, const PackageRequest& request,
                                       const Packages& solved) const {
  const auto& catalog = context_.catalog;
  const bool uses_index = needs_torch_index(torch.release);
  FileRequirements family = {{"torch", "==" + torch.version.text()}};
  for (const auto& component : catalog.components()) {
    if (component.follows != "torch" || torch.is_unlisted) continue;
    const auto* found = find_named(solved, component.name);
    const auto* pin = find_named(request.requirements, component.name);
    auto own = found == nullptr ? find_version(pin == nullptr ? "" : pin->specifiers, 1)
                                : Version(found->version);
    if (!uses_index && is_off_pypi(component.name, own, catalog)) own = {};
    const auto version = resolve::companion_version(catalog, component.name,
                                                    {"torch", torch.version, torch.cuda}, own);
    if (version.known() && (torch.is_moved() || found != nullptr || pin != nullptr))
      family.push_back({.name = component.name,
                        .specifiers = "==" + version.text(),
                        .is_constraint = pin == nullptr || pin->is_constraint});
  }
  return family;
}

Result<bool> Frameworks::require_torch(const Framework& torch, PackageSolver& solver,
                                       const Packages& solved) {
  auto& request = solver.request;
  const auto& catalog = context_.catalog;
  const bool uses_index = needs_torch_index(torch.release);
  auto family = family_of(torch, request, solved);
  for (auto& pin : uses_index ? std::span(family) : std::span<FileRequirement>()) {
    const auto wheel =
        index_.wheel(pin.name, pin.specifiers, request.python, torch_index(cuda_tag(torch.cuda)));
    if (!wheel && pin.is_constraint) continue;
    if (!wheel) {
      torch_index_fault_ = is_absent(wheel) ? "and that lacks it" : "which did not answer";
      return false;
    }
    pin.location = wheel->address + (wheel->sha256.empty() ? "" : "#sha256=" + wheel->sha256);
  }
  if (torch.is_moved() || uses_index || torch.cuda.differs(torch.wanted_cuda, 2))
    drop_pins(request.requirements, [&](const std::string& name) {
      return belongs_to(name, torch) && !has_named(family, name) &&
             catalog.base_component(name) == nullptr;
    });
  drop_pins(request.requirements, [&](const std::string& name) { return has_named(family, name); });
  const auto imposed = request.overrides;
  drop_pins(request.overrides, [&](const std::string& name) { return has_named(family, name); });
  for (auto& pin : family) {
    solver.fixed.push_back(pin.name);
    if (!torch.is_moved() && !uses_index)
      solver.reasons.emplace(pin.name, "PyPI has no build of that version for this torch");
    if (pin.location.empty() || !pin.is_constraint) request.requirements.push_back(pin);
    pin.is_constraint = false;
    if (!pin.location.empty() || has_named(imposed, pin.name)) request.overrides.push_back(pin);
  }
  if (!torch.release.numpy.empty() && !torch.is_unlisted)
    add_limit(request, {"numpy", torch.release.numpy});
  return true;
}

// Its libraries come from NVIDIA's wheels, which it then shares with any other framework.
void Frameworks::require_libraries(const Framework& framework, PackageSolver& solver) {
  const auto& needs = framework.release.needs;
  const int major = framework.cuda[0];
  const auto last_minor = Version::of({major, major == 11 ? 8 : 9});
  const auto* torch = find_named(chosen_, "torch");
  // NVIDIA's wheels for two CUDAs overwrite each other, so the second set goes into the store.
  if (major < 11 || (torch != nullptr && torch->cuda[0] != major) ||
      (needs.contains("cuda") && !satisfies(last_minor, needs.at("cuda")))) {
    runtime_ = framework.cuda;
    return;
  }
  adds_libraries_ = true;
  auto& pins = solver.request.requirements;
  const Strings libraries = {"cudart",   "cublas",   "cufft", "curand",
                             "cusolver", "cusparse", "nvrtc"};
  if (major >= 13)
    pins.push_back(
        {.name = "cuda-toolkit", .specifiers = fmt::format("=={}.*", major), .extras = libraries});
  for (const auto& library : major >= 13 ? Strings() : libraries)
    pins.push_back({fmt::format("{}-cu{}", context_.catalog.component(library)->wheel, major)});
  if (needs.contains("cudnn"))
    pins.push_back({fmt::format("nvidia-cudnn-cu{}", major), needs.at("cudnn")});
  // XLA compiles its kernels with ptxas.
  if (framework.name == "tensorflow" && major < 13)
    pins.push_back({fmt::format("nvidia-cuda-nvcc-cu{}", major)});
}

void Frameworks::require_other(const Framework& framework, PackageSolver& solver) {
  auto& request = solver.request;
  const auto line = replace_all(framework.release.pip, "{version}", framework.version.text());
  auto pins = formats::read_requirements_text(replace_all(before(line, " -f "), " ", "\n")).pins;
  if (pins.empty()) return;
  // TensorFlow's extra pins each library, and so would never agree with another framework's.
  const bool shares = framework.name == "tensorflow" && chosen_.size() > 1;
  if (shares) pins[0].extras.clear();
  drop_pins(request.requirements, [&](const std::string& name) {
    return component_of(name) == context_.catalog.component(framework.name) ||
           (framework.is_moved() && belongs_to(name, framework));
  });
  if (pins[0].name != framework.name) add_once(request.provided, framework.name);
  solver.fixed.push_back(pins[0].name);
  request.requirements.push_back(pins[0]);
  for (const auto& limit : std::span(pins).subspan(1)) add_limit(request, limit);
  if (const auto page = after(line, " -f "); !page.empty())
    add_once(request.find_links, std::string(page));
  if ((shares || !framework.release.brings_cudnn) && framework.name != "spconv")
    require_libraries(framework, solver);
}

Result<bool> Frameworks::require(PackageSolver& solver, const Packages& solved) {
  auto& request = solver.request;
  for (const auto& framework : chosen_) {
    if (framework.is_kept) continue;
    std::erase_if(request.provided,
                  [&](const std::string& name) { return belongs_to(name, framework); });
    if (framework.name != "torch") {
      require_other(framework, solver);
    } else if (!TRY(require_torch(framework, solver, solved))) {
      return false;
    }
    if (!framework.is_moved() || request.date.empty()) continue;
    // What the new release brings with it comes from its own time. The rest stays as it was solved.
    constexpr int kDaysOfFixes = 30;
    const auto releases = TRY(
        index_.releases(framework.name == "torch" ? "torch" : solver.fixed.back(), request.python));
    const auto* own = first_where(releases, [&](const IndexRelease& release) {
      return Version(release.version) >= framework.version;
    });
    if (own != nullptr)
      request.date = std::max(request.date, days_after(own->uploaded, kDaysOfFixes));
  }
  std::erase_if(request.dates, [&](const auto& entry) {
    return !entry.second.empty() && entry.second < request.date;
  });
  return true;
}

bool Frameworks::align_programs(PackageSolver& solver, const Packages& solved) const {
  const auto* torch = find_named(solved, "torch");
  bool has_moved = false;
  for (const auto& package : torch == nullptr ? Packages() : solved) {
    const auto* program = context_.catalog.planned_component(package.name);
    if (program == nullptr || program->built_on != "torch" || !package.has_wheel ||
        !package.location.empty())
      continue;
    const auto accepts_torch = [&](const Release& release) {
      return !release.needs.contains("torch") ||
             satisfies(Version(torch->version), release.needs.at("torch"));
    };
    const auto is_its_own = [&](const Release& release) {
      return has(release.versions, Version(package.version));
    };
    const auto& releases = context_.catalog.releases(program->name);
    const auto* nearest = first_where(releases, accepts_torch);
    if (nearest == nullptr || !any(releases, is_its_own) ||
        any(releases,
            [&](const Release& release) { return is_its_own(release) && accepts_torch(release); }))
      continue;
    const FileRequirement moved{package.name, fmt::format("=={}", nearest->versions.front())};
    solver.request.overrides.push_back(moved);
    solver.request.dates[package.name] = "";
    solver.overridden.push_back(package.name);
    solver.reasons[package.name] = "it has to go with torch " + torch->version;
    has_moved = true;
  }
  return has_moved;
}

Result<bool> Frameworks::align_companions(PackageSolver& solver, const Packages& solved) {
  const auto* torch = find_named(chosen_, "torch");
  const auto* leader = torch == nullptr && chosen_.size() == 1 ? chosen_.data() : torch;
  const auto* own =
      leader == nullptr ? nullptr : first_where(solved, [&](const PinnedPackage& package) {
        return component_of(package.name) == context_.catalog.component(leader->name);
      });
  if (own == nullptr) return false;
  auto& request = solver.request;
  std::optional<std::string> end;  // The day before the next series came out.
  bool has_moved = false;
  for (const auto& package : solved) {
    const bool is_built_on_torch = leader == torch && (has(own->required_by, package.name) ||
                                                       package.name.starts_with("torch"));
    const bool is_companion =
        package.is_compiled && (is_built_on_torch || (leader != torch && is_nvidias(package.name)));
    const bool is_pinned = has_exact_pin(request.requirements, package.name) ||
                           has_named(project_.all.locked, package.name);
    const bool is_stale = leader->is_moved() && is_built_on_torch;
    if (!is_companion || has(solver.fixed, package.name) || !package.location.empty() ||
        (!is_stale && (is_pinned || package.uploaded <= own->uploaded)))
      continue;
    if (!end) {
      const auto releases = TRY(index_.releases(own->name, request.python));
      const auto* next = first_where(releases, [&](const IndexRelease& release) {
        return Version(release.version).first(2) > leader->version.first(2) &&
               !release.uploaded.empty();
      });
      end = next == nullptr ? "" : days_after(next->uploaded, -1);
    }
    const bool is_late = !end->empty() && package.uploaded > *end;
    if (!is_late && !(is_stale && package.uploaded < own->uploaded)) continue;
    if (is_stale)
      solver.repin(package.name, "",
                   fmt::format("it has to go with {} {}", leader->name, leader->version));
    request.dates[package.name] = *end;
    has_moved = true;
  }
  return has_moved;
}

}  // namespace cudamedic::setup
