#include "version/version.hpp"

#include <gtest/gtest.h>

#include "version/package_version.hpp"
#include "version/requirement.hpp"

namespace cudamedic {
namespace {

TEST(Version, ComparesByNumberAndKeepsItsText) {
  EXPECT_TRUE(Version("12.10") > Version("12.9"));
  EXPECT_TRUE(Version("2.4.0+cu121") == Version("2.4"));
  EXPECT_EQ(Version("535.104.05").text(), "535.104.05");
}

TEST(Version, UnknownIsNeitherOlderNorNewer) {
  EXPECT_FALSE(Version() < Version("1"));
  EXPECT_FALSE(Version() >= Version("1"));
  EXPECT_FALSE(Version("99999999999999").known());
}

TEST(Version, MeetsSpecifiersByItsNumbersAlone) {
  EXPECT_TRUE(satisfies(Version("2.4.1"), ">=2.1, <3, ==2.4.*"));
  EXPECT_FALSE(satisfies(Version("2.5"), "~=2.4.0"));
  EXPECT_TRUE(satisfies(Version("2.4.0"), "==2.4.0+cu121"));
  EXPECT_TRUE(satisfies(Version(), "<1"));
  EXPECT_TRUE(satisfies(Version("2"), "newest"));
}

TEST(PackageVersion, SortsAsPep440Says) {
  const auto texts =
      words("1.0.dev1 1.0a1.dev1 1.0a1 1.0rc1 1.0 1.0+cu121 1.0+9 1.0+10 1.0.post1 1!0.1");
  for (std::size_t at = 1; at < texts.size(); ++at)
    EXPECT_TRUE(PackageVersion::parse(texts[at - 1]).value() <
                PackageVersion::parse(texts[at]).value())
        << texts[at];
}

TEST(PackageVersion, MeetsSpecifiersWithAllItsParts) {
  EXPECT_TRUE(satisfies("2.4.0+cu121", "==2.4.0"));
  EXPECT_FALSE(satisfies("2.4.0+cpu", "==2.4.0+cu121"));
  EXPECT_FALSE(satisfies("2.5.0a0+872d972e41.nv24.08", ">=2.5"));
  EXPECT_FALSE(satisfies("1!2.4", "==2.*"));
  EXPECT_TRUE(satisfies("1!2.4", "~=1!2.1"));
  EXPECT_FALSE(satisfies("12.4.5.post1", "==12.4.5"));
}

TEST(PackageVersion, WhatIsNotPep440IsComparedByItsNumbers) {
  EXPECT_FALSE(satisfies("1.7.1", ">=1.8.*"));
  EXPECT_TRUE(satisfies("9.1.0-1ubuntu2", ">=9,<10"));
  EXPECT_TRUE(satisfies("unknown", "<1"));
}

TEST(PackageRequirement, HasItsParts) {
  const auto jax =
      PackageRequirement::parse("JAX[Cuda12_pip] (>= 0.4, <1) ; extra == 'gpu'").value();
  EXPECT_EQ(jax.name, "jax");
  EXPECT_EQ(jax.extras, Strings{"cuda12-pip"});
  EXPECT_EQ(jax.specifiers, ">=0.4,<1");
  EXPECT_TRUE(jax.is_for_extra());
  EXPECT_FALSE(PackageRequirement::parse("a; os_name == 'extra'").value().is_for_extra());
  EXPECT_FALSE(PackageRequirement::parse("torch>=1.8.*").value().is_valid);
  EXPECT_FALSE(PackageRequirement::parse("pip install torch").has_value());
}

TEST(Marker, HoldsUnlessItIsKnownNotTo) {
  const Version python("3.10.4");
  EXPECT_TRUE(marker_holds("python_version > '3.9' and os_name == 'posix'", python, "x86_64"));
  EXPECT_FALSE(marker_holds("platform_machine == 'aarch64'", python, "x86_64"));
  EXPECT_TRUE(marker_holds("platform_release < '5'", python, "x86_64"));
  EXPECT_TRUE(marker_holds("python_version > '3.9'", Version(), "x86_64"));
  EXPECT_TRUE(marker_holds("python_version <", python, "x86_64"));
}

TEST(CudaTag, IsFoundInVersionsNamesAndBuildStrings) {
  const std::map<std::string, std::string> expected = {{"cu121", "12.1"},
                                                       {"1.7.1+cu92", "9.2"},
                                                       {"2.6.3+cu123torch2.4", "12.3"},
                                                       {"1.6+pt21cu118", "11.8"},
                                                       {"nvidia-cublas-cu12", "12"},
                                                       {"cupy-cuda11x", "11"},
                                                       {"py3.9_cuda11.3_cudnn8.2.0_0", "11.3"},
                                                       {"0.4.7+cuda11.cudnn86", "11"},
                                                       {"cuda_12.4.1", "12.4"},
                                                       {"2.4.0+cpu", ""},
                                                       {"cudnn9", ""},
                                                       {"mcu120", ""}};
  for (const auto& [text, cuda] : expected) EXPECT_EQ(cuda_in_tag(text).text(), cuda) << text;
}

}  // namespace
}  // namespace cudamedic
