#include "packaging/remedies.hpp"

#include <gmock/gmock.h>

#include "diagnose/remedies.hpp"
#include "machines.hpp"

namespace cudamedic {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Remedy remedy_on(const Machine& machine, const Need& need) {
  const Goal goal;
  return packaging::resolve_remedy(meet(need), resolve::Situation(machine, goal, test_catalog()));
}

Strings commands_on(const Machine& machine, const Need& need) {
  Strings lines;
  for (const auto& command : remedy_on(machine, need).commands)
    lines.push_back(replace_all(command.text, "/venv/bin/python -m ", ""));
  return lines;
}

TEST(Remedies, KeepTorchsVersionAndTakePypisBuildWhereItRuns) {
  auto machine = workstation(86, "535.104.05");
  add_framework(machine, "torch", "2.2.2+cpu", "");
  add_framework(machine, "torchvision", "0.17.2+cpu", "");
  EXPECT_THAT(
      commands_on(machine, diagnose::cuda_build_of("torch")),
      ElementsAre("pip install --force-reinstall --no-deps torch==2.2.2 torchvision==0.17.2",
                  "pip install torch==2.2.2 torchvision==0.17.2"));
}

TEST(Remedies, MoveTorchNoFurtherThanTheGpuNeeds) {
  auto machine = workstation(120, "580.95.05");
  add_framework(machine, "torch", "2.4.0", "12.1");
  EXPECT_THAT(
      commands_on(machine, diagnose::cuda_build_of("torch")),
      ElementsAre(
          "pip install torch==2.7.1+cu128 --index-url https://download.pytorch.org/whl/cu128"));
}

TEST(Remedies, HonourAnotherPackagesPinOnTorch) {
  auto machine = workstation(120, "580.95.05");
  add_framework(machine, "torch", "2.4.0", "12.1");
  machine.packages.push_back(
      {.name = "fused", .dependencies = {{.name = "torch", .specifiers = "!=2.7.*"}}});
  EXPECT_THAT(commands_on(machine, diagnose::cuda_build_of("torch")),
              ElementsAre("pip install torch==2.8.0"));
}

TEST(Remedies, AdviseOnlyAJaxThatTheDriverRuns) {
  auto machine = workstation(86, "470.256.02");
  add_framework(machine, "jax", "0.4.30", "").name = "jaxlib";
  EXPECT_THAT(commands_on(machine, diagnose::cuda_build_of("jax")),
              ElementsAre(HasSubstr("jax[cuda11_pip]==0.4.25")));
}

TEST(Remedies, UseTheEnvironmentsOwnInstaller) {
  auto machine = workstation(86, "535.104.05");
  add_framework(machine, "torch", "2.5.1", "").installer = "conda";
  EXPECT_THAT(commands_on(machine, diagnose::cuda_build_of("torch")).back(),
              HasSubstr("pip install torch==2.5.1"));
  machine.python = {
      .path = "/env/bin/python", .kind = "conda", .version = Version("3.11"), .prefix = "/env"};
  EXPECT_THAT(
      commands_on(machine, diagnose::cuda_build_of("torch")),
      ElementsAre("conda install -p /env -c conda-forge 'pytorch=2.5.1=cuda*' cuda-version=12"));
}

TEST(Remedies, ChangeAUvProjectThroughItsProjectFile) {
  auto machine = workstation(86, "535.104.05");
  machine.python = {.path = "/app/.venv/bin/python",
                    .kind = "uv",
                    .version = Version("3.11"),
                    .uv_project = "/app"};
  add_framework(machine, "torch", "2.5.1+cpu", "");
  EXPECT_THAT(commands_on(machine, diagnose::cuda_build_of("torch")),
              ElementsAre(testing::EndsWith("'explicit = true' >> /app/pyproject.toml"),
                          "uv add --project /app --frozen torch==2.5.1+cu124 --index "
                          "pytorch-cu124=https://download.pytorch.org/whl/cu124",
                          "uv sync --project /app --inexact"));
  EXPECT_TRUE(remedy_on(machine, diagnose::cuda_build_of("torch")).actions().empty());
}

TEST(Remedies, NeverPutAGenericWheelOnAJetson) {
  auto machine = workstation(87, "");
  machine.platform.jetson = {.jetpack = "6.0", .cuda = Version("12.2")};
  add_framework(machine, "torch", "2.4.0", "");
  EXPECT_THAT(commands_on(machine, diagnose::cuda_build_of("torch")), ElementsAre());
}

TEST(Remedies, KeepTorchsPinOnNccl) {
  auto machine = workstation(86, "535.104.05");
  auto& torch = add_framework(machine, "torch", "2.4.0", "12.1");
  torch.dependencies = {{.name = "nvidia-nccl-cu12", .specifiers = "==2.20.5"}};
  EXPECT_THAT(commands_on(machine, diagnose::library_for(&torch, "nccl", Version("2"))),
              ElementsAre("pip install --force-reinstall --no-deps nvidia-nccl-cu12==2.20.5"));
}

TEST(Remedies, OfOneReportShareOneChoiceOfTorch) {
  auto machine = workstation(120, "580.95.05");
  add_framework(machine, "torch", "2.4.0", "11.8");
  const Goal goal{.builds = true};
  std::vector<Finding> findings = {{.remedy = meet(diagnose::suitable_toolkit())},
                                   {.remedy = meet(diagnose::cuda_build_of("torch"))}};
  packaging::resolve_remedies(findings, resolve::Situation(machine, goal, test_catalog()));
  EXPECT_THAT(findings[0].remedy.specs, ElementsAre("cuda@12.8"));
  EXPECT_THAT(findings[1].remedy.specs, ElementsAre("torch@2.7.1+cu128"));
}

TEST(Remedies, UpdateTheDriverRatherThanBreakExtensions) {
  auto machine = workstation(86, "535.104.05");
  add_framework(machine, "torch", "2.11.0", "13.0");
  const Need need{.kind = Need::Kind::newer_driver, .version = Version("580"), .users = {"torch"}};
  EXPECT_THAT(remedy_on(machine, need).specs, ElementsAre("torch@2.11.0+cu126"));
  machine.packages.push_back({.name = "fused", .binaries = {{.uses_torch = true}}});
  EXPECT_EQ(remedy_on(machine, need).shortcut, "cudamedic install --system driver@595");
}

TEST(Sentence, KeepsItsValuesAsFactsAndAsText) {
  const Sentence inner("{variable} is set", "CUDA_HOME");
  const Sentence outer("{path} {} gone: {}", "/a/{b}", "is", inner);
  EXPECT_EQ(outer.text(), "/a/{b} is gone: CUDA_HOME is set");
  const Finding finding{.message = outer};
  EXPECT_TRUE(finding.mentions("CUDA_HOME") && finding.mentions("/a/{b}"));
  EXPECT_FALSE(finding.mentions("is") || finding.mentions("gone"));
}

}  // namespace
}  // namespace cudamedic
