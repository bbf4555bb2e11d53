#include <gtest/gtest.h>
#include <unistd.h>

#include <csignal>

#include "os/child.hpp"
#include "os/descriptor.hpp"
#include "os/output_backlog.hpp"
#include "os/process.hpp"
#include "os/threads.hpp"

namespace cudamedic {
namespace {

TEST(Child, AnswersMoreThanAPipeHolds) {
  const auto answer =
      os::call_in_child([] { return std::string(200000, 'x'); }, std::chrono::minutes(1));
  ASSERT_TRUE(answer);
  EXPECT_EQ(answer->size(), 200000U);
}

TEST(Child, AHangIsAnError) {
  const auto hang = [] { return std::to_string(pause()); };
  EXPECT_FALSE(os::call_in_child(hang, std::chrono::milliseconds(50)));
}

TEST(Child, ACrashIsAnError) {
  const auto crash = [] { return std::to_string(std::raise(SIGKILL)); };
  EXPECT_FALSE(os::call_in_child(crash, std::chrono::minutes(1)));
}

TEST(Child, WhatTheWorkPrintsIsNotPartOfTheAnswer) {
  const auto noisy = [] {
    return std::string(os::write_all(STDOUT_FILENO, "noise") ? "answer" : "");
  };
  EXPECT_EQ(os::call_in_child(noisy, std::chrono::minutes(1)).value_or(""), "answer");
}

Result<os::ProcessResult> run_script(const std::string& script, const os::ProcessOptions& options) {
  return os::run_process({"sh", "-c", script}, os::current_environment(), options);
}

TEST(ChildProcess, ReportsTheStatusAndBothStreamsFromTheRootFolder) {
  const auto end = run_script("pwd; echo bad >&2; exit 7", {});
  ASSERT_TRUE(end);
  EXPECT_EQ(end->status, 7);
  EXPECT_EQ(end->output, "/\n");
  EXPECT_EQ(end->errors, "bad\n");
}

TEST(ChildProcess, OnePipeKeepsTheOrderOfBothStreams) {
  const auto end = run_script("echo a; echo b >&2; echo c",
                              {.streams = {os::kNullStream, os::kOutputPipe, os::kOutputPipe}});
  EXPECT_EQ(end.value_or(os::ProcessResult()).output, "a\nb\nc\n");
}

TEST(ChildProcess, ATimeLimitStopsItUnderEveryIsolation) {
  for (const auto isolation : {os::Isolation::none, os::Isolation::group, os::Isolation::session}) {
    const auto end = run_script(
        "exec sleep 1000", {.isolation = isolation, .time_limit = std::chrono::milliseconds(0)});
    ASSERT_TRUE(end);
    EXPECT_TRUE(end->ran_out_of_time);
  }
}

TEST(ChildProcess, EndlessOutputIsAFailure) {
  EXPECT_FALSE(run_script("exec yes", {.output_limit = 1U << 20U}));
}

TEST(ChildProcess, AFailingTickStopsItWithThatError) {
  const auto refuse = [](const os::ChildProcess&) -> Result<void> {
    return fail(Error::Kind::refused, "too large");
  };
  const auto end = run_script("exec sleep 1000", {.on_tick = refuse, .tick = {}});
  ASSERT_FALSE(end);
  EXPECT_EQ(end.error().kind, Error::Kind::refused);
}

TEST(ChildProcess, ADaemonThatHoldsThePipeDoesNotBlockTheEnd) {
  const auto end = run_script("sleep 1000 & echo $!", {});
  ASSERT_TRUE(end);
  const auto daemon = to_integer(trim(end->output)).value_or(0);
  ASSERT_GT(daemon, 1);
  EXPECT_EQ(kill(static_cast<pid_t>(daemon), SIGKILL), 0);
}

TEST(Threads, NestedWorkRunsOnceEach) {
  std::vector<std::atomic<int>> counts(400);
  os::in_parallel(20, 2, [&](std::size_t row) {
    os::in_parallel(20, 2, [&](std::size_t column) { ++counts[(row * 20) + column]; });
  });
  for (const auto& count : counts) EXPECT_EQ(count.load(), 1);
}

TEST(Threads, AnExceptionReachesTheCaller) {
  auto result = os::in_background([]() -> int { throw std::runtime_error("failed"); });
  EXPECT_THROW(result.get(), std::runtime_error);
}

std::string rest_of(os::OutputBacklog& backlog) {
  std::string text;
  std::string buffer(50000, '\0');
  while (const auto count = backlog.read(buffer)) text.append(buffer, 0, count);
  return text;
}

TEST(OutputBacklog, AFloodLosesItsOldestLinesButKeepsTheirCount) {
  constexpr auto kLines = os::OutputBacklog::kMostChunks + 3;
  const auto line = std::string(os::OutputBacklog::kChunkSize - 1, 'x') + "\n";
  os::OutputBacklog backlog;
  for (std::size_t count = 0; count < kLines; ++count) backlog.append(line);
  backlog.append("the error");
  backlog.close(true);
  const auto text = rest_of(backlog);
  EXPECT_TRUE(text.starts_with("\n\n\nxx"));
  EXPECT_TRUE(text.ends_with("xx\nthe error"));
  EXPECT_EQ(count_line_feeds(text), kLines);
}

TEST(OutputBacklog, WhatIsNotWantedIsNotRead) {
  os::OutputBacklog backlog;
  backlog.append("all went well\n");
  backlog.close(false);
  EXPECT_EQ(rest_of(backlog), "");
}

}  // namespace
}  // namespace cudamedic
