#include "setup/planner.hpp"

#include "setup/conda_share.hpp"
#include "setup/direct_requirements.hpp"
#include "setup/plan_writer.hpp"
#include "util/escape.hpp"
#include "util/path.hpp"

namespace cudamedic::setup {
namespace {

bool is_met_by(const FileRequirement& pin, const Packages& solved) {
  const auto* found = find_named(solved, pin.name);
  if (found == nullptr) return pin.is_constraint;
  return satisfies(std::string_view(found->version), pin.specifiers) &&
         (pin.location.empty() || !found->location.empty());
}

class SetupPlanner {
 public:
  SetupPlanner(const PlanRequest& request, const Context& context)
      : request_(request),
        project_(request.project),
        context_(context),
        memory_(context),
        frameworks_(project_, request.python.fixed, memory_.index, context),
        pythons_(project_, request.python, context),
        conda_(project_, memory_.index, context),
        local_(local_sources(project_)),
        pins_(project_.all.pins) {
    plan_.files = project_.files;
    plan_.left_out = project_.left_out;
    std::erase_if(pins_, [](const FileRequirement& pin) { return pin.name == "python"; });
    for (const auto& source : local_) append(pins_, build_needs(source.planned));
    plan_.compiles_at_run_time = project_.code.compiles_at_run_time;
    if (any(local_, &ReadSource::compiles) || plan_.compiles_at_run_time) pythons_.need_headers();
  }

  Result<SetupPlan> from_tables() {
    TRY(choose_python());
    // With no solver to ask, the newest of a range that runs here stands for the authors' release.
    Packages newest;
    for (const auto& pin : applying(pins_)) {
      const auto* component = context_.catalog.base_component(pin.name);
      if (component == nullptr || !component->is_framework() || pin.is_constraint) continue;
      for (const auto& release : context_.catalog.releases(component->name)) {
        if (satisfies(release.versions.back(), pin.specifiers))
          newest.insert(newest.begin(), {pin.name, release.versions.back().text()});
      }
    }
    TRY(frameworks_.choose(applying(pins_), newest, compiles()));
    TRY(choose_python());
    finish({});
    return plan_;
  }

  Result<SetupPlan> run() {
    plan_.is_solved = true;
    if (!context_.sources.allows(part_source::kPypi)) return with_conda_alone();
    pins_ = TRY(conda_.divide(pins_, plan_));
    for (const auto& addition : request_.additions)
      add_forgotten(addition, addition.origin + " needs it");
    if (plan_.compiles_at_run_time && !has_named(pins_, "ninja"))
      add_forgotten({"ninja"}, "torch needs it to compile the project's CUDA files as it runs");
    constexpr int kMostAttempts = 12;
    for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
      if (TRY(try_once())) return plan_;
    }
    return fail(Error::Kind::refused, "no Python goes with all of the project's requirements");
  }

 private:
  [[nodiscard]] FileRequirements applying(FileRequirements pins) const {
    return applying_to(plan_.python, std::move(pins), context_);
  }

  [[nodiscard]] bool compiles() const {
    const auto has_cuda = [](const ReadSource& source) { return source.planned.cuda_files > 0; };
    return any(local_, has_cuda) || any(direct_.sources(), has_cuda) || compiles_archive_ ||
           plan_.compiles_at_run_time;
  }

  Result<void> choose_python() {
    // Until there is a Python, every pin counts that any Python would take.
    if (!plan_.python.known()) plan_.python = TRY(pythons_.ranked(frameworks_))[0];
    TRY(frameworks_.choose(applying(pins_), {}, compiles()));
    ranked_ = TRY(pythons_.ranked(frameworks_));
    if (!has(ranked_, better_python_)) better_python_ = {};
    plan_.python = better_python_.or_else(ranked_[0]);
    add_once(tried_, plan_.python);
    std::erase_if(
        ranked_, [&](const Version& python) { return has(tried_, python) || !pythons_.is_free(); });
    return {};
  }

  void add_forgotten(FileRequirement pin, const std::string& reason) {
    pin.marker.clear();
    pin.conda_name.clear();
    add_once(plan_.added, {pin.name, reason});
    pins_.push_back(std::move(pin));
  }

