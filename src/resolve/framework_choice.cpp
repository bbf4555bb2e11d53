#include "resolve/framework_choice.hpp"

#include "catalog/compatibility.hpp"
#include "resolve/search.hpp"

namespace cudamedic::resolve {
namespace {

class FrameworkChooser {
 public:
  FrameworkChooser(const FrameworkWish& wish, const FrameworkLimits& limits, const Catalog& catalog)
      : wish_(wish),
        limits_(limits),
        catalog_(catalog),
        search_(catalog),
        all_(search_.source().candidates(wish.name, {})) {
    for (const auto& candidate : all_) add_once(series_, candidate.version.first(2));
    std::ranges::sort(series_, sorts_before);
    wanted_ = wish.version;
    for (const auto& candidate : wish.version.known() ? Candidates() : all_) {
      if (satisfies(candidate.version, wish.specifiers))
        wanted_ = std::max(wanted_, candidate.version, sorts_before);
    }
    wanted_ = wanted_.or_else(find_version(wish.specifiers, 1));
    // A release that the tables lack is judged by the one before it.
    for (const auto& candidate : all_) {
      if (candidate.version <= wanted_) model_ = std::max(model_, candidate.version, sorts_before);
    }
  }

  Result<FrameworkChoice> run() {
    std::ranges::stable_sort(all_, {},
                             [&](const Candidate& candidate) { return distance(candidate); });
    std::string reason;
    for (const auto& candidate : all_) {
      const auto objection = objection_to(candidate);
      if (reason.empty()) reason = objection;
      if (!objection.empty()) continue;
      const bool is_wanted = candidate.version == model_;
      if (reason.empty() && !is_wanted)
        reason = fmt::format("{} {} is older than any release that cudamedic knows to run",
                             wish_.name, wanted_);
      return FrameworkChoice{
          wish_.name,         is_wanted ? wanted_ : candidate.version, candidate.built_with(),
          *candidate.release, is_wanted && wanted_ != model_,          reason};
    }
    return fail(Error::Kind::refused, "no release of {} runs here: {}", wish_.name, reason);
  }

 private:
  [[nodiscard]] std::ptrdiff_t place_of(const Version& version) const {
    return std::ranges::lower_bound(series_, version.first(2), sorts_before) - series_.begin();
  }

  [[nodiscard]] std::array<std::ptrdiff_t, 7> distance(const Candidate& candidate) const {
    const auto cuda = candidate.built_with();
    const bool is_wanted = candidate.version == model_;
    const auto rank = [](bool is_worse) { return is_worse ? 1 : 0; };
    // Another version's own default build is the better known one.
    return {rank(!is_wanted) + rank(!is_wanted && !satisfies(candidate.version, wish_.specifiers)),
            std::abs(place_of(candidate.version) - place_of(wanted_)),
            -(candidate.version[1] * 1000 + candidate.version[2]),
            rank(is_wanted && cuda.differs(wish_.cuda, 2)),
            rank(is_wanted && cuda.differs(wish_.cuda, 1)) +
                rank(wish_.name != "torch" && cuda.differs(wish_.cuda, 1)),
            rank(!candidate.release->is_default),
            -(cuda[0] * 100 + cuda[1])};
  }

  std::string objection_to(const Candidate& candidate) {
    if (auto text = conflict_text(candidate, limits_.target, catalog_); !text.empty()) return text;
    const auto name = candidate_text(candidate, catalog_);
    const auto& needs = candidate.release->needs;
    if (needs.contains("python") && !satisfies(limits_.python.first(2), needs.at("python")))
      return fmt::format("{} has no build for Python {}", name, limits_.python.first(2));
    const Constraints constraints{
        .requirements = {{wish_.name, "==" + candidate.version.text(), "", candidate.built_with()}},
        .target = limits_.target};
    if (!search_.solve(constraints))
      return name + " needs a CUDA or a cuDNN that does not run on this GPU and driver";
    const auto text = limits_.objection ? limits_.objection(wish_.name, *candidate.release) : "";
    return text.empty() ? "" : name + " " + text;
  }

  const FrameworkWish& wish_;
  const FrameworkLimits& limits_;
  const Catalog& catalog_;
  Search search_;
  Candidates all_;
  std::vector<Version> series_;
  Version wanted_, model_;
};

}  // namespace

Result<FrameworkChoice> choose_framework(const FrameworkWish& wish, const FrameworkLimits& limits,
                                         const Catalog& catalog) {
  return FrameworkChooser(wish, limits, catalog).run();
}

}  // namespace cudamedic::resolve
