#include <gtest/gtest.h>
#include <unistd.h>

#include <csignal>

#include "os/child.hpp"

namespace cudamedic {
namespace {

TEST(Child, AnswersMoreThanAPipeHolds) {
  const auto answer =
      call_in_child([] { return std::string(200000, 'x'); }, std::chrono::minutes(1));
  ASSERT_TRUE(answer);
  EXPECT_EQ(answer->size(), 200000U);
}

TEST(Child, AHangIsAnError) {
  const auto hang = [] { return std::to_string(pause()); };
  EXPECT_FALSE(call_in_child(hang, std::chrono::milliseconds(50)));
}

TEST(Child, ACrashIsAnError) {
  const auto crash = [] { return std::to_string(std::raise(SIGKILL)); };
  EXPECT_FALSE(call_in_child(crash, std::chrono::minutes(1)));
}

}  // namespace
}  // namespace cudamedic
