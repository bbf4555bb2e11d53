#include "explain/explain.hpp"
#include "util/path.hpp"

namespace cudamedic::explain {
namespace {

std::string other_driver(const Symptom& mark, const Machine& machine) {
  const Version version(mark.fact("driver"));
  const auto& driver = machine.driver;
  if (version[0] < 300 || driver.is_assumed) return "";
  if (!machine.has_driver() && machine.gpus.empty())
    return fmt::format("it shows driver {}, and this machine has none", version);
  const auto own = driver.version();
  const bool differs =
      version.differs(own, 3) && version.differs(driver.library_version.or_else(own), 3);
  return differs ? fmt::format("it shows driver {}, and this machine has {}", version, own) : "";
}

std::string absent_folder(const Symptom& mark, const Machine& machine) {
  for (const auto* name : {"site", "toolkit"}) {
    const auto* folder = machine.named_file(mark.fact(name));
    if (folder != nullptr && folder->paths.empty())
      return fmt::format("it names {}, which is not on this machine", folder->name);
  }
  return "";
}

std::string other_torch(const Symptom& symptom, const Machine& machine) {
  const Version cuda(symptom.fact("torch_cuda"));
  const auto* torch = machine.framework("torch");
  // An isolated build has a torch of its own.
  if (torch == nullptr || !cuda.differs(torch->cuda, 2) || has(symptom.causes, "build-isolation"))
    return "";
  return fmt::format("its torch is for CUDA {}, and the one here for {}", cuda, torch->cuda);
}

std::string other_toolkit(const Symptom& symptom, const Machine& machine) {
  const Version cuda(symptom.causes[0].starts_with("toolkit-") ? symptom.fact("cuda") : "");
  const Version max_gcc(symptom.fact("max_gcc"));
  const bool is_detected = has(symptom.causes, "toolkit-framework-mismatch") && cuda.known();
  const auto could_be_it = [&](const Toolkit& toolkit) {
    return (!is_detected || !toolkit.version.differs(cuda, 2)) &&
           !toolkit.max_gcc.differs(max_gcc, 1);
  };
  if ((!is_detected && !max_gcc.known()) || any(machine.toolkits, could_be_it)) return "";
  return is_detected
             ? fmt::format("it shows CUDA {}, which is not on this machine", cuda)
             : fmt::format("its nvcc accepts gcc up to {}, which matches no toolkit here", max_gcc);
}

}  // namespace

Strings files_named_in(const LogVerdict& verdict) {
  Strings names;
  for (const auto& symptom : verdict.symptoms) {
    add_once(names, symptom.fact("header"));
    if (matches(file_name(symptom.fact("library")), "lib*.so*"))
      add_once(names, file_name(symptom.fact("library")));
  }
  for (const auto& mark : verdict.marks) {
    for (const auto* name : {"site", "toolkit"}) {
      if (mark.fact(name).starts_with('/')) add_once(names, mark.fact(name));
    }
  }
  std::erase(names, "");
  return names;
}

std::string python_named_in(const LogVerdict& verdict) {
  for (const auto& mark : verdict.marks) {
    const auto site = mark.fact("site");
    if (matches(site, "/*/lib*/python*/site-packages"))
      return parent_path(parent_path(parent_path(site)));
  }
  return "";
}

std::string sign_of_elsewhere(const LogVerdict& verdict, const Machine& machine) {
  Strings signs = {has(verdict.matched, "origin-windows") ? "it has Windows paths" : ""};
  // A kernel's log may go back to an earlier driver, so only the last one counts.
  std::string driver_sign;
  for (const auto& mark : verdict.marks) {
    if (mark.facts.contains("driver")) driver_sign = other_driver(mark, machine);
    signs.push_back(absent_folder(mark, machine));
  }
  signs.push_back(driver_sign);
  for (const auto& symptom : verdict.symptoms)
    append(signs, {other_torch(symptom, machine), other_toolkit(symptom, machine)});
  std::erase(signs, "");
  return signs.empty() ? "" : signs[0];
}

}  // namespace cudamedic::explain
