#include "build/compiler_flags.hpp"

#include "util/ranges.hpp"

namespace cudamedic::build {
namespace {

// The arguments less these options, whose values go to `values`. A value follows `=`, a space
// within the argument, or is the next argument.
Strings without_options(const Strings& arguments, std::string_view names, Strings& values) {
  const auto options = words(names);
  Strings kept;
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    const auto& argument = arguments[at];
    const auto name = argument.substr(0, argument.find_first_of("= "));
    const bool is_passed_on = at > 0 && matches_any(arguments[at - 1], {"-X*", "--*-options"}) &&
                              !contains(arguments[at - 1], "=");
    if (is_passed_on || !has(options, name)) {
      kept.push_back(argument);
    } else if (name != argument) {
      values.push_back(argument.substr(name.size() + 1));
    } else if (at + 1 < arguments.size()) {
      values.push_back(arguments[++at]);
    }
  }
  return kept;
}

std::vector<GpuTarget> named_architectures(const Strings& values) {
  std::vector<GpuTarget> named;
  for (const auto& value : values) {
    for (const auto word : words(value, "=,[]\"\\ ")) {
      if (const auto target = parse_gpu_target(word)) named.push_back(*target);
    }
  }
  std::ranges::stable_sort(named, {}, &GpuTarget::sm);
  return named;
}

bool is_variant_for(const GpuTarget& variant, int sm) {
  return (variant.suffix == 'a' && variant.sm == sm) ||
         (variant.suffix == 'f' && variant.sm <= sm && variant.sm / 10 == sm / 10);
}

GpuTarget architecture_for(const GpuTarget& target, const std::vector<GpuTarget>& named,
                           const TargetPolicy& policy, bool keeps_minimum) {
  if (const auto* variant =
          first_where(named, [&](const auto& item) { return is_variant_for(item, target.sm); }))
    return *variant;
  if (named.empty()) return target;
  const GpuTarget* nearest = nullptr;
  for (const auto& item : named) {
    if (item.sm <= target.sm && item.sm / 10 == target.sm / 10) nearest = &item;
  }
  if (nearest != nullptr && has(policy.singled_out, nearest->sm) &&
      !has(policy.singled_out, target.sm))
    return *nearest;
  const auto& oldest = named.front();
  const bool has_only_variants = !has_with(named, &GpuTarget::suffix, '\0');
  const bool differs =
      any(policy.thresholds, [&](int sm) { return target.sm < sm && sm <= oldest.sm; });
  return has_only_variants || (target.sm < oldest.sm && (keeps_minimum || differs)) ? oldest
                                                                                    : target;
}

// arch=compute_60,code=sm_70 is how a source asks for warps that run in lockstep, as before Volta.
std::string lockstep_architecture(const Strings& values) {
  constexpr int kVolta = 70;
  for (const auto& value : values) {
    const auto pair = named_architectures({value});
    if (value.starts_with("arch=") && !pair.empty() && pair.front().sm < kVolta &&
        pair.back().sm >= kVolta)
      return std::to_string(pair.front().sm);
  }
  return "";
}

std::string number_of(const GpuTarget& target) {
  return std::to_string(target.sm) + (target.suffix == '\0' ? "" : std::string(1, target.suffix));
}

}  // namespace

Strings for_targets(const Strings& arguments, const TargetPolicy& policy, bool keeps_minimum) {
  const auto has_any = [&](const Strings& options) {
    return any(arguments,
               [&](const std::string& argument) { return matches_any(argument, options); });
  };
  Strings values;
  auto command = without_options(
      arguments, "-gencode --generate-code -arch --gpu-architecture -code --gpu-code", values);
  // A cubin is for one GPU, which the project has chosen.
  if (policy.targets.cubin.empty() || has_any({"-cubin", "--cubin"}) ||
      (values.empty() && !compiled_file(arguments).ends_with(".cu")))
    return arguments;

  const auto named = named_architectures(values);
  const auto* form =
      any(values, [](const std::string& value) { return contains(value, "lto_"); }) ? "lto" : "sm";
  const auto lockstep = lockstep_architecture(values);
  Strings codes;
  const auto add_code = [&](const GpuTarget& target, std::string_view kind) {
    const auto number = number_of(architecture_for(target, named, policy, keeps_minimum));
    const auto& source = lockstep.empty() ? number : lockstep;
    add_once(codes, fmt::format("-gencode=arch=compute_{},code={}_{}", source, kind,
                                kind == "compute" ? source : number));
  };
  if (has_any({"-ptx", "--ptx", "-optix-ir", "--optix-ir", "-E", "--preprocess", "-M", "-MM"})) {
    add_code(policy.targets.cubin.front(), "compute");
    append(command, codes);
    return command;
  }
  for (const auto& target : policy.targets.cubin) add_code(target, form);
  const auto threads = std::min<std::int64_t>(policy.threads, std::ssize(codes));
  for (const auto& target : policy.targets.ptx) add_code(target, "compute");

  command = without_options(command, "--threads -t", values);
  std::erase_if(command, [](const std::string& argument) {
    return matches_any(argument, {"-t[0-9]", "-t[0-9][0-9]"});
  });
  append(command, codes);
  if (threads > 1) command.push_back(fmt::format("--threads={}", threads));
  return command;
}

Strings without_fatal_warnings(const Strings& arguments, bool is_nvcc) {
  Strings kinds;
  auto command = is_nvcc ? without_options(arguments, "-Werror --Werror", kinds) : arguments;
  if (any(command,
          [](const std::string& argument) { return has(words(argument, "=,'\" "), "-Werror"); }))
    command.emplace_back(is_nvcc ? "-Xcompiler=-Wno-error" : "-Wno-error");
  return command;
}

std::string compiled_file(const Strings& arguments) {
  const auto* file = first_where(arguments, [](const std::string& argument) {
    return matches_any(argument, {"[!-]*.c", "[!-]*.cc", "[!-]*.cpp", "[!-]*.cxx", "[!-]*.cu"});
  });
  return file == nullptr ? "" : *file;
}

}  // namespace cudamedic::build