  // Adds what the code imports and nothing installs. Returns whether there was any.
  bool add_imported(const Packages& solved, const PackageRequest& request) {
    const auto count = pins_.size();
    for (const auto& item : project_.code.imports) {
      const auto top = std::string(before(item.module, "."));
      const auto pin = item.is_needed && !item.is_own
                           ? requirement_for_module(item.module, project_, context_.catalog)
                           : std::nullopt;
      if (!pin || applying({*pin}).empty() || has_named(plan_.added, pin->name) ||
          has_named(plan_.left_out, pin->name))
        continue;
      auto names = project::known_providers(item.module, context_.catalog);
      names.push_back(pin->name);
      const auto has_module = [&](const ReadSource& source) {
        return has(source.planned.modules, top);
      };
      if (any(solved, [&](const auto& package) { return matches_any(package.name, names); }) ||
          any(request.provided, [&](const auto& name) { return matches_any(name, names); }) ||
          any(local_, has_module) || any(direct_.sources(), has_module))
        continue;
      add_forgotten(*pin, item.file + " imports it");
    }
    return pins_.size() > count;
  }

  Result<bool> take_elsewhere(const FileRequirement& pin, bool has_source, PackageSolver& solver) {
    auto& request = solver.request;
    if (has(solver.fixed, pin.name) || context_.catalog.base_component(pin.name) != nullptr)
      return false;
    const bool is_published =
        any(context_.catalog.wheel_places(), [&](const ListedWheelPlace& place) {
          return has(place.packages, pin.name) && place.third_party.empty();
        });
    if (is_published && !has_source && !context_.sources.is_confined()) {
      direct_.provide({{.name = pin.name,
                        .version = find_version(pin.specifiers, 1).text(),
                        .is_extension = true}},
                      request);
      return true;
    }
    if (!is_published && TRY(conda_.take(pin))) {
      add_once(request.provided, pin.name);
      return true;
    }
    if (has_source) return false;
    const auto source = read_recipe_source(pin, context_);
    if (source) direct_.provide(*source, request);
    if (source || (!is_absent(source) && !is_advice(pin, plan_, project_)))
      return source.map([](const auto&) { return true; });
    if (!is_advice(pin, plan_, project_) ||
        !TRY(memory_.index.releases(pin.name, plan_.python)).empty())
      return false;
    std::erase_if(plan_.added, [&](const LeftOut& item) { return item.name == pin.name; });
    add_once(plan_.left_out, {pin.name, "none of the sources has it"});
    return true;
  }

  Result<PackageRequest> first_request() {
    auto request = TRY(pythons_.empty_request(plan_.python));
    request.requirements = applying(pins_);
    request.preferred = applying(project_.all.locked);
    request.provided = project_.unwanted;
    for (auto pin : applying(project_.all.overrides)) {
      if (contains(pin.location, ".whl")) direct_.place_wheel(pin);
      // One that names source is read and built like any other, and so replaces the index's.
      (pin.location.empty() || contains(pin.location, ".whl") ? request.overrides
                                                              : request.requirements)
          .push_back(std::move(pin));
    }
    std::erase_if(request.preferred, [](const FileRequirement& pin) {
      return !pin.location.empty() || pin.name == "python" || !is_plain_text(pin.name, "-");
    });
    // conda's versions are read as prefixes, but a lock's are whole.
    for (auto& pin : request.preferred) pin = {pin.name, std::string(trim(pin.specifiers, ".*"))};
    if (project_.all.locked.empty() && request_.python.date < date_of(std::time(nullptr)))
      request.date = request_.python.date;
    for (const auto& [name, package] :
         plan_.python == request_.python.present.or_else(request_.python.fixed)
             ? request_.installed
             : decltype(request_.installed)()) {
      if (request_.updates.contains(name) || has_named(request.preferred, name) ||
          !Version(package.version).known() || !is_plain_text(name, "-"))
        continue;
      request.preferred.push_back({name, "==" + std::string(before(package.version, "+"))});
      request.dates[name] = "";
    }
    for (const auto& source : local_) request.provided.push_back(source.planned.name);
    if (!project_.root.name.empty() && project_.root.is_installable)
      add_once(request.provided, project_.root.name);
    direct_.start_again();
    conda_.start_again();
    TRY(direct_.read(request));
    frameworks_.withhold(request);
    return request;
  }

  void tell_solver_of_changes(PackageSolver& solver) const {
    solver.cause = frameworks_.moved_text();
    if (solver.cause.empty() && !pythons_.meets_pins(plan_.python))
      solver.cause = "Python " + plan_.python.text();
    for (const auto& framework : frameworks_.all()) {
      solver.reasons[framework.name] = framework.reason;
      const auto* imposed = find_named(project_.all.overrides, framework.name);
      if (solver.cause.empty() && imposed != nullptr) solver.cause = imposed->text();
    }
  }

