#include <set>

#include "catalog/compatibility.hpp"
#include "packaging/plan_commands.hpp"
#include "store/acquire.hpp"
#include "util/path.hpp"

namespace cudamedic::store {
namespace {

class PartFinder {
 public:
  PartFinder(resolve::Request request, const Machine& machine, const GivenFiles& files,
             const FindOptions& options, SourceContext& context)
      : request_(std::move(request)),
        machine_(machine),
        files_(files),
        options_(options),
        context_(context),
        cached_(cached_parts(context)) {}

  // A source may lack a version that the tables list. Each such version is excluded, and the
  // request is resolved again.
  Result<LocatedStack> run() {
    const bool has_frameworks = any(request_.requirements, [&](const Requirement& requirement) {
      return is_framework(*context_.catalog, requirement.name);
    });
    const bool names_toolkit = request_.requirement("cuda") != nullptr;
    const bool has_only_files = !has_frameworks && !names_toolkit &&
                                std::ranges::all_of(request_.requirements, &Requirement::is_real);
    auto located = attempt(!has_only_files);
    if (located || names_toolkit || has_only_files || first_miss_.component->name != "cuda")
      return located;
    // Try again without the toolkit: a library can serve one that is installed later, and some
    // frameworks bring their own runtime.
    request_.excluded.clear();
    auto without = attempt(false);
    const auto* cudnn = without ? without->plan.component("cudnn") : nullptr;
    const bool stands_alone = request_.makes_environment && cudnn != nullptr &&
                              cudnn->provider == ResolvedComponent::Provider::python;
    return without && (has_frameworks ? stands_alone : !outage_) ? without : located;
  }

 private:
  Result<LocatedStack> attempt(bool fetches_toolkit) {
    while (true) {
      LocatedStack located{packaging::plan_stack(request_, machine_, *context_.catalog)};
      auto& plan = located.plan;
      if (plan.components.empty())
        return request_.excluded.empty() ? Result<LocatedStack>(located) : missing_parts_error();
      if (!TRY(gather(located, fetches_toolkit))) continue;
      if (outage_)
        plan.notes.push_back(
            "only stored and cached parts are used, since the source is unreachable: " +
            outage_->message);
      return located;
    }
  }

  Result<bool> gather(LocatedStack& located, bool fetches_toolkit) {
    auto& plan = located.plan;
    const auto cuda = plan.component("cuda")->version.first(2);
    bool is_whole = true;
    for (auto& item : plan.components) {
      if (item.provider != ResolvedComponent::Provider::store) continue;
      const bool is_toolkit = item.name == "cuda";
      const PartRequest needed{context_.catalog->planned_component(item.name),
                               item.version,
                               item.versions,
                               cuda,
                               {request_.is_runtime_only && item.name != "gcc",
                                is_toolkit ? options_.extras : Strings()}};
      const bool is_optional = is_toolkit
                                   ? !fetches_toolkit
                                   : item.name == "gcc" && request_.requirement("gcc") == nullptr;
      auto part =
          find(needed, is_optional, !located.parts.empty() && located.parts[0].name == "cuda");
      if (part) {
        found_.insert(item.name);
        item.version = part->version.first(3);
        located.parts.push_back(std::move(*part));
      } else if (is_optional) {
        plan.notes.push_back(fmt::format(
            "{} is left out; to get it, add {}@{} to the specs{}", needed.text(), item.name,
            item.version, is_toolkit ? "" : ", which needs micromamba, mamba or conda"));
      } else {
        // Every missing library is looked for, so that the error can name them all.
        auto noted = note_miss(needed, part.error());
        if (!noted || is_toolkit) return noted;
        is_whole = false;
      }
    }
    return is_whole;
  }

  Result<bool> note_miss(const PartRequest& needed, const Error& error) {
    if (first_miss_.component == nullptr) first_miss_ = needed;
    last_miss_ = needed;
    if (error.kind == Error::Kind::unavailable) outage_ = error;
    if (error.kind != Error::Kind::absent && !outage_) return fail(error);
    request_.excluded.push_back({needed.component->name, needed.version, needed.cuda});
    // The first miss is the newest version, which is the one to suggest downloading by hand.
    if (!missed_.contains(needed.component->name)) missed_.emplace(needed.component->name, needed);
    return false;
  }

