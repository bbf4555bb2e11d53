#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "os/files.hpp"
#include "project/project_file.hpp"
#include "project/request.hpp"

namespace cudamedic {
namespace {

Result<project::InstallRequest> request_for(const project::RequestOptions& options,
                                            const project::ProjectSearch& search = {}) {
  static const Catalog catalog;
  return project::read_request(options, "", search, Machine(), catalog);
}

Strings requested_specs(const project::InstallRequest& request) {
  Strings specs;
  for (const auto& wanted : request.stack.requirements) specs.push_back(spec_text(wanted));
  return specs;
}

TEST(ProjectFile, ReadsWhatItWrites) {
  const Project project{.needs = {"cuda@12.4", "cudnn@9"}, .source = "conda-forge"};
  const auto read =
      project::read_project_file("cudamedic.toml", project::write_project_file(project));
  ASSERT_TRUE(read);
  EXPECT_EQ(read->needs, project.needs);
  EXPECT_EQ(read->source, project.source);
}

TEST(ProjectFile, RefusesAnythingButSpecsAndASource) {
  for (const auto* text : {"needs = ['cuda']\nmirror = 'x'", "needs = ['cuda']\nsource = 'x'",
                           "format = 2\nneeds = ['cuda']", "needs = []"})
    EXPECT_FALSE(project::read_project_file("cudamedic.toml", text)) << text;
}

TEST(ProjectRequest, ComesFromTheProjectOnlyWithoutSpecs) {
  const project::ProjectSearch search{Project{.needs = {"cuda@11.8"}, .source = "pypi"}};
  const auto own = request_for({}, search);
  ASSERT_TRUE(own);
  EXPECT_THAT(requested_specs(*own), testing::ElementsAre("cuda@11.8"));
  EXPECT_EQ(own->stack.source, "pypi");

  const auto named = request_for({.specs = {"cuda@12.4"}}, search);
  ASSERT_TRUE(named);
  EXPECT_THAT(requested_specs(*named), testing::ElementsAre("cuda@12.4"));
  EXPECT_FALSE(named->project);
}

TEST(ProjectRequest, PrefersTheLockToTheNeeds) {
  const auto request =
      request_for({}, {Project{.needs = {"cuda@12"}, .lock = Lock{.specs = {"cuda@12.4.1"}}}});
  ASSERT_TRUE(request);
  EXPECT_THAT(requested_specs(*request), testing::ElementsAre("cuda@12.4.1"));
}

TEST(ProjectRequest, FailsOnABrokenProjectOnlyWhenItIsNeeded) {
  const project::ProjectSearch broken{fail("line 1: broken")};
  EXPECT_FALSE(request_for({}, broken));
  EXPECT_TRUE(request_for({.specs = {"cuda"}}, broken));
}

TEST(ProjectRequest, FollowsPinFilesThatIncludeEachOther) {
  const os::TemporaryFolder folder(testing::TempDir());
  ASSERT_TRUE(folder.path());
  ASSERT_TRUE(os::save_file(*folder.path() + "/a.txt", "-r b.txt\n"));
  ASSERT_TRUE(os::save_file(*folder.path() + "/b.txt", "-r a.txt\ntorch==2.4.0\n"));
  const auto request = request_for({.pin_files = {*folder.path() + "/a.txt"}});
  ASSERT_TRUE(request);
  EXPECT_THAT(requested_specs(*request),
              testing::ElementsAre(testing::MatchesRegex("torch.*2.4.0")));
}

}  // namespace
}  // namespace cudamedic
