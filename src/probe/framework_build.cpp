#include "probe/framework_build.hpp"

#include <fmt/format.h>

#include "catalog/compatibility.hpp"
#include "formats/fields.hpp"
#include "probe/gpu_code_file.hpp"
#include "probe/owners.hpp"
#include "util/path.hpp"
#include "util/ranges.hpp"
#include "version/cuda_tag.hpp"

namespace cudamedic::probe {
namespace {

void apply_tags(std::string_view text, Package& package) {
  const auto local = after(text, "+");
  if (const auto cuda = cuda_in_tag(text); cuda.known()) {
    package.accelerator = "cuda";
    package.cuda = cuda;
  }
  for (const auto* other : {"cpu", "rocm", "xpu"}) {
    if (local.starts_with(other)) package.accelerator = other;
  }
}

// The lower bound in a requirement such as "<10.0,>=9.8".
Version lowest_allowed(std::string_view specifiers) {
  for (const auto clause : words(specifiers, ",")) {
    if (!trim(clause).starts_with('<') && !trim(clause).starts_with('!'))
      return find_version(clause, 1);
  }
  return {};
}

std::vector<PackageRequirement> requirements_of(os::Reader& reader,
                                                const Distribution& distribution) {
  if (distribution.metadata_folder.empty()) return {};
  return formats::read_requires_dist(
      reader.text(distribution.metadata_folder + "/METADATA", 1U << 16U));
}

void apply_requirements(const std::vector<PackageRequirement>& requirements, Package& package) {
  for (const auto& requirement : requirements) {
    const auto& name = requirement.name;
    const auto& specifiers = requirement.specifiers;
    const bool is_extra = requirement.is_for_extra();
    if (name.starts_with("nvidia-cudnn-cu")) package.cudnn = lowest_allowed(specifiers).first(3);
    if (name.starts_with("nvidia-cuda-runtime") && package.name.starts_with("tensorflow")) {
      package.cuda = lowest_allowed(specifiers).first(2);
    }
    if (!is_extra && !specifiers.empty() &&
        matches_any(name, {"torch", "cumm*", "nvidia-*", "cuda-toolkit"})) {
      package.dependencies.push_back({.name = name, .specifiers = specifiers});
    }
  }
}

// A wheel's address, or one with a password, is of no use for building again.
std::string installed_from(std::string_view record) {
  const auto texts = formats::quoted_strings(after(record, "\"url\""));
  const std::string url(texts.empty() ? "" : texts[0]);
  if (contains(record, "\"archive_info\"") || matches(url, "http*://*@*")) return "";
  const auto commit = formats::quoted_strings(after(record, "\"commit_id\""));
  return contains(record, "\"git\"")
             ? "git+" + url + (commit.empty() ? "" : "@" + std::string(commit[0]))
             : url;
}

void describe_torch(SurveyState& context, std::string_view settings, Package& package) {
  const auto is_set = [&](const char* name) {
    return formats::python_value(settings, name).value_or("None") != "None";
  };
  if (!formats::python_value(settings, "cuda") && !formats::python_value(settings, "__version__"))
    return;
  package.cuda = Version(formats::python_value(settings, "cuda").value_or("")).first(2);
  package.accelerator = package.cuda.known() ? "cuda" : "cpu";
  if (is_set("hip")) package.accelerator = "rocm";
  if (is_set("xpu")) package.accelerator = "xpu";
  if (package.installer != "conda" || !context.machine.python) return;
  const auto& prefix = context.machine.python->prefix;
  const auto record = conda_package(context.reader, prefix, {"pytorch"});
  const auto file =
      fmt::format("{}/conda-meta/pytorch-{}-{}.json", prefix, record.version, record.build);
  for (const auto& dependency :
       formats::read_conda_dependencies(context.reader.text(file, 1U << 14U))) {
    if (matches(dependency, "*cudnn *"))
      package.cudnn = lowest_allowed(after(dependency, " ")).first(3);
  }
}

void describe_tensorflow(std::string_view settings, Package& package) {
  const auto value = [&](const char* name) {
    return formats::python_value(settings, name).value_or("");
  };
  const bool is_cuda = value("is_cuda_build") == "True" ||
                       (value("is_cuda_build").empty() && package.name == "tensorflow-gpu");
  if (is_cuda) package.accelerator = "cuda";
  if (value("is_cuda_build") == "False" || package.name == "tensorflow-cpu")
    package.accelerator = "cpu";
  if (value("is_rocm_build") == "True") package.accelerator = "rocm";

  const Version cudnn(value("cudnn_version"));
  if (!package.cudnn.known() || cudnn.differs(package.cudnn, 1)) package.cudnn = cudnn;
}

void describe_jax(SurveyState& context, const std::string& site, Package& package) {
  for (const auto& plugin : context.distributions) {
    if (!matches(plugin.name, "jax-cuda*")) continue;
    apply_tags(plugin.name, package);
    apply_requirements(requirements_of(context.reader, plugin), package);
  }
  for (const auto& plugin : context.reader.glob(site, "jax_plugins/xla_cuda*"))
    apply_tags(file_name(plugin), package);
  if (package.accelerator.empty()) package.accelerator = "cpu";
}

void describe_onnxruntime(SurveyState& context, const std::string& site, Package& package) {
  const bool has_provider =
      context.reader.exists(site + "/onnxruntime/capi/libonnxruntime_providers_cuda.so");
  package.accelerator = has_provider || package.name.ends_with("-gpu") ? "cuda" : "cpu";

  // Its cuDNN extra states only the major version that it links.
  package.cudnn = {};
}

// For a framework whose older releases do not record what they were built with.
void apply_known_build(const Catalog& catalog, Package& package) {
  if (package.cuda.known() && package.cudnn.size() > 1) return;
  const auto* release = find_release(catalog, package.framework, Version(package.version));
  if (release == nullptr) return;
  const auto cudnn = release->preferred("cudnn");
  package.cuda = package.cuda.or_else(release->preferred("cuda"));
  // The table describes the official build only.
  const bool is_official =
      !package.cuda.differs(release->preferred("cuda"), 2) && package.installer != "conda";
  if (package.cudnn.size() < 2 && is_official && !package.cudnn.differs(cudnn, 1))
    package.cudnn = cudnn;
}

}  // namespace

Package describe_distribution(SurveyState& context, const Distribution& distribution) {
  Package package{
      .name = distribution.name, .version = distribution.version, .path = distribution.site};
  for (const auto& folder : distribution.folders) {
    if (normal_distribution_name(before(file_name(folder), ".")) == package.name)
      package.path = folder;
  }
  if (!distribution.metadata_folder.empty()) {
    package.installer = trim(context.reader.text(distribution.metadata_folder + "/INSTALLER", 64));
    const auto origin =
        context.reader.text(distribution.metadata_folder + "/direct_url.json", 4096);
    package.source = installed_from(origin);
    // conda's packages keep the record of the folder that they were built in.
    package.is_direct = !origin.empty() && package.installer != "conda";
  }
  apply_tags(package.name, package);
  apply_tags(package.version, package);
  if (!package.name.starts_with("nvidia-")) {
    apply_requirements(requirements_of(context.reader, distribution), package);
  }
  return package;
}

void describe_framework_build(SurveyState& context, const Component& framework,
                              const std::string& site, Package& package) {
  const auto settings =
      framework.version_file.empty()
          ? ""
          : context.reader.text(join_path(site, framework.version_file), 1U << 16U);
  // conda keeps the files' own dates, but not their folder's. Importing writes only below that.
  if (const auto folder = context.reader.find(package.path + "/lib"))
    package.installed = folder->status.written;
  // The installed files are the truth when two distributions have overwritten each other.
  const auto stated = formats::python_value(settings, "__version__").value_or("");
  if (Version(stated).known()) {
    if (Version(stated) != Version(package.version)) package.version = stated;
    apply_tags(stated, package);
  }
  if (!framework.cuda_variable.empty()) {
    const Version cuda(formats::python_value(settings, framework.cuda_variable).value_or(""));
    package.cuda = cuda.or_else(package.cuda).first(2);
    if (cuda.known()) package.accelerator = "cuda";
  }
  if (framework.name == "torch") describe_torch(context, settings, package);
  if (framework.name == "tensorflow") describe_tensorflow(settings, package);
  if (framework.name == "jax") describe_jax(context, site, package);
  if (framework.name == "onnxruntime") describe_onnxruntime(context, site, package);
  if (framework.is_always_cuda) package.accelerator = "cuda";
  if (package.accelerator == "cuda") {
    if (framework.takes_build_from_releases) apply_known_build(context.catalog, package);
  } else {
    package.cuda = {};
    package.cudnn = {};
  }
}

GpuCode framework_gpu_code(SurveyState& context, const Component& framework,
                           const std::string& site, const Package& package) {
  auto& reader = context.reader;
  if (framework.name == "tensorflow") {
    const auto settings = reader.text(join_path(site, framework.version_file));
    const auto listed = formats::python_value(settings, "cuda_compute_capabilities").value_or("");
    auto code = parse_gpu_code(formats::quoted_strings(listed));
    // TensorFlow's "compute_80" stands for machine code and PTX.
    append(code.cubin, code.ptx);
    if (!code.empty()) return code;
  }
  // Older torch links cuDNN and cuBLAS in, whose code covers GPUs that its own kernels do not.
  if (framework.name == "torch" && Version(package.version) < Version("2.1")) {
    const auto path = site + "/torch/lib/libtorch_python.so";
    const auto* object = context.files.probe(path).object;
    const auto file = reader.open(path);
    if (object != nullptr && file) {
      const auto data = object->elf.section(".rodata").value_or(formats::FileRange{});
      const auto flags = os::find_in_file(**file, data.offset, data.size, {"\0sm_", 4}, 256);
      auto code = parse_gpu_code(words(before(after(flags, {"\0", 1}), {"\0", 1})));
      if (code.cubin.size() > 1) return code;
    }
  }
  GpuCode code;
  for (const auto& pattern : framework.gpu_code) {
    for (const auto& path : reader.glob(site, pattern)) {
      const auto* object = context.files.get(path);
      if (object != nullptr && code.empty()) code = read_gpu_code(reader, *object);
    }
  }
  return code;
}

}  // namespace cudamedic::probe
