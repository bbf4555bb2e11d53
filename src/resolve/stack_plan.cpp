#include "resolve/stack_plan.hpp"

#include <fmt/format.h>

#include "catalog/compatibility.hpp"
#include "resolve/conflict.hpp"
#include "resolve/pieces.hpp"
#include "resolve/system_driver.hpp"

namespace cudamedic {
namespace {

Wish series_wish(const std::string& name, const Version& version, const std::string& origin) {
  return {
      .name = name, .versions = "==" + version.text() + ".*", .origin = origin, .is_real = true};
}

// The request's wishes must hold. What the machine has already is added to them one by one, and
// each stays only if a stack remains.
class Planner {
 public:
  Planner(const Request& request, const Machine& machine, const Catalog& catalog)
      : request_(&request), machine_(&machine), catalog_(&catalog), search_(catalog) {}

  StackPlan run() {
    plan_.notes = request_->notes;
    plan_.left_out = request_->left_out;
    describe_target();
    take_wishes();
    const auto first = plan_.reasons.empty() ? search_.solve(problem_) : std::nullopt;
    if (!first) {
      if (plan_.reasons.empty() && request_->excluded.empty())
        explain_conflict(search_, problem_, plan_);
      return plan_;
    }
    solution_ = *first;
    keep_default_toolkit();
    if (!request_->makes_environment && problem_.target.jetpack == nullptr) keep_python();
    add_companions();
    keep_default_libraries();
    add_pieces({problem_, solution_, driver_, uses_own_python_}, *request_, *machine_, search_,
               plan_);
    if (!plan_.reasons.empty()) plan_.pieces.clear();
    return plan_;
  }

 private:
  void describe_target() {
    auto& target = problem_.target;
    const auto& platform = machine_->platform;
    target.jetpack = request_->jetpack;
    if (target.jetpack != nullptr) plan_.jetpack = target.jetpack->version;
    if (platform.jetson && target.jetpack == nullptr)
      plan_.reasons = {
          fmt::format("this Jetson's L4T {} is of no JetPack that cudamedic knows, and other "
                      "builds do not run on it",
                      platform.jetson->l4t)};
    if (target.jetpack != nullptr) return;
    target.glibc = platform.glibc;
    target.is_arm = platform.architecture == "aarch64";
    // A stack outlives this shell's CUDA_VISIBLE_DEVICES, unless that picks among the GPUs.
    const bool sees_some = !machine_->visible_gpus().empty();
    for (const auto& gpu : machine_->gpus) {
      const bool is_listed = any(target.gpus, [&](const Gpu& other) { return other.sm == gpu.sm; });
      if (gpu.sm != 0 && !is_listed && (gpu.is_visible() || !sees_some)) target.gpus.push_back(gpu);
    }
    if (target.gpus.empty())
      plan_.assumptions.emplace_back(
          "no GPU is known, so one that these versions support is assumed; name yours with --gpu "
          "sm_NN");
    const auto driver = machine_->driver.effective_version();
    const bool replaces_driver = request_->wish("driver") != nullptr;
    if (replaces_driver) {
      driver_ = choose_driver(*request_, *machine_, *catalog_, plan_);
      if (driver_) target.driver = driver_->version;
    } else if (driver.known()) {
      target.driver = driver;
      if (const auto why = driver_objection(*machine_, *catalog_); !why.empty()) {
        plan_.reasons = {fmt::format("the driver is {}", driver), why};
        plan_.nearest_change = "replace it, with `cudamedic install --system driver`";
      }
    } else {
      // The driver that is yet to come cannot be newer than the GPU's last.
      target.driver = last_driver_for(target.gpus, *catalog_);
      plan_.assumptions.emplace_back(
          "no driver is known, so the newest that suits is assumed; name yours with --driver "
          "VERSION");
    }
  }

