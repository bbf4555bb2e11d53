#include "setup/package_solver.hpp"

#include "util/escape.hpp"
#include "version/requirement.hpp"

namespace cudamedic::setup {
namespace {

bool meets(const IndexRelease& release, const std::string& specifiers) {
  return satisfies(std::string_view(release.version), specifiers);
}

// The first from `version` on that passes; else the last before it.
const IndexRelease* nearest_release(const std::vector<IndexRelease>& releases,
                                    const Version& version,
                                    const std::function<bool(const IndexRelease&)>& passes) {
  const IndexRelease* found = nullptr;
  for (const auto& release : releases) {
    if (!passes(release)) continue;
    found = &release;
    if (Version(release.version) >= version) break;
  }
  return found;
}

}  // namespace

const FileRequirement* PackageSolver::direct(const std::string& name) const {
  return first_where(request.requirements, [&](const FileRequirement& pin) {
    return pin.name == name && !pin.is_constraint && pin.location.empty() &&
           !has(request.provided, name);
  });
}

std::string PackageSolver::direct_specifiers(const std::string& name) const {
  Strings clauses;
  for (const auto& pin : request.requirements) {
    if (pin.name == name && !pin.specifiers.empty()) add_once(clauses, pin.specifiers);
  }
  return join(clauses, ",");
}

// uv explains a conflict in sentences. Only the requirements in them are read.
std::vector<PackageSolver::Mention> PackageSolver::mentions(std::string_view conflict) const {
  std::vector<Mention> found;
  std::string_view previous;
  for (const auto word : words(conflict, " \n()")) {
    std::string text(trim(word, "`,.:'"));
    if (contains(text, "{")) text = std::string(before(text, "{")) + std::string(after(text, "}"));
    const auto parsed = PackageRequirement::parse(text);
    const bool is_named = word.starts_with('`') || previous == "on" || previous == "of";
    previous = word;
    if (!parsed || parsed->name == "python" || is_digit(parsed->name[0]) ||
        parsed->name.starts_with("exclude-newer") ||
        matches_any(parsed->name, {"cp[23]*", "manylinux*", "macosx*", "win*32", "win-*", "the"}) ||
        (parsed->specifiers.empty() && !is_named && direct(parsed->name) == nullptr))
      continue;
    if (!any(found, [&](const Mention& other) {
          return other.name == parsed->name && other.specifiers == parsed->specifiers;
        }))
      found.push_back({parsed->name, parsed->specifiers});
  }
  return found;
}

void PackageSolver::repin(const std::string& name, const std::string& specifiers,
                          const std::string& reason) {
  for (auto* pins : {&request.requirements, &request.overrides}) {
    for (auto& pin : *pins) {
      if (pin.name == name) pin.specifiers = specifiers;
    }
  }
  std::erase_if(request.preferred, [&](const FileRequirement& pin) { return pin.name == name; });
  reasons[name] = reason;
}

// Moves the package's date, if that keeps the release out.
bool PackageSolver::allow_from(const std::string& name, const IndexRelease& release) {
  const auto limit = request.date_for(name);
  if (limit.empty() || (!release.uploaded.empty() && release.uploaded <= limit)) return false;
  request.dates[name] = release.uploaded;
  if (release.uploaded.empty() && !memory_.index.has_extra_indexes() && !request.date.empty()) {
    notes.emplace_back("the index gives no dates, so unpinned packages are the newest that fit");
    request.date.clear();
  }
  return true;
}

Result<bool> PackageSolver::move_elsewhere(const std::string& name, bool has_source) {
  const auto* found = direct(name);
  auto pin = found == nullptr ? FileRequirement{.name = name} : *found;
  pin.specifiers = direct_specifiers(name);
  if (!take_elsewhere || !TRY(take_elsewhere(pin, has_source))) return false;
  std::erase_if(request.requirements,
                [&](const FileRequirement& other) { return other.name == name; });
  return true;
}

Result<bool> PackageSolver::find_better_python(const std::string& name,
                                               const std::string& specifiers) {
  for (const auto& python : other_pythons) {
    const auto releases = TRY(memory_.index.releases(name, python));
    if (!any(releases, [&](const IndexRelease& release) {
          return release.has_wheel && meets(release, specifiers);
        }))
      continue;
    better_python = python;
    return true;
  }
  return false;
}

// A compiled package that lacks a wheel for this Python seldom compiles for it either.
Result<bool> PackageSolver::prefer_wheel(const PinnedPackage& package) {
  const auto& name = package.name;
  if (has(must_compile_, name) || request.skips_dependencies) return false;
  const auto releases = TRY(memory_.index.releases(name, request.python));
  const auto specifiers = direct_specifiers(name);
  const auto* own = find_by(releases, &IndexRelease::version, package.version);
  // Its wheel may have come some days after its source.
  if (own != nullptr && own->has_wheel && allow_from(name, *own)) return true;
  const auto* pin = direct(name);
  if (own == nullptr || !own->is_compiled || has(request.only_wheels, name))
    return pin != nullptr && pin->is_conda() ? move_elsewhere(name, true) : false;
  const Version version(package.version);
  const auto* allowed = nearest_release(releases, version, [&](const IndexRelease& release) {
    return release.has_wheel && meets(release, specifiers);
  });
  if (allowed != nullptr) {
    request.only_wheels.push_back(name);
    allow_from(name, *allowed);
    request.preferred.insert(request.preferred.begin(), {name, "==" + allowed->version});
    reasons[name] =
        fmt::format("{} has no wheel for Python {}", package.version, request.python.first(2));
    return true;
  }
  if (TRY(find_better_python(name, specifiers))) return true;
  if (pin != nullptr && pin->is_conda() && TRY(move_elsewhere(name, true))) return true;
  const auto* near = nearest_release(releases, version,
                                     [](const IndexRelease& release) { return release.has_wheel; });
  if (near == nullptr || (cause.empty() && (pin == nullptr || !pin->is_conda()))) return false;
  repin(name, "==" + near->version,
        fmt::format("it has no wheel for Python {}", request.python.first(2)));
  allow_from(name, *near);
  return true;
}

// Returns whether the request has changed.
Result<bool> PackageSolver::examine_source(const PinnedPackage& package) {
  const std::pair key(package.name, package.version);
  if (has(examined_, package.name + "==" + package.version)) return false;
  if (TRY(prefer_wheel(package))) return true;
  examined_.push_back(package.name + "==" + package.version);
  if (!memory_.sources.contains(key))
    memory_.sources[key] =
        TRY(read_index_source(package.name, package.version, memory_.index, context_));
  const auto& source = memory_.sources.at(key);
  auto needs = source.requirements;
  std::erase_if(needs, [](const FileRequirement& pin) { return !pin.location.empty(); });
  for (auto& pin : needs) {
    if (!are_valid_specifiers(pin.specifiers)) pin.specifiers.clear();
  }
  if (source.planned.needs_environment || source.planned.is_extension)
    append(needs, build_needs(source.planned));
  request.metadata[key] = needs;
  return true;
}

// Mends a requirement that the index cannot meet, whatever else is asked for.
Result<bool> PackageSolver::mend_requirement(const std::string& name) {
  const auto pin = *direct(name);
  const auto specifiers = direct_specifiers(name);
  const auto releases = TRY(memory_.index.releases(name, request.python));
  const auto is_met = [&](const IndexRelease& release) { return meets(release, specifiers); };
  if (any(releases,
          [&](const IndexRelease& release) { return is_met(release) && release.is_usable(); }))
    return false;
  if (any(releases, is_met) && TRY(find_better_python(name, specifiers))) return true;
  if (TRY(move_elsewhere(name, false))) return true;
  const auto wanted = find_version(specifiers, 1);
  const auto* near = nearest_release(releases, wanted, &IndexRelease::is_usable);
  const bool may_change =
      pin.is_conda() || has(soft, name) || (!cause.empty() && any(releases, is_met));
  if (near != nullptr && may_change && !has(fixed, name) && !has(loosened_, name)) {
    loosened_.push_back(name);
    repin(name, "==" + near->version,
          any(releases, is_met)
              ? fmt::format("it has no wheel for Python {}", request.python.first(2))
              : "the index does not have that version");
    return true;
  }
  // Two pins of one package, or a yanked release, are for uv to explain.
  if (!releases.empty()) return false;
  return fail(
      Error::Kind::refused, "{} asks for {}, which {}; add --without {} to go on without it",
      pin.origin.empty() ? "the project" : pin.origin, name,
      context_.is_offline() ? "is not in the cache" : "none of the sources has", shell_word(name));
}

// Lets in the first release that each requirement could take, where a date keeps all of them out.
Result<bool> PackageSolver::mend_dates(const std::vector<Mention>& mentioned) {
  bool is_mended = false;
  for (const auto& [name, specifiers] : mentioned) {
    if (request.date_for(name).empty()) continue;
    const IndexRelease* first = nullptr;
    const auto releases = TRY(memory_.index.releases(name, request.python));
    for (const auto& release : releases) {
      const bool is_usable =
          has(request.only_wheels, name) ? release.has_wheel : release.is_usable();
      if (is_usable && meets(release, specifiers) &&
          (first == nullptr || release.uploaded < first->uploaded))
        first = &release;
    }
    if (first != nullptr) is_mended |= allow_from(name, *first);
  }
  return is_mended;
}

// Moves a pin to the nearest version that goes with the stack and the other pins in the conflict.
Result<bool> PackageSolver::loosen(const std::string& name, const std::vector<Mention>& mentioned) {
  const auto wanted = find_version(direct_specifiers(name), 1);
  for (const bool is_upward : {true, false}) {
    auto trial = request;
    std::erase_if(trial.requirements, [&](const FileRequirement& pin) {
      return pin.name == name || (!has(fixed, pin.name) && (!has_named(mentioned, pin.name) ||
                                                            !names_one_version(pin.specifiers)));
    });
    trial.requirements.push_back({name, (is_upward ? ">=" : "<=") + wanted.text()});
    trial.preferred.clear();
    trial.date.clear();
    trial.dates.clear();
    trial.prefers_oldest = is_upward;
    const auto answer = TRY(solve_with_uv(trial, context_));
    const auto* found = answer.packages ? find_named(*answer.packages, name) : nullptr;
    if (answer.unread && answer.unread->name == name) found = &*answer.unread;
    if (found == nullptr || satisfies(std::string_view(found->version), direct_specifiers(name)))
      continue;
    repin(name, "==" + found->version,
          cause.empty() ? "PyPI's build of it conflicts with the other requirements"
                        : "it does not go with " + cause);
    loosened_.push_back(name);
    return true;
  }
  return false;
}

Result<bool> PackageSolver::mend_conflict(const std::string& conflict) {
  const auto mentioned = mentions(conflict);
  for (const auto& [name, specifiers] : mentioned) {
    if (std::erase(soft, name) == 0 || direct_specifiers(name).empty()) continue;
    repin(name, "", "it conflicts with the main dependency file");
    return true;
  }
  for (const auto& [name, specifiers] : mentioned) {
    const auto* pin = direct(name);
    // What a framework needs of a library is no pin of the authors', and cannot give way.
    const bool is_needed = name.starts_with("nvidia-") && pin != nullptr && pin->origin.empty();
    const bool is_pinned = !direct_specifiers(name).empty() && !has(fixed, name) &&
                           !has(loosened_, name) && !is_needed;
    if (is_pinned && (!cause.empty() || (pin != nullptr && pin->is_conda())) &&
        TRY(loosen(name, mentioned)))
      return true;
  }
  // The stack runs here, whatever a package that has no later release says of it.
  for (const auto& [name, specifiers] : mentioned) {
    const auto* pin = first_where(request.requirements,
                                  [&](const FileRequirement& other) { return other.name == name; });
    const bool is_shared = name.starts_with("nvidia-") && !fixed.empty();
    if (has(overridden, name) || !(is_shared || (has(fixed, name) && !cause.empty())) ||
        (pin == nullptr && !is_shared))
      continue;
    // Two frameworks pin one of NVIDIA's libraries. The later release serves both.
    auto chosen = pin == nullptr ? FileRequirement{name, specifiers} : *pin;
    if (pin != nullptr && is_shared) chosen.specifiers = direct_specifiers(name);
    for (const auto& other : pin == nullptr ? mentioned : std::vector<Mention>()) {
      if (other.name == name && find_version(other.specifiers) > find_version(chosen.specifiers))
        chosen.specifiers = other.specifiers;
    }
    chosen.is_constraint = false;
    request.overrides.push_back(chosen);
    overridden.push_back(name);
    return true;
  }
  return false;
}

Result<bool> PackageSolver::mend(const std::string& conflict) {
  if (request.skips_dependencies) return false;
  const auto mentioned = mentions(conflict);
  for (const auto& [name, specifiers] : mentioned) {
    if (direct(name) != nullptr && TRY(mend_requirement(name))) return true;
  }
  if (TRY(mend_dates(mentioned))) return true;
  for (const auto& [name, specifiers] : mentioned) {
    if (std::erase(request.only_wheels, name) == 0) continue;
    must_compile_.push_back(name);
    return true;
  }
  auto undated = request;
  undated.date.clear();
  undated.dates.clear();
  const bool has_dates = !request.date.empty() || !request.dates.empty();
  const auto lasting = has_dates ? TRY(solve_with_uv(undated, context_)).conflict : conflict;
  if (!lasting.empty()) return mend_conflict(lasting);
  // Only the dates are in the way, so those of the packages concerned go on by half a year.
  constexpr int kStep = 183;
  bool has_moved = false;
  for (const auto& [name, specifiers] : mentioned) {
    const auto limit = request.date_for(name);
    if (limit.empty() || limit > date_of(std::time(nullptr))) continue;
    request.dates[name] = days_after(limit, kStep);
    has_moved = true;
  }
  if (!has_moved) {
    notes.emplace_back(
        "nothing of the project's own time meets its requirements, so unpinned packages are the "
        "newest that fit");
    request = undated;
  }
  return true;
}

Result<std::optional<Packages>> PackageSolver::solve() {
  constexpr int kMostRounds = 300;
  for (int round = 0; round < kMostRounds; ++round) {
    const auto answer = TRY(solve_with_uv(request, context_));
    bool has_changed = false;
    for (const auto& package : answer.packages.value_or(Packages())) {
      if (!package.has_wheel && !better_python.known()) has_changed |= TRY(examine_source(package));
    }
    if (answer.unread) has_changed = TRY(examine_source(*answer.unread));
    if (!answer.conflict.empty()) has_changed = TRY(mend(answer.conflict));
    if (better_python.known()) return std::nullopt;
    if (has_changed) continue;
    if (answer.packages) return answer.packages;
    if (answer.unread)
      return fail({.kind = Error::Kind::refused,
                   .message = fmt::format("uv cannot read the source archive of {} {}",
                                          answer.unread->name, answer.unread->version),
                   .output = answer.output});
    return fail({.kind = Error::Kind::refused,
                 .message = fmt::format(
                     "no versions meet the requirements on Python {}{}; nothing was installed",
                     request.python.first(2), cause.empty() ? "" : " with " + cause),
                 .output = answer.conflict});
  }
  return fail(Error::Kind::refused, "no versions were found in {} tries", kMostRounds);
}

}  // namespace cudamedic::setup
