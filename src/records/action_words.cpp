#include "records/action_words.hpp"

#include <array>

namespace cudamedic::records {
namespace {

struct ActionForm {
  std::string_view verb;
  Action::Kind kind;
  std::size_t fewest, most;
};

constexpr std::size_t kAnyNumber = 10000;
constexpr std::array<ActionForm, 8> kActionForms = {
    {{"link", Action::Kind::link, 2, 2},
     {"move", Action::Kind::move, 2, 2},
     {"set-aside", Action::Kind::set_aside, 2, kAnyNumber},
     {"readable", Action::Kind::readable, 1, kAnyNumber},
     {"list", Action::Kind::list, 1, 1},
     {"unlist", Action::Kind::unlist, 1, 1},
     {"refresh", Action::Kind::refresh, 0, 0},
     {"alternative", Action::Kind::alternative, 1, 1}}};

}  // namespace

Strings action_words(const std::vector<Action>& actions) {
  Strings arguments;
  for (const auto& action : actions) {
    const auto* form = find_by(kActionForms, &ActionForm::kind, action.kind);
    if (form == nullptr) continue;
    if (!arguments.empty()) arguments.emplace_back("+");
    arguments.emplace_back(form->verb);
    append(arguments, action.arguments);
  }
  return arguments;
}

Result<std::vector<Action>> read_action_words(const Strings& arguments) {
  std::vector<Action> actions;
  for (auto start = arguments.begin(); start != arguments.end();) {
    const auto end = std::find(start + 1, arguments.end(), "+");
    const auto* form = find_by(kActionForms, &ActionForm::verb, *start);
    const Strings given(start + 1, end);
    if (form == nullptr || given.size() < form->fewest || given.size() > form->most ||
        (!given.empty() && !given[0].starts_with('/')))
      return fail("'" + join({start, end}, " ") + "' is not an action that `cudamedic fix` prints");
    actions.push_back({form->kind, given});
    start = end == arguments.end() ? end : end + 1;
  }
  return actions;
}

}  // namespace cudamedic::records