  // Gives nothing when another Python or another framework has to be tried.
  Result<std::optional<Packages>> solve_as_authors(PackageSolver& solver) {
    solver.other_pythons = ranked_;
    solver.take_elsewhere = [&](const FileRequirement& pin, bool has_source) {
      return take_elsewhere(pin, has_source, solver);
    };
    for (const auto& pin : pins_) {
      const auto is_firm = [&](const FileRequirement& other) {
        return other.name == pin.name && !other.specifiers.empty() &&
               !is_advice(other, plan_, project_);
      };
      if (is_advice(pin, plan_, project_) && !any(pins_, is_firm)) add_once(solver.soft, pin.name);
    }
    tell_solver_of_changes(solver);
    auto solved = TRY(solver.solve());
    better_python_ = solver.better_python.or_else(better_python_);
    if (!solved || add_imported(*solved, solver.request)) return std::nullopt;
    compiles_archive_ = any(*solved, [&](const PinnedPackage& package) {
      return !package.has_wheel &&
             memory_.sources.at({package.name, package.version}).planned.cuda_files > 0;
    });
    const auto moved = frameworks_.moved_text();
    TRY(frameworks_.choose(solver.request.requirements, *solved, compiles()));
    const bool is_same_choice = moved == frameworks_.moved_text();
    if (frameworks_.lacking(plan_.python) != nullptr && !request_.python.fixed.known())
      return std::nullopt;
    if (!is_same_choice) tell_solver_of_changes(solver);
    return solved;
  }

  Result<std::optional<Packages>> solve_for_machine(PackageSolver& solver, Packages solved) {
    auto& request = solver.request;
    const auto asked_before = request.requirements;
    if (!TRY(frameworks_.require(solver, solved))) return std::nullopt;
    const bool is_done =
        request_.updates.empty() &&
        std::ranges::all_of(request.requirements, [&](const FileRequirement& pin) {
          const bool has_extras = pin.extras.empty() || any(asked_before, [&](const auto& old) {
                                    return old.name == pin.name && old.extras == pin.extras;
                                  });
          return has(request.provided, pin.name) || (is_met_by(pin, solved) && has_extras);
        });
    // What only a framework requires is not solved yet, and stays as the environment has it.
    std::erase_if(request.preferred, [&](const FileRequirement& pin) {
      return has_named(solved, pin.name) || !request_.installed.contains(pin.name);
    });
    for (const auto& package : solved) {
      if (request_.updates.contains(package.name)) {
        request.dates[package.name] =
            days_after(request_.python.date, request_.updates.at(package.name));
      } else if (package.location.empty()) {
        request.preferred.push_back({package.name, "==" + package.version});
        // The date that let it in may have gone with a change of the request.
        if (!request.date_for(package.name).empty() &&
            request.date_for(package.name) < package.uploaded)
          request.dates[package.name] = package.uploaded;
      }
    }
    solver.other_pythons.clear();
    if (!is_done) solved = *TRY(solver.solve());
    if (TRY(frameworks_.align_companions(solver, solved))) solved = *TRY(solver.solve());
    if (frameworks_.align_programs(solver, solved)) solved = *TRY(solver.solve());
    return solved;
  }

  Result<bool> try_once() {
    TRY(choose_python());
    PackageSolver solver(TRY(first_request()), memory_, context_);
    auto solved = TRY(solve_as_authors(solver));
    if (solved) solved = TRY(solve_for_machine(solver, *solved));
    if (!solved) return false;
    for (auto package : *solved) {
      TRY(hold_to_hashes(package, pins_));
      TRY(hold_to_hashes(package, project_.all.locked));
      if (package.has_wheel) {
        plan_.packages.push_back(std::move(package));
        continue;
      }
      const auto& source = memory_.sources.at({package.name, package.version});
      if (!package.hashes.empty() && !has(package.hashes, source.planned.hashes.at(0)))
        return fail(Error::Kind::refused,
                    "the source archive of {} {} does not have the hash that is asked for",
                    package.name, package.version);
      if (source.compiles) pythons_.need_headers();
      plan_.sources.push_back(source.planned);
    }
    plan_.date = solver.request.date.empty() ? "" : request_.python.date;
    plan_.overridden = solver.overridden;
    for (const auto& pin : project_.all.overrides) add_once(plan_.overridden, pin.name);
    for (const auto& name : solver.overridden)
      solver.notes.push_back(
          fmt::format("a package asks for another version of {} than the one that runs here, and "
                      "is installed in spite of that",
                      name));
    for (const auto& note : solver.notes) add_once(plan_.notes, note);
    finish(solver.reasons);
    TRY(check_build_requirements(plan_, context_));
    TRY(conda_.solve(plan_, request_.may_download_python));
    return true;
  }

