// What a bug report mentions, though no rule reads it.

#include "formats/fields.hpp"
#include "probe/probes.hpp"
#include "util/path.hpp"

namespace cudamedic::probe {
namespace {

void describe_processor(os::Reader& reader, std::map<std::string, std::string>& details) {
  const auto text = reader.text("/proc/cpuinfo", 16384);
  for (const auto* name : {"model name", "vendor_id", "cpu cores", "siblings", "cache size",
                           "flags", "Features", "bugs"})
    details[std::string("CPU ") + name] = formats::field(text, name);
  details["CPU NUMA nodes"] = trim(reader.text("/sys/devices/system/node/online"));
}

void describe_torch(os::Reader& reader, const Package& torch,
                    std::map<std::string, std::string>& details) {
  const auto text = reader.text(torch.path + "/version.py");
  for (const auto* name : {"__version__", "debug", "git_version", "hip", "xpu"})
    details["torch " + std::string(trim(name, "_"))] =
        formats::python_value(text, name).value_or("");
  if (reader.exists(torch.path + "/include/xnnpack.h")) details["torch XNNPACK"] = "True";
}

bool is_related_package(std::string_view name) {
  return matches_any(
      name, {"*torch*",        "numpy*",  "scipy",   "*triton*",     "optree",   "onnx*",
             "mypy*",          "flake8*", "mkl*",    "magma*",       "*blas*",   "*cuda*",
             "libcu[bdfprs]*", "libnv*",  "*cudnn*", "nccl",         "nvidia-*", "*nvtx*",
             "intel-*",        "oneccl*", "tbb*",    "*tensorflow*", "keras",    "setuptools"});
}

}  // namespace

// With these, a report holds everything that PyTorch's collect_env prints.
void probe_details(SurveyState& survey) {
  auto& reader = survey.reader;
  auto& machine = survey.machine;
  auto& details = machine.details;
  describe_processor(reader, details);
  if (const auto* torch = machine.framework("torch")) describe_torch(reader, *torch, details);
  for (const auto& distribution : survey.distributions) {
    if (is_related_package(distribution.name))
      details.emplace("pip " + distribution.name, distribution.version);
  }
  if (const auto& python = machine.python) {
    const auto header = survey.first_existing(
        {python->base_prefix}, {"include/python" + python->version.text() + "*/patchlevel.h"});
    if (!header.empty())
      details["Python"] =
          formats::macro_version(reader.text(header),
                                 {"PY_MAJOR_VERSION", "PY_MINOR_VERSION", "PY_MICRO_VERSION"})
              .text();
    for (const auto& path : reader.glob(python->prefix, "conda-meta/*.json")) {
      const auto record = formats::read_conda_file_name(file_name(path));
      if (is_related_package(record.name))
        details["conda " + record.name] = record.version + " " + record.build;
    }
  }
  std::erase_if(details, [](const auto& detail) { return detail.second.empty(); });
}

}  // namespace cudamedic::probe
