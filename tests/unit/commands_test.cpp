#include "commands/commands.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "commands/diagnosis.hpp"
#include "os/files.hpp"
#include "records/snapshot.hpp"

namespace cudamedic {
namespace {

class RecordingReporter : public commands::Reporter {
 public:
  [[nodiscard]] bool can_ask() const override { return answer.has_value(); }
  bool ask_to_proceed() override {
    ++questions;
    return *answer;
  }
  void failure_reason(const std::string& reason) override { failure = reason; }
  void diagnosis(const commands::Diagnosis& diagnosis) override { diagnosed = diagnosis; }
  void comparison(const Comparison& comparison) override { compared = comparison; }
  void plan(const Resolution& plan, const Strings& /*flags*/) override { planned = plan; }
  void store_changed(const Store& /*store*/, bool /*is_applied*/, std::int64_t freed) override {
    freed_bytes = freed;
  }
  Result<void> snapshot(const Snapshot& snapshot, bool /*is_anonymized*/) override {
    taken = snapshot;
    return {};
  }

  std::optional<bool> answer;  // Of the user; none when there is nobody to ask.
  int questions = 0;
  std::string failure;
  std::optional<commands::Diagnosis> diagnosed;
  Comparison compared;
  Resolution planned;
  Snapshot taken;
  std::int64_t freed_bytes = -1;
};

// Each test has a made-up root with nothing of NVIDIA's in it, and a home of its own.
class Workflows : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_TRUE(folder.path());
    host.environment.assign("CUDAMEDIC_HOME", path("home"));
    host.environment.assign("PATH", "/usr/bin");
    write("root/etc/os-release", "ID=ubuntu\nVERSION_ID=\"22.04\"\n");
  }

  [[nodiscard]] std::string path(const std::string& name) const {
    return *folder.path() + "/" + name;
  }

  void write(const std::string& name, const std::string& text) const {
    ASSERT_TRUE(os::make_folders(path(name.substr(0, name.rfind('/')))));
    ASSERT_TRUE(os::save_file(path(name), text));
  }

  [[nodiscard]] commands::MachineOptions machine(const std::string& driver) const {
    return {.root = path("root"), .assume = {.gpu = "sm_86", .driver = driver}};
  }

  std::string save_snapshot(const std::string& driver) {
    EXPECT_EQ(commands::run_snapshot({{machine(driver)}}, host, reporter), commands::Exit::done);
    write("snapshots/" + driver, records::snapshot_json(reporter.taken));
    return path("snapshots/" + driver);
  }

  os::TemporaryFolder folder{testing::TempDir()};
  commands::Host host{{}, Catalog()};
  RecordingReporter reporter;
};

TEST_F(Workflows, PlanGivesTheRequestedCuda) {
  EXPECT_EQ(commands::run_plan({{machine("550.54.15")}, {.specs = {"cuda@12.4"}}}, host, reporter),
            commands::Exit::done);
  ASSERT_NE(reporter.planned.component("cuda"), nullptr);
  EXPECT_EQ(reporter.planned.component("cuda")->version.first(2).text(), "12.4");
  EXPECT_EQ(reporter.failure, "");
}

TEST_F(Workflows, PlanRefusesACudaThatTheDriverCannotRun) {
  EXPECT_EQ(commands::run_plan({{machine("470.82.01")}, {.specs = {"cuda@12.4"}}}, host, reporter),
            commands::Exit::found_error);
  EXPECT_EQ(reporter.planned.component("cuda"), nullptr);
  EXPECT_THAT(reporter.failure, testing::HasSubstr("470"));
}

TEST_F(Workflows, DoctorNeedsAToolkitOnlyForBuilding) {
  commands::CommonOptions options{machine("550.54.15")};
  EXPECT_EQ(commands::run_doctor(options, host, reporter), commands::Exit::done);
  options.machine.goal = "build";
  EXPECT_EQ(commands::run_doctor(options, host, reporter), commands::Exit::found_error);
  ASSERT_TRUE(reporter.diagnosed);
  EXPECT_THAT(reporter.diagnosed->findings,
              testing::Contains(testing::Field(&Finding::id, "toolkit-missing")));
}

TEST_F(Workflows, DoctorReportsNothingForAnUnknownGoal) {
  commands::CommonOptions options{machine("550.54.15")};
  options.machine.goal = "biuld";
  const auto exit = commands::run_doctor(options, host, reporter);
  ASSERT_FALSE(exit);
  EXPECT_THAT(exit.error().message, testing::HasSubstr("did you mean build?"));
  EXPECT_FALSE(reporter.diagnosed);
}

TEST_F(Workflows, DoctorReplaysASnapshot) {
  const commands::CommonOptions options{{.snapshot = save_snapshot("535.104.05")}};
  EXPECT_EQ(commands::run_doctor(options, host, reporter), commands::Exit::done);
  ASSERT_TRUE(reporter.diagnosed);
  EXPECT_EQ(reporter.diagnosed->machine.driver.version().text(), "535.104.05");
}

TEST_F(Workflows, DiffFindsTheDriverThatChanged) {
  const auto before = save_snapshot("535.104.05");
  EXPECT_EQ(commands::run_diff({.snapshots = {before, before}}, host, reporter),
            commands::Exit::done);
  EXPECT_THAT(reporter.compared.differences, testing::IsEmpty());
  EXPECT_EQ(commands::run_diff({.snapshots = {before, save_snapshot("550.54.15")}}, host, reporter),
            commands::Exit::done);
  EXPECT_TRUE(any(reporter.compared.differences, [](const Difference& difference) {
    return contains(difference.before, "535.104.05") && contains(difference.after, "550.54.15");
  }));
}

TEST_F(Workflows, CleanDeletesOnlyWithConsent) {
  const std::string archive = "home/downloads/archives/one";
  write(archive, "12345");
  EXPECT_FALSE(commands::run_clean({}, host, reporter)) << "there is nobody to ask";
  EXPECT_EQ(
      commands::run_clean({.consent = {.is_dry_run = true, .is_given = true}}, host, reporter),
      commands::Exit::done);
  reporter.answer = false;
  EXPECT_EQ(commands::run_clean({}, host, reporter), commands::Exit::done);
  EXPECT_TRUE(os::path_exists(path(archive)));
  EXPECT_EQ(reporter.freed_bytes, 0);

  reporter.answer = true;
  EXPECT_EQ(commands::run_clean({}, host, reporter), commands::Exit::done);
  EXPECT_FALSE(os::path_exists(path(archive)));
  EXPECT_GE(reporter.freed_bytes, 5);
  EXPECT_EQ(reporter.questions, 2);
}

}  // namespace
}  // namespace cudamedic