  Result<SetupPlan> with_conda_alone() {
    TRY(choose_python());
    PackageRequest request{.requirements = applying(pins_)};
    append(request.requirements, request_.additions);
    TRY(direct_.read(request));
    for (const auto& source : local_) request.provided.push_back(source.planned.name);
    Packages named;
    for (const auto& pin : request.requirements) named.push_back({pin.name});
    const auto count = pins_.size();
    add_imported(named, request);
    request.requirements.insert(request.requirements.end(),
                                pins_.begin() + static_cast<std::ptrdiff_t>(count), pins_.end());
    std::erase_if(request.requirements,
                  [&](const FileRequirement& pin) { return has(request.provided, pin.name); });
    finish({});
    for (auto& source : plan_.sources) source.needs_environment = true;
    TRY(conda_.solve_all(request.requirements, plan_));
    plan_.stack.clear();
    for (const auto& package : plan_.conda_packages) {
      const auto* component = context_.catalog.base_component(package.name);
      const auto* cuda = find_named(plan_.conda_packages, "cuda-version");
      if (component != nullptr && component->is_framework() &&
          plan_.component(component->name) == nullptr)
        plan_.stack.push_back({component->name, Version(package.version),
                               Version(cuda == nullptr ? "" : cuda->version), "",
                               ResolvedComponent::Provider::python, "conda-forge's build"});
    }
    complete_stack(plan_, project_, context_);
    return plan_;
  }

  void finish(std::map<std::string, std::string> reasons) {
    for (const auto& source : direct_.sources()) plan_.sources.push_back(source.planned);
    std::ranges::stable_partition(plan_.sources,
                                  [](const PlannedSource& source) { return !source.is_extension; });
    for (const auto& source : local_) plan_.sources.push_back(source.planned);
    plan_.interpreter = pythons_.interpreter_of(plan_.python);
    frameworks_.describe(plan_);
    for (const auto& framework : frameworks_.all()) reasons[framework.name] = framework.reason;
    auto pins = applying(project_.all.pins);
    append(pins, applying(project_.all.locked));
    std::ranges::stable_partition(pins, [&](const FileRequirement& pin) {
      return context_.catalog.base_component(pin.name) != nullptr;
    });
    for (const auto& pin : pins) {
      const auto* component = context_.catalog.base_component(pin.name);
      if (component != nullptr && reasons.contains(component->name))
        reasons.emplace(pin.name, reasons.at(component->name));
    }
    const auto moved = frameworks_.moved_text();
    list_changed_pins(
        plan_, pins, reasons,
        moved.empty() ? "it does not go with the other requirements" : "it has to go with " + moved,
        context_.catalog);
    if (!pythons_.meets_pins(plan_.python)) {
      const auto* lacking = frameworks_.lacking(find_version(pythons_.pins()));
      plan_.changed_pins.push_back(
          {"python", range_text(pythons_.pins()), plan_.python.text(),
           lacking == nullptr
               ? "that is the Python at hand"
               : fmt::format("{} {} has no build for it", lacking->name, lacking->version)});
    }
    complete_stack(plan_, project_, context_);
  }

  const PlanRequest& request_;
  const project::Dependencies& project_;
  const Context& context_;
  SolverMemory memory_;
  Frameworks frameworks_;
  PythonChoice pythons_;
  CondaShare conda_;
  std::vector<ReadSource> local_;
  FileRequirements pins_;
  std::vector<Version> ranked_, tried_;  // Pythons.
  Version better_python_;
  bool compiles_archive_ = false;
  SetupPlan plan_;
  DirectRequirements direct_{project_, context_, memory_, frameworks_, pythons_, plan_};
};

}  // namespace

std::optional<FileRequirement> requirement_for_module(const std::string& module,
                                                      const project::Dependencies& project,
                                                      const Catalog& catalog) {
  const auto known = project::known_providers(module, catalog);
  const auto own_name = normal_distribution_name(before(module, "."));
  const auto* named = first_where(project.mentioned, [&](const FileRequirement& pin) {
    return !pin.location.starts_with('/') && !pin.is_without_cuda &&
           marker_holds(pin.marker, {}, "x86_64") &&
           (known.empty() ? pin.name == own_name && !pin.is_conda() : matches_any(pin.name, known));
  });
  // A name such as spconv-cu102 is that of one build, which is chosen later.
  if (named != nullptr && !cuda_in_tag(named->name).known()) return *named;
  const auto pins = formats::read_requirements_text(known.empty() ? "" : known[0]).pins;
  return pins.empty() ? std::nullopt : std::optional(pins[0]);
}

Result<SetupPlan> plan_setup(const PlanRequest& request, const Context& context) {
  return SetupPlanner(request, context).run();
}

Result<SetupPlan> plan_from_tables(const PlanRequest& request, const Context& context) {
  return SetupPlanner(request, context).from_tables();
}

}  // namespace cudamedic::setup
