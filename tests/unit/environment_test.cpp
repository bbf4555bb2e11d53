#include "environment/environment.hpp"

#include <gmock/gmock.h>

#include "machines.hpp"

namespace cudamedic {
namespace {

Machine builder() {
  auto machine = workstation(86, "580.95.05");
  add_toolkit(machine, "11.8", "11");
  add_toolkit(machine, "12.4", "13");
  add_framework(machine, "torch", "2.4.0", "11.8");
  machine.platform.memory.value = std::int64_t{8} << 30;
  machine.platform.cpus.value = 16;
  return machine;
}

environment::Planned<EnvironmentPlan> environment_for(const Machine& machine,
                                                      const char* cuda = "") {
  return environment::plan_environment(machine, {.title = "a build", .builds = true},
                                       test_catalog(), {.cuda = Version(cuda)});
}

TEST(EnvironmentPlanning, TakesTorchsToolkitTheGpusTargetAndTheJobsThatFit) {
  const auto plan = environment_for(builder());
  ASSERT_TRUE(plan);
  EXPECT_EQ(plan->values.at("CUDA_HOME"), "/usr/local/cuda-11.8");
  EXPECT_EQ(plan->values.at("TORCH_CUDA_ARCH_LIST"), "8.6");
  EXPECT_EQ(plan->values.at("MAX_JOBS"), "2");
}

TEST(EnvironmentPlanning, TakesTheOtherToolkitOffThePath) {
  auto machine = builder();
  machine.variables = {{"PATH", "/usr/local/cuda-12.4/bin:/usr/bin"}};
  EXPECT_EQ(environment_for(machine)->values.at("PATH"), "/usr/local/cuda-11.8/bin:/usr/bin");
}

TEST(EnvironmentPlanning, ObeysANamedToolkitAndSaysThatTorchNeedsAnother) {
  const auto plan = environment_for(builder(), "12.4");
  EXPECT_EQ(plan->values.at("CUDA_HOME"), "/usr/local/cuda-12.4");
  EXPECT_THAT(plan->notes, testing::Contains(testing::HasSubstr("needs 11.8")));
}

TEST(EnvironmentPlanning, RefusesWithTheToolkitToInstall) {
  auto machine = builder();
  machine.toolkits.erase(machine.toolkits.begin());
  const auto plan = environment_for(machine);
  ASSERT_FALSE(plan);
  EXPECT_EQ(plan.error().id, "toolkit-missing");
  EXPECT_EQ(plan.error().remedy.shortcut, "cudamedic install cuda@11.8");
}

}  // namespace
}  // namespace cudamedic
