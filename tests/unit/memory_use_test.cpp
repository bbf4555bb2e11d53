#include "diagnose/memory_use.hpp"

#include <gtest/gtest.h>

#include <functional>

namespace cudamedic {
namespace {

using Shape = MemoryUse::Shape;

// A run of 100 s, by its MiB at each tenth of a second.
MemoryUse use_of(const std::function<std::int64_t(int)>& own, std::int64_t others = 0) {
  std::vector<MemorySample> samples = {{.total = 16LL << 30}};
  for (int tick = 1; tick <= 1000; ++tick)
    samples.push_back(
        {tick / 10.0, 0, 16LL << 30, (own(tick) + others) << 20, own(tick) << 20, others << 20});
  return diagnose::read_memory_use(samples).at(0);
}

TEST(MemoryUse, GrowthIsToldFromItsLookalikes) {
  EXPECT_EQ(use_of([](int tick) { return 2000 + tick * 3; }).shape, Shape::growing);
  EXPECT_EQ(use_of([](int tick) { return 2000 + tick / 150 * 400; }).shape, Shape::growing);
  EXPECT_EQ(use_of([](int tick) { return std::min(tick * 50, 6000); }).shape, Shape::level);
  const auto filling = use_of([](int tick) { return std::min(tick * 30, 15700); });
  EXPECT_TRUE(filling.shape == Shape::growing && filling.has_stopped);
  EXPECT_EQ(use_of([](int tick) { return 2000 + tick % 100 * 30; }).shape, Shape::level);
  EXPECT_EQ(use_of([](int tick) { return 2000 + tick / 20; }).shape, Shape::level);
}

TEST(MemoryUse, OneStepHasItsTimeAndSize) {
  const auto use = use_of([](int tick) { return tick < 700 ? 2000 : 9000; });
  EXPECT_EQ(use.shape, Shape::one_step);
  EXPECT_NEAR(use.step_at, 70, 2);
  EXPECT_EQ(use.growth, 7000LL << 20);
  EXPECT_EQ(use_of([](int tick) { return tick < 1000 ? 2000 : 9000; }).shape, Shape::one_step);
}

TEST(MemoryUse, AnotherProcessIsNotTheCommand) {
  const auto use = use_of([](int) { return 0; }, 12000);
  EXPECT_EQ(use.shape, Shape::unused);
  EXPECT_EQ(use.others, 12000LL << 20);
}

}  // namespace
}  // namespace cudamedic
