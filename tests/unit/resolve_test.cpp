#include <gmock/gmock.h>

#include "machines.hpp"
#include "packaging/plan_commands.hpp"
#include "resolve/toolkit_choice.hpp"

namespace cudamedic {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

Resolution plan_for(const Machine& machine, const Strings& specs) {
  resolve::Request request;
  for (const auto& spec : specs)
    EXPECT_TRUE(resolve::add_spec(request, spec, "", machine.platform, test_catalog())) << spec;
  return packaging::plan_stack(request, machine, test_catalog());
}

std::string version_in(const Resolution& plan, const char* name) {
  return plan.component(name) == nullptr ? "none" : plan.component(name)->version.text();
}

TEST(Solver, TakesTheToolkitThatTorchWasBuiltWith) {
  const auto plan = plan_for(workstation(86, "550.54.15"), {"torch@2.4"});
  EXPECT_EQ(version_in(plan, "torch"), "2.4.1");
  EXPECT_EQ(version_in(plan, "torchvision"), "0.19.1");
  EXPECT_EQ(version_in(plan, "cuda"), "12.1");
  EXPECT_THAT(plan.commands,
              ElementsAre(HasSubstr("pip install torch==2.4.1 torchvision==0.19.1")));
}

TEST(Solver, StaysWithinTheDriverAndTheGpu) {
  EXPECT_EQ(version_in(plan_for(workstation(86, "470.256.02"), {"cuda"}), "cuda"), "11.4");
  EXPECT_EQ(version_in(plan_for(workstation(61, "580.95.05"), {"cuda"}), "cuda"), "12.9");
  EXPECT_EQ(version_in(plan_for(workstation(61, "580.95.05"), {"cudnn"}), "cudnn"), "9.10.2");
}

TEST(Solver, NamesBothSidesOfAConflictAndTheNearestStack) {
  const auto plan = plan_for(workstation(120, "580.95.05"), {"torch@2.4"});
  EXPECT_TRUE(plan.components.empty());
  EXPECT_THAT(plan.reasons, Contains(HasSubstr("sm_120")));
  EXPECT_THAT(plan.nearest_specs, ElementsAre("torch@2.7.0"));
}

TEST(Solver, DoesNotTakeATensorRtThatIsOlderThanTheGpu) {
  const auto machine = workstation(89, "580.95.05");
  const auto nearest = plan_for(machine, plan_for(machine, {"isaac"}).nearest_specs);
  EXPECT_GE(Version(version_in(nearest, "tensorrt")), Version("8.5"));
}

TEST(Solver, PlansAProfileOnTheStackThatItHasBuiltWith) {
  for (const auto& [driver, torch, cuda] : {std::tuple("580.95.05", "2.16.0", 13),
                                            {"535.104.05", "2.8.0", 12},
                                            {"520.61.05", "1.13.1", 11}}) {
    const auto plan = plan_for(workstation(86, driver), {"minkowskiengine"});
    EXPECT_EQ(version_in(plan, "torch"), torch);
    EXPECT_EQ(Version(version_in(plan, "cuda"))[0], cuda);
  }
  // A preference gives way to what is asked for.
  EXPECT_EQ(
      version_in(plan_for(workstation(86, "580.95.05"), {"minkowskiengine", "cuda@12.8"}), "cuda"),
      "12.8");
}

TEST(Solver, GivesAReleaseWithoutARowNoFactsOfItsNeighbours) {
  const auto plan = plan_for(workstation(86, "580.95.05"), {"jax@0.4.16"});
  EXPECT_TRUE(plan.component("jax")->is_unlisted);
  EXPECT_EQ(version_in(plan, "cudnn"), "none");
  EXPECT_THAT(plan.commands, ElementsAre());
  EXPECT_EQ(plan.left_out.at(0).name, "jax");
}

TEST(ToolkitRanking, PrefersTorchsOwnThenOneThatRunsThenTheNewest) {
  auto machine = workstation(86, "535.104.05");
  for (const auto* version : {"11.8", "12.1", "12.4", "13.0"}) add_toolkit(machine, version, "12");
  const Goal goal{.builds = true};
  const auto best = [&] {
    return resolve::best_toolkit(resolve::Situation(machine, goal, test_catalog()))->version.text();
  };
  EXPECT_EQ(best(), "12.4");
  add_framework(machine, "torch", "2.4.0", "12.1");
  EXPECT_EQ(best(), "12.1");
}

TEST(ToolkitRanking, PassesOverOneThatNoInstalledCompilerSuits) {
  auto machine = workstation(86, "580.95.05");
  add_toolkit(machine, "11.8", "11");
  add_toolkit(machine, "12.4", "10");
  machine.builds = {{.compiler = machine.compilers[0]}};
  const Goal goal{.builds = true};
  const resolve::Situation c(machine, goal, test_catalog());
  EXPECT_EQ(resolve::best_toolkit(c)->version.text(), "11.8");
  EXPECT_EQ(resolve::toolkit_to_build_with(c), resolve::best_toolkit(c));
}

}  // namespace
}  // namespace cudamedic
