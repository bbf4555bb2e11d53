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

TEST(Releases, AreTheSameFromTheirOwnLinesAsFromTheWholeFile) {
  std::map<std::string, DataFile> files;
  for (const auto* name : {"framework_releases", "library_releases"})
    files[name] = {name, std::string(built_in_data().at(name))};
  const Catalog whole(files);
  const Catalog parts;
  EXPECT_FALSE(parts.releases("torch").empty());
  for (const auto& component : parts.sources().components)
    EXPECT_EQ(parts.releases(component.name).size(), whole.releases(component.name).size())
        << component.name;
}

TEST(Soname, ImpliesACudaVersionOnlyWhereItIsUnique) {
  const Catalog catalog;
  EXPECT_EQ(cuda_of_soname(catalog, "libcufft.so.11").text(), "12");
  EXPECT_FALSE(cuda_of_soname(catalog, "libcurand.so.10").known());
}

}  // namespace
}  // namespace cudamedic