  void take_wishes() {
    problem_.excluded = request_->excluded;
    for (const auto& wish : request_->wishes) {
      const auto* component = catalog_->sources().component(wish.name);
      if (component->is_framework && problem_.target.jetpack != nullptr) {
        plan_.notes.push_back(
            fmt::format("generic wheels of {} do not use a Jetson's GPU: take NVIDIA's build for "
                        "JetPack {} from https://docs.nvidia.com/deeplearning/frameworks/ or "
                        "https://elinux.org/Jetson_Zoo",
                        component->title, plan_.jetpack));
      } else if (wish.name != "gcc" && wish.name != "driver") {
        problem_.wishes.push_back(wish);
      }
    }
    if (problem_.target.jetpack != nullptr &&
        !any(problem_.wishes, [](const Wish& wish) { return wish.name != "python"; }))
      append(problem_.wishes, {{"cudnn"}, {"tensorrt"}});
    if (request_->makes_environment && request_->wish("python") == nullptr)
      problem_.wishes.push_back({"python"});
    add_fixed_limits();
    if (!is_for_libraries()) return;
    for (const auto& toolkit : machine_->toolkits) {
      if (!can_serve(toolkit)) continue;
      problem_.toolkits.insert(
          toolkit.is_active ? problem_.toolkits.begin() : problem_.toolkits.end(), toolkit.version);
    }
  }

  void add_fixed_limits() {
    const auto limit = [&](const std::string& name, const std::string& versions,
                           const std::string& origin) {
      problem_.wishes.push_back(
          {.name = name, .versions = versions, .origin = origin, .is_fixed = true});
    };
    if (problem_.target.jetpack != nullptr) return;
    const auto* packaged = packaged_for(*catalog_, machine_->platform);
    if (request_->is_for_system && packaged != nullptr && !problem_.wishes.empty()) {
      const auto origin = "NVIDIA's repository for " + machine_->platform.name + " has";
      limit("cuda", packaged->cuda, origin);
      for (const auto& [name, versions] : packaged->libraries) limit(name, versions, origin);
    }
    const auto* gcc = request_->wish("gcc");
    const auto major = gcc == nullptr || !gcc->versions.starts_with("==")
                           ? Version()
                           : find_version(gcc->versions, 1).first(1);
    const auto* first = first_where(catalog_->cuda().releases,
                                    [&](const auto& release) { return release.gcc >= major; });
    if (first != nullptr)
      limit("cuda", ">=" + first->version.text(), fmt::format("gcc {} needs", major));
  }

  // Whether the request only adds to a toolkit, so that one which is there will do.
  [[nodiscard]] bool is_for_libraries() const {
    return request_->extends_default && request_->wish("cuda") == nullptr &&
           !any(request_->wishes,
                [&](const Wish& wish) { return is_framework(*catalog_, wish.name); });
  }

  [[nodiscard]] bool can_serve(const Toolkit& toolkit) const {
    return toolkit.can_build() && toolkit.layout != "wheel" && toolkit.layout != "conda" &&
           machine_->store.part_at(toolkit.path) == nullptr;
  }

  bool try_problem(Problem problem) {
    auto solution = search_.solve(problem);
    if (!solution) return false;
    problem_ = std::move(problem);
    solution_ = std::move(*solution);
    return true;
  }

  bool try_wishes(const std::vector<Wish>& wishes) {
    auto problem = problem_;
    append(problem.wishes, wishes);
    return try_problem(std::move(problem));
  }

  [[nodiscard]] const Stack* default_stack() const {
    return request_->extends_default && !request_->is_for_system
               ? machine_->store.stack(machine_->store.default_stack)
               : nullptr;
  }

  void keep_default_toolkit() {
    if (const auto* stack = default_stack(); stack != nullptr && is_for_libraries())
      try_wishes({series_wish("cuda", stack->cuda, "the default stack")});
  }

  void keep_default_libraries() {
    const auto* stack = default_stack();
    if (stack == nullptr || chosen(solution_, "cuda")->version != stack->cuda) return;
    for (const auto& part : machine_->store.parts_of(*stack)) {
      if (part.name == "cuda" || part.name == "gcc" || request_->wish(part.name) != nullptr)
        continue;
      auto kept = series_wish(part.name, part.version.first(3), "the default stack");
      kept.cuda = part.cuda;
      // A later release may have stored a component that this one does not know.
      if (catalog_->sources().component(part.name) == nullptr ||
          !try_wishes({series_wish("cuda", stack->cuda, "the default stack"), kept}))
        plan_.notes.push_back(fmt::format("the default stack's {} {} does not go with this one",
                                          component_title(*catalog_, part.name), part.version));
    }
  }

