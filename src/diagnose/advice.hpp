#pragma once

// Fixes in the commands of this distribution and this Python environment.

#include <string>

#include "diagnose/case.hpp"
#include "diagnose/steps.hpp"

namespace cudamedic {

std::string as_root(const Case& c, const std::string& command);
// Empty on a distribution whose package manager is unknown.
std::string install_system(const Case& c, const std::string& packages);
// A system package with its version, where that says more than the name does.
std::string pinned_package(const Case& c, const std::string& name, const Version& version);
// `pip ARGUMENTS` for the chosen Python.
Step pip(const Case& c, const std::string& verb, const std::string& arguments);
Step conda_install(const Case& c, const std::string& packages);
bool uses_conda(const Case& c);

// Installs a driver, of `branch` if that is not zero, in the flavour that the GPUs need.
Fix install_driver(const Case& c, int branch = 0);
std::string install_kernel_headers(const Case& c);
Step uninstall_runfile(const Case& c);
// Lets `user`, a shell word, open these nodes, or says why their modes are not the obstacle.
Fix grant_device_access(const Case& c, const std::vector<const DeviceNode*>& nodes,
                        const std::string& user);
// Comments out the rules of one modprobe.d file that block these kernel modules.
Step disable_modprobe_rules(const Case& c, const std::string& file, const Strings& modules);

Fix use_toolkit(const Case& c, const Toolkit& toolkit);
Fix install_toolkit(const Case& c, const Version& wanted);
// Uses the best installed toolkit other than the build's, or installs one.
Fix switch_toolkit(const Case& c);

// Installs the newest torch that runs on this driver and these GPUs.
Fix install_torch(const Case& c);
Fix install_library(const Case& c, const LibraryFamily& family, const Package* user,
                    const Version& cuda, const Version& version);
// Installs the build of torchvision or torchaudio that goes with the installed torch.
Fix install_companion(const Case& c, const Package& package);
// Installs the same build again, and any dependency that it lacks.
Fix reinstall(const Case& c, const Package& package);
// The two steps that remove these packages and install `requirement`, a shell word, instead.
Steps replace_packages(const Case& c, const Strings& names, const std::string& requirement);
Fix rebuild(const Case& c, const Package& package);

}  // namespace cudamedic
