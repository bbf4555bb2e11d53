#include "diagnose/rules.hpp"

namespace cudamedic {

void check_build_out_of_memory(const Case& c, Report& report) {
  if (!c.builds_with_torch()) return;
  const auto& platform = c.machine.platform;
  const auto each = c.catalog.goals().job_memory;
  const auto cost = "one file that includes torch's headers takes nvcc about " + size_text(each);
  if (platform.address_space > 0 && platform.address_space < each) {
    report.add(Severity::error, "the limit on address space is too low for the compiler",
               {"ulimit -v is " + size_text(platform.address_space), cost},
               {"lift the limit", {"ulimit -v unlimited"}});
  }
  const auto memory = platform.memory.value;
  if (memory == 0 || each == 0) return;

  const bool asks_cmake = c.builds_with_cmake() && c.goal.fixed_jobs == 0;
  const std::string name = asks_cmake ? "CMAKE_BUILD_PARALLEL_LEVEL" : "MAX_JOBS";
  const auto asked = to_integer(c.machine.value_of(name)).value_or(0);
  // make is serial unless told otherwise.
  if (asks_cmake && asked == 0) return;
  // Left alone, ninja runs two more jobs than there are processors, or three on two.
  const auto cpus = platform.cpus.value;
  auto jobs = asked > 0 ? std::min<std::int64_t>(asked, 1 << 16) : cpus + (cpus > 2 ? 2 : 1);
  if (c.goal.fixed_jobs > 0) jobs = c.goal.fixed_jobs;
  if (c.goal.heavy_sources > 0 && asked == 0)
    jobs = std::min<std::int64_t>(jobs, c.goal.heavy_sources);
  if (jobs <= memory / each) return;

  const auto fitting = memory / each;
  std::string source = asked > 0
                           ? c.setting(name)
                           : fmt::format("MAX_JOBS is not set, and there are {} processors", cpus);
  Fix fix{"compile fewer files at once",
          {export_step(name, std::to_string(std::max<std::int64_t>(fitting, 1)))}};
  if (c.goal.fixed_jobs > 0) {
    source = fmt::format("its setup.py always passes -j{}", jobs);
    fix.commands = {
        Step(fmt::format("sed -i.orig 's/-j{}/-j{}/' setup.py", jobs,
                         std::max<std::int64_t>(fitting, 1)))
            .with_side_effect("this edits the project's setup.py; the old file stays as .orig")};
  }
  if (fitting == 0) fix.summary += ", and add memory or swap: even one may not fit";
  // An extension of a few files never starts that many jobs, so by default this is only a risk.
  report.add(error_if(asked > 0 || c.goal.heavy_sources > 0 || fitting == 0),
             fmt::format("{} compile jobs at once need about {}, and there is {}", jobs,
                         size_text(jobs * each), size_text(memory)),
             {source, cost,
              platform.memory.source == "installed"
                  ? ""
                  : "the memory limit is set by " + platform.memory.source},
             fix);
}

}  // namespace cudamedic