  Result<Part> find(const PartRequest& needed, bool is_optional, bool has_toolkit) {
    if (auto part = files_.find(needed, context_)) return part;
    const bool is_compiler = needed.component->name == "gcc";
    const auto* requirement = request_.requirement(needed.component->name);
    const auto fits = [&](const Part& part) {
      return part.name == needed.component->name && needed.accepts(part.version) &&
             !part.is_for_lock_only && has_consistent_version(part) &&
             build_serves(part.cuda, needed.cuda) && part.architecture == context_.architecture() &&
             (part.selection.covers(needed.selection) ||
              (requirement == nullptr && part.source == part_source::kFile)) &&
             (request_.source.empty() || part.source == request_.source || is_compiler ||
              requirement == nullptr);
    };
    const auto& store = machine_.store;
    if (const auto* stack = store.stack(store.default_stack);
        stack != nullptr && options_.uses_store) {
      if (const auto* part = store.part_of(*stack, needed.component->name);
          part != nullptr && fits(*part))
        return *part;
    }
    for (const auto& parts : {options_.uses_store ? store.parts : std::vector<Part>(), cached_}) {
      const auto found = std::ranges::find_if(parts.rbegin(), parts.rend(), fits);
      if (found != parts.rend()) return *found;
    }
    // Do not contact conda-forge for an optional compiler if the user chose another source.
    const bool may_ask = is_compiler && has_toolkit && !options_.is_mirrored &&
                         (request_.source.empty() || request_.source == part_source::kCondaForge);
    if (context_.is_offline || outage_ || (is_optional && !may_ask)) return not_available();
    return source_of(needed).find(needed, context_);
  }

  // Only conda-forge has compilers.
  [[nodiscard]] const PackageSource& source_of(const PartRequest& needed) const {
    if (needed.component->name == "gcc") return conda_forge_source();
    const auto* named = package_source(request_.source);
    return named == nullptr ? nvidia_source() : *named;
  }

  [[nodiscard]] std::string alternatives(const PartRequest& needed) const {
    const auto& component = *needed.component;
    const auto* source = &source_of(last_miss_);
    if (machine_.platform.jetson) return "JetPack's own comes with `cudamedic install --system`";
    if (source == &pypi_source() && component.name == "cuda" && needed.cuda[0] < 13)
      return "wheels hold nvcc only from CUDA 13 on, so add --runtime-only or try another --source";
    if (component.page.empty() || source != &nvidia_source())
      return "try another --source or version";
    const auto file =
        replace_all(replace_all(component.login_file, "{version}", needed.version.text()), "{cuda}",
                    needed.cuda.text());
    return fmt::format("download {} from {}{}, and add --file with its path", file, component.page,
                       component.name == "cuda" ? "" : ", which needs a login");
  }

  [[nodiscard]] tl::unexpected<Error> missing_parts_error() const {
    if (outage_) {
      auto error = *outage_;
      if (request_.source.empty() && !options_.is_mirrored)
        error.message += "; --mirror, --source conda-forge and --source pypi are alternatives";
      return fail(error);
    }
    // The search ends on older toolkits, so the libraries that were missed are the likelier cause.
    std::vector<PartRequest> missing;
    for (const auto& [name, needed] : missed_) {
      if (name != "cuda" && !found_.contains(name)) missing.push_back(needed);
    }
    if (missing.empty()) missing.push_back(first_miss_);
    if (context_.is_offline) return not_cached(missing[0].text(), "install");
    Strings gaps;
    Strings ways;
    for (const auto& needed : missing) {
      auto versions = context_.seen[needed.component->name];
      std::ranges::sort(versions, sorts_before);
      Strings series;
      for (const auto& version : versions)
        add_once(series, version.first(versions.size() > 8 ? 2 : 3).text());
      gaps.push_back(needed.text() +
                     (series.empty() ? "" : " (it lists " + join(series, ", ") + ")"));
      add_once(ways, alternatives(needed));
    }
    return fail({.kind = Error::Kind::refused,
                 .message = fmt::format("{} has no {}, so nothing was downloaded; {}",
                                        source_of(last_miss_).title(context_),
                                        join(gaps, " and no "), join(ways, "; ")),
                 .output = context_.solver_output});
  }

  resolve::Request request_;
  const Machine& machine_;
  const GivenFiles& files_;
  const FindOptions& options_;
  SourceContext& context_;
  std::vector<Part> cached_;
  PartRequest first_miss_, last_miss_;
  std::map<std::string, PartRequest> missed_;
  std::set<std::string> found_;
  std::optional<Error> outage_;
};

}  // namespace

Result<LocatedStack> find_parts(resolve::Request request, const Machine& machine,
                                const GivenFiles& files, const FindOptions& options,
                                SourceContext& context) {
  return PartFinder(std::move(request), machine, files, options, context).run();
}

}  // namespace cudamedic::store
