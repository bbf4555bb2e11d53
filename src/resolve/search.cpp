#include "resolve/search.hpp"

#include <tuple>

#include "catalog/compatibility.hpp"

namespace cudamedic {
namespace {

std::array<int, 4> rank_of(const Version& version) {
  return {version[0], version[1], version[2], version[3]};
}

// Past the driver's own CUDA, PTX cannot be compiled: so the newest up to it, else the least
// beyond.
std::tuple<bool, int> cuda_merit(const Version& cuda, const Version& drivers_own) {
  const int number = cuda[0] * 100 + cuda[1];
  return cuda > drivers_own ? std::tuple(false, -number) : std::tuple(true, number);
}

Version drivers_cuda(const Target& target, const Catalog& catalog) {
  if (target.jetpack != nullptr) return target.jetpack->cuda;
  const auto* release = release_of_driver(catalog, target.driver);
  return release == nullptr ? Version() : release->version;
}

// How far the options that are chosen already call for this one.
auto merit_after(const Option& option, const Solution& solution, const Problem& problem,
                 const Catalog& catalog) {
  int for_frameworks = 0;
  int for_libraries = 0;
  for (const auto& other : solution) {
    const auto preferred = other.release->preferred(option.name);
    if (preferred.size() < 2 || option.version.differs(preferred, 2)) continue;
    const int weight = other.name == "torch" ? 10 : 1;
    (is_framework(catalog, other.name) ? for_frameworks : for_libraries) += weight;
  }
  const bool is_cuda = option.name == "cuda";
  const auto at = std::ranges::find(problem.toolkits, option.version);
  const auto presence = is_cuda ? problem.toolkits.end() - at : 0;
  const bool is_within_driver =
      !is_cuda || !(option.version > drivers_cuda(problem.target, catalog));
  return std::tuple(for_frameworks, presence, is_within_driver, for_libraries);
}

bool asks_for(const Problem& problem, const std::string& name) {
  return any(problem.wishes, [&](const Wish& wish) { return wish.name == name && !wish.is_fixed; });
}

bool is_excluded(const Problem& problem, const Solution& solution) {
  const auto* cuda = chosen(solution, "cuda");
  return cuda != nullptr && any(problem.excluded, [&](const Exclusion& exclusion) {
           const auto* option = chosen(solution, exclusion.name);
           return option != nullptr && !option->version.differs(exclusion.version, 2) &&
                  cuda->version == exclusion.cuda;
         });
}

}  // namespace

const Option* chosen(const Solution& solution, std::string_view name) {
  return first_where(solution, [&](const Option& option) { return option.name == name; });
}

Strings Search::components(const Problem& problem) const {
  Strings names;
  for (const auto& component : catalog_->sources().components) {
    const auto is_it = [&](const auto& item) { return item.name == component.name; };
    const bool leads = any(problem.wishes, [&](const Wish& wish) {
      return catalog_->sources().component(wish.name)->follows == component.name;
    });
    if (component.is_framework &&
        (any(problem.wishes, is_it) || any(problem.installed, is_it) || leads))
      names.push_back(component.name);
  }
  const bool has_frameworks = !names.empty();
  const auto is_wished = [&](const std::string& name) { return asks_for(problem, name); };
  if (is_wished("tensorrt")) names.emplace_back("tensorrt");
  names.emplace_back("cuda");
  if (is_wished("cudnn") || is_wished("tensorrt") || has_frameworks) names.emplace_back("cudnn");
  if (is_wished("nccl")) names.emplace_back("nccl");
  if (is_wished("python") || has_frameworks) names.emplace_back("python");
  return names;
}

std::vector<Option> Search::wished(const Problem& problem, const std::string& name) {
  if (const auto* installed = chosen(problem.installed, name)) return {*installed};
  const auto* jetpack = problem.target.jetpack;
  auto options = jetpack == nullptr ? catalogue_.options(name, problem.wishes)
                                    : catalogue_.jetson_options(name, *jetpack, problem.wishes);
  std::erase_if(options, [&](const Option& option) {
    return any(problem.wishes,
               [&](const Wish& wish) { return wish.name == name && !meets(option, wish); });
  });
  const auto drivers_own = drivers_cuda(problem.target, *catalog_);
  const auto merit = [&](const Option& option) {
    const auto cuda = name == "cuda" ? option.version : option.built_with();
    // torch warns of a toolkit that is not its own, so the named one comes before a newer torch.
    const bool fits_named = !any(problem.wishes, [&](const Wish& wish) {
      return wish.name == "cuda" && !meets({"cuda", cuda, option.release}, wish);
    });
    const auto fit = cuda_merit(cuda, drivers_own);
    return std::tuple(fits_named || name != "torch",
                      rank_of(name == "cuda" ? Version() : option.version), fits_named,
                      std::get<0>(fit) && option.release->is_default, fit);
  };
  std::vector<std::pair<decltype(merit(options[0])), std::size_t>> order;
  order.reserve(options.size());
  for (std::size_t index = 0; index < options.size(); ++index)
    order.emplace_back(merit(options[index]), index);
  std::ranges::sort(order, std::greater());
  std::vector<Option> sorted;
  sorted.reserve(order.size());
  for (const auto& [unused, index] : order) sorted.push_back(std::move(options[index]));
  return sorted;
}

std::optional<Solution> Search::solve(const Problem& problem) {
  std::vector<std::vector<Option>> options;
  Domains domains;
  for (const auto& name : components(problem)) {
    auto& domain = domains.emplace_back();
    const bool may_be_bundled = name == "cudnn" && !asks_for(problem, name);
    // The driver that a cuDNN needs rests on one report, too little to hold a framework back.
    auto target = problem.target;
    if (may_be_bundled) target.driver = {};
    for (const auto& option : options.emplace_back(wished(problem, name))) {
      if (objection(option, target, *catalog_).empty()) domain.push_back(&option);
    }

    // Null stands for doing without: cuDNN is only for what needs one and brings none.
    if (may_be_bundled) domain.insert(domain.begin(), nullptr);
  }
  Solution solution;
  return extend(problem, domains, solution) ? std::optional(solution) : std::nullopt;
}

// NOLINTNEXTLINE(misc-no-recursion): once for each component.
bool Search::extend(const Problem& problem, const Domains& domains, Solution& solution) const {
  if (domains.empty()) return true;
  if (any(domains, [](const auto& domain) { return domain.empty(); })) return false;
  auto domain = domains.front();
  if (domain.front() == nullptr) {
    const bool is_needed = any(solution, [](const Option& option) {
      return option.release->needs.contains("cudnn") && !option.release->brings_cudnn &&
             !option.is_installed;
    });
    // Frameworks that bring their own still have to agree on one, which the GPU can run.
    const bool is_brought = any(solution, [](const Option& option) {
      return option.release->brings_cudnn && !option.is_installed;
    });
    if (!is_needed)
      return (domain.size() > 1 || !is_brought) &&
             extend(problem, {domains.begin() + 1, domains.end()}, solution);
    std::erase_if(domain, [&](const Option* option) {
      return option == nullptr || !objection(*option, problem.target, *catalog_).empty();
    });
  }
  if (!domain.empty() && (domain[0]->name == "cuda" || domain[0]->name == "cudnn")) {
    std::ranges::stable_sort(domain, std::greater(), [&](const Option* option) {
      return merit_after(*option, solution, problem, *catalog_);
    });
  }
  for (const auto* option : domain) {
    Domains rest(domains.begin() + 1, domains.end());
    for (auto& later : rest) {
      std::erase_if(
          later, [&](const Option* other) { return other != nullptr && !agree(*option, *other); });
    }
    solution.push_back(*option);
    if (!is_excluded(problem, solution) && extend(problem, rest, solution)) return true;
    solution.pop_back();
  }
  return false;
}

}  // namespace cudamedic
