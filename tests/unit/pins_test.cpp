#include "formats/pins.hpp"

#include <gtest/gtest.h>

#include "formats/conda_files.hpp"
#include "util/text.hpp"

namespace cudamedic {
namespace {

// Each pin as "name specifiers cuda marker", and "!" if its version is not understood.
Strings pin_summaries(const formats::PinFile& file) {
  Strings summaries;
  for (const auto& pin : file.pins)
    summaries.push_back(single_spaced(join(
        {pin.name, pin.specifiers, pin.cuda.text(), pin.marker, pin.problem.empty() ? "" : "!"},
        " ")));
  return summaries;
}

TEST(RequirementsFile, GivesNamesVersionsAndCudaBuilds) {
  const auto file = formats::read_requirements_text(
      "# pinned\r\nTorch == 2.1.0+cu118  # GPU\r\njax[cuda12_pip]>=0.4,<0.5\r\n"
      "Flash_Attn==2.5.8 ; sys_platform == 'linux' \\\r\n  --hash=sha256:00\r\n"
      "torchvision>=0.16+cu118,<0.17\r\ncudnn=8.9.2=cuda11_0\r\npip install this\r\n");
  EXPECT_EQ(pin_summaries(file), (Strings{"torch ==2.1.0 11.8", "jax >=0.4,<0.5 12",
                                          "flash-attn ==2.5.8 sys_platform == 'linux'",
                                          "torchvision >=0.16,<0.17 11.8", "cudnn ==8.9.2.* 11"}));
  EXPECT_EQ(file.unread_lines, 1);
}

TEST(RequirementsFile, OnlyAWheelsAddressStatesAVersion) {
  const auto file = formats::read_requirements_text(
      "torch @ https://example.org/torch-2.4.0%2Bcu121-cp311-cp311-linux_x86_64.whl#sha256=00\n"
      "./wheels/cumm_cu118-0.4.11-py3-none-any.whl\n"
      "apex @ git+https://example.org/apex.git; os_name == 'posix'\n"
      "-e git+https://example.org/a.git#egg=Pointnet2\n");
  EXPECT_EQ(pin_summaries(file),
            (Strings{"torch ==2.4.0 12.1", "python ==3.11.*", "cumm-cu118 ==0.4.11",
                     "apex os_name == 'posix' !", "pointnet2 !"}));
}

TEST(RequirementsFile, OptionsNameIndexesAndOtherFiles) {
  const auto file = formats::read_requirements_text(
      "--extra-index-url https://example.org/whl/cu124\n-r base.txt\n--constraint='a "
      "b.txt'\ntorch==2.4.0+cpu\n");
  EXPECT_EQ(file.torch_cuda.text(), "12.4");
  EXPECT_EQ(file.included,
            (std::vector<formats::IncludedPinFile>{{"base.txt", false}, {"a b.txt", true}}));
  EXPECT_TRUE(file.pins.at(0).is_without_cuda);
}

TEST(EnvironmentFile, GivesCondasPinsAndPips) {
  const auto file = formats::read_environment_yaml(
      "channels: [pytorch]\ndependencies:\n- python=3.9\n- "
      "pytorch::pytorch=1.11.0=py3.9_cuda11.3_cudnn8.2.0_0\n"
      "- numpy >=1.20, <2\n- cudnn 8|9\n- pip:\n  - spconv-cu113==2.1.25\n");
  EXPECT_EQ(pin_summaries(file.value()),
            (Strings{"python ==3.9.*", "pytorch ==1.11.0.* 11.3", "numpy >=1.20,<2", "cudnn !",
                     "spconv-cu113 ==2.1.25"}));
  EXPECT_FALSE(formats::read_environment_yaml("name: a\n").has_value());
  EXPECT_FALSE(formats::read_environment_yaml({}).has_value());
}

}  // namespace
}  // namespace cudamedic
