#pragma once

#include <map>

#include "model/action.hpp"

namespace cudamedic::inline model {

struct VariableChange {
  Action action;
  std::string reason;
};

// A folder of links that gathers scattered files into the layout that tools expect.
struct LinkTree {
  struct Source {
    std::string into;  // A folder of the tree.
    std::string folder;
    Strings patterns;
    std::string new_name;  // For the one file that they match; else each keeps its own.
  };

  std::string path;
  std::vector<Source> sources;  // Of two files with one name, the first counts.
};

// The answer to `cudamedic env`.
struct EnvironmentPlan {
  std::vector<VariableChange> changes;
  std::map<std::string, std::optional<std::string>>
      values;  // Of the variables that change; none is unset.
  std::vector<LinkTree> link_trees;
  Strings notes;
  std::string stack;  // The name of the store's stack that it uses, if any.
};

// A variable's value after `action`; none when it is unset.
std::optional<std::string> value_after(const Action& action, const std::string& value);

}  // namespace cudamedic::inline model
