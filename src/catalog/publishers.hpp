#pragma once

// How NVIDIA and PyTorch name what they publish.

#include "version/version.hpp"

namespace cudamedic::inline catalog {

// The package that sets up NVIDIA's apt repository.
inline constexpr const char* kKeyringPackage = "cuda-keyring_1.1-1_all.deb";

// NVIDIA's word for a processor that is not a Jetson's: sbsa for aarch64.
std::string server_architecture(const std::string& architecture);

// "cu121" for 12.1.
std::string cuda_tag(const Version& cuda);

// PyTorch's index for such a tag, or for "cpu".
std::string torch_index(std::string_view tag);

}  // namespace cudamedic::inline catalog
