#include "diagnose/rules.hpp"

namespace cudamedic::diagnose {

void check_repair_interrupted(const Case& c, Report& report) {
  if (c.machine.interrupted_repair.empty()) return;
  report.add(about_machine(), Severity::warning,
             "an earlier repair was interrupted, and may be half done",
             {{"{path} is unfinished", c.machine.interrupted_repair}},
             {"undo it, with the same --root if it had one", {"cudamedic undo"}});
}

}  // namespace cudamedic::diagnose
