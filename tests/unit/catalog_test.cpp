#include <gtest/gtest.h>

#include "catalog/compatibility.hpp"
#include "catalog/library_names.hpp"

namespace cudamedic {
namespace {

CodeFit fit_of(const Pieces& code, int sm) {
  return code_fit(Catalog(), parse_gpu_code(code), sm, Version("9.0"));
}

TEST(GpuCode, RunsOnLaterGpusOfItsGenerationOnly) {
  EXPECT_EQ(fit_of({"sm_80"}, 89), CodeFit::machine_code);
  EXPECT_EQ(fit_of({"sm_86"}, 80), CodeFit::none);
  EXPECT_EQ(fit_of({"sm_89"}, 90), CodeFit::none);
  EXPECT_EQ(fit_of({"sm_100a"}, 103), CodeFit::none);
  EXPECT_EQ(fit_of({"compute_70"}, 120), CodeFit::compiled_at_start);
}

TEST(Driver, MinorVersionsOfCudaShareAFloor) {
  const Catalog catalog;
  EXPECT_FALSE(is_driver_too_old(catalog, Version("525.60.13"), Version("12.9")));
  EXPECT_TRUE(is_driver_too_old(catalog, Version("570.86.10"), Version("13.0")));
  EXPECT_FALSE(is_driver_too_old(catalog, Version("580.95.05"), Version("19.0")));
}

TEST(Toolkit, KnowsItsTargets) {
  const Catalog catalog;
  EXPECT_EQ(toolkit_support(catalog, Version("13.0"), 61), TargetSupport::dropped);
  EXPECT_EQ(toolkit_support(catalog, Version("12.0"), 120), TargetSupport::too_new);
  EXPECT_EQ(toolkit_support(catalog, Version("19.0"), 61), TargetSupport::unknown);
}

TEST(Components, EachThatIsPlannedFromReleasesHasSome) {
  const Catalog catalog;
  for (const auto& component : catalog.components()) {
    const bool lists_releases =
        component.is_framework() || component.stands_alone() || component.name == "python";
    EXPECT_EQ(!catalog.releases(component.name).empty(), lists_releases) << component.name;
  }
}

TEST(Components, AMisspeltKeyIsAnErrorThatNamesIt) {
  const DataFile file{"mine.toml",
                      "title = 'Mine'\nkind = 'extension'\n[detect]\nfoldr = 'mine'\n"};
  try {
    const Catalog catalog({{"components/mine", file}});
    FAIL() << "it was accepted";
  } catch (const DataError& error) {
    EXPECT_STREQ(error.what(), "mine.toml: line 4: unknown key 'foldr'");
  }
}

TEST(Soname, ImpliesACudaVersionOnlyWhereItIsUnique) {
  const Catalog catalog;
  EXPECT_EQ(cuda_of_soname(catalog, "libcufft.so.11").text(), "12");
  EXPECT_FALSE(cuda_of_soname(catalog, "libcurand.so.10").known());
}

}  // namespace
}  // namespace cudamedic
