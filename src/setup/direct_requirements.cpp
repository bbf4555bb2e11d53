#include "setup/direct_requirements.hpp"

#include "util/path.hpp"

namespace cudamedic::setup {

FileRequirements applying_to(const Version& python, FileRequirements pins, const Context& context) {
  const auto newest = python.known() ? Version::of({python[0], python[1], 99}) : Version();
  std::erase_if(pins, [&](const FileRequirement& pin) {
    return !marker_holds(pin.marker, newest, context.machine.platform.architecture) ||
           (marker_tests(pin.marker, "extra") && !project::is_lock_file(pin.origin));
  });
  for (auto& pin : pins) pin.marker.clear();
  return pins;
}

bool is_advice(const FileRequirement& pin, const SetupPlan& plan,
               const project::Dependencies& project) {
  return has_named(plan.added, pin.name) || has(project.advisory_files, pin.origin);
}

void DirectRequirements::provide(const ReadSource& source, PackageRequest& request) {
  if (!any(sources_, [&](const auto& other) { return other.planned.name == source.planned.name; }))
    sources_.push_back(source);
  add_once(request.provided, source.planned.name);
  append(request.requirements, applying_to(plan_.python, source.requirements, context_));
  append(request.requirements, build_needs(source.planned));
  if (source.compiles) pythons_.need_headers();
}

void DirectRequirements::place_wheel(FileRequirement& pin) {
  const auto* component = context_.catalog.base_component(pin.name);
  const bool is_for_torch =
      matches_any(pin.label, {"*torch*", "pt[0-9]*"}) && !frameworks_.moved_text().empty();
  const bool is_outside = !is_within_sources(pin.location, context_);
  if (is_outside)
    add_once(plan_.left_out,
             {public_url(pin.location),
              "--source does not include it, so that version comes from the index"});
  if (is_outside || is_for_torch ||
      (component != nullptr && component->is_framework() && !pin.location.starts_with('/')))
    pin.location.clear();
}

Result<void> DirectRequirements::read(PackageRequest& request) {
  auto& pins = request.requirements;
  for (std::size_t at = 0; at < pins.size() && at < formats::kMostPins; ++at) {
    if (const auto* locked = find_named(project_.all.locked, pins[at].name);
        locked != nullptr && !locked->location.empty() && !pins[at].location.empty())
      pins[at].location = locked->location + (contains(pins[at].location, "#")
                                                  ? "#" + std::string(after(pins[at].location, "#"))
                                                  : "");
    if (!pins[at].index.empty() && !context_.sources.is_confined())
      pins[at].location =
          TRY(memory_.index.wheel(pins[at].name, pins[at].specifiers, plan_.python, pins[at].index))
              .address;
    if (pins[at].location.empty()) continue;
    if (contains(pins[at].location, ".whl")) {
      place_wheel(pins[at]);
      continue;
    }
    const auto pin = pins[at];
    pins[at].name.clear();
    if (has(request.provided, pin.name)) continue;
    if (pin.location.starts_with('/') && !os::live_reader().is_file(pin.location))
      return fail(Error::Kind::refused, "{} names {}, which holds no package", pin.origin,
                  pin.location);
    if (is_advice(pin, plan_, project_) && !is_within_sources(pin.location, context_)) {
      add_once(plan_.left_out, {pin.name, "it comes from a host that --source does not include"});
      continue;
    }
    if (!read_.contains(pin.location)) read_[pin.location] = TRY(read_direct_source(pin, context_));
    provide(read_.at(pin.location), request);
  }
  std::erase_if(pins, [](const FileRequirement& pin) { return pin.name.empty(); });
  return {};
}

}  // namespace cudamedic::setup