  void keep_python() {
    for (const auto& package : machine_->packages) {
      const auto* component = catalog_->sources().component(package.framework);
      if (component == nullptr || !component->is_framework || !component->follows.empty() ||
          !package.uses_cuda() || !package.cuda.known() ||
          chosen(solution_, package.framework) != nullptr)
        continue;
      auto problem = problem_;
      const auto option = problem.installed.emplace_back(search_.catalogue().installed(package));
      if (!try_problem(std::move(problem))) note_misfit(option);
    }
    const auto& python = machine_->python;
    const bool needs_python = any(solution_, [&](const Option& option) {
      return is_framework(*catalog_, option.name) && !option.is_installed;
    });
    if (!needs_python || !python || !python->version.known()) return;
    uses_own_python_ = try_wishes({series_wish("python", python->version.first(2), "")});
    if (!uses_own_python_)
      plan_.notes.push_back(
          fmt::format("this machine's Python {} does not go with it; `cudamedic install --env DIR` "
                      "with the same specs makes an environment that does",
                      python->version));
  }

  void note_misfit(const Option& installed) {
    auto why = objection(installed, problem_.target, *catalog_);
    const auto* rival =
        first_where(solution_, [&](const Option& other) { return !agree(installed, other); });
    if (why.empty() && rival != nullptr) why = disagreement(installed, *rival, *catalog_);
    if (why.empty()) why = option_text(installed, *catalog_) + " does not go with this stack";
    plan_.notes.push_back(
        fmt::format("{}; add {} to the specs for a build that fits", why, installed.name));
  }

  void add_companions() {
    for (const auto& component : catalog_->sources().components) {
      const auto* leader = chosen(solution_, component.follows);
      if (leader == nullptr || leader->is_installed || chosen(solution_, component.name) != nullptr)
        continue;
      // A companion never holds its leader back.
      auto problem = problem_;
      append(problem.wishes,
             {{leader->name, "==" + leader->version.text(), "", leader->built_with()},
              {component.name}});
      const auto solution = search_.solve(problem);
      const bool is_packaged =
          solution && (request_->source != part_source::kCondaForge ||
                       !(chosen(*solution, component.name)->version < component.conda_since));
      if (is_packaged) {
        solution_.push_back(*chosen(*solution, component.name));
        *first_where(solution_, [](const Option& option) { return option.name == "python"; }) =
            *chosen(*solution, "python");
      }
    }
  }

  const Request* request_;
  const Machine* machine_;
  const Catalog* catalog_;
  Search search_;
  Problem problem_;
  Solution solution_;
  std::optional<Piece> driver_;
  bool uses_own_python_ = false;
  StackPlan plan_;
};

}  // namespace

StackPlan plan_stack(const Request& request, const Machine& machine, const Catalog& catalog) {
  // A working driver is left alone unless the specs name another, or need a newer one.
  const auto* driver = request.wish("driver");
  const auto present = machine.driver.effective_version();
  const bool is_asked_for =
      driver != nullptr &&
      (driver->versions.starts_with("==") ? find_version(driver->versions, 1)[0] == present[0]
                                          : satisfies(present, driver->versions));
  if (is_asked_for &&
      (request.wishes.size() > 1 ? machine.driver.is_loaded : machine.driver.works())) {
    auto without = request;
    std::erase_if(without.wishes, [](const Wish& wish) { return wish.name == "driver"; });
    without.notes.push_back(fmt::format("driver {} is enough for this, so it stays{}", present,
                                        is_driver_newest(machine, catalog)
                                            ? ""
                                            : "; to replace it, name another as driver@BRANCH"));
    if (auto plan = Planner(without, machine, catalog).run(); !plan.pieces.empty()) return plan;
  }
  return Planner(request, machine, catalog).run();
}

}  // namespace cudamedic
