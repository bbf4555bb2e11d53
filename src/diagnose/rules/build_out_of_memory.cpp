
#include "diagnose/rules.hpp"

namespace cudamedic::diagnose {

void check_build_out_of_memory(const Case& c, Report& report) {
  if (!c.builds_with_torch()) return;
  const auto& platform = c.machine.platform;
  const auto each = c.catalog.goals().job_memory;
  const Sentence cost("one file that includes torch's headers takes nvcc about {job_memory}",
                      size_text(each));
  if (platform.address_space > 0 && platform.address_space < each)
    report.add(about_machine(), Severity::error,
               "the limit on address space is too low for the compiler",
               {{"ulimit -v is {address_space}", size_text(platform.address_space)}, cost},
               {"lift the limit", {"ulimit -v unlimited"}});
  const auto memory = platform.memory.value;
  if (memory == 0 || each == 0) return;
  const bool asks_cmake = c.builds_with_cmake() && c.goal.fixed_jobs == 0;
  const std::string name = asks_cmake ? "CMAKE_BUILD_PARALLEL_LEVEL" : "MAX_JOBS";
  const auto asked = to_integer(c.machine.value_of(name)).value_or(0);
  // make is serial unless told otherwise.
  if (asks_cmake && asked == 0) return;
  // By default, ninja runs two more jobs than there are processors, or three jobs on two.
  const auto cpus = platform.cpus.value;
  auto jobs = asked > 0 ? std::min<std::int64_t>(asked, 1 << 16) : cpus + (cpus > 2 ? 2 : 1);
  if (c.goal.fixed_jobs > 0) jobs = c.goal.fixed_jobs;
  if (c.goal.heavy_sources > 0 && asked == 0)
    jobs = std::min<std::int64_t>(jobs, c.goal.heavy_sources);
  const auto fitting = memory / each;
  if (jobs <= fitting) return;

  const auto fewer = std::max<std::int64_t>(fitting, 1);
  auto source = asked > 0 ? c.setting(name)
                          : Sentence("MAX_JOBS is not set, and there are {cpus} processors", cpus);
  Remedy remedy{"compile fewer files at once",
                {packaging::export_line(name, std::to_string(fewer))}};
  if (c.goal.fixed_jobs > 0) {
    source = {"its setup.py always passes -j{jobs}", jobs};
    remedy.commands = {
        ShellLine(fmt::format("sed -i.orig 's/-j{}/-j{}/' setup.py", jobs, fewer))
            .with_side_effect("this edits the project's setup.py; the old file stays as .orig")};
  }
  if (fitting == 0) remedy.summary += ", and add memory or swap: even one may not fit";
  // An extension of a few files never starts that many jobs, so by default this is only a risk.
  report.add(about_variable(name), error_if(asked > 0 || c.goal.heavy_sources > 0 || fitting == 0),
             {"{jobs} compile jobs at once need about {needed}, and there is {memory}", jobs,
              size_text(jobs * each), size_text(memory)},
             {source, cost,
              only_if(platform.memory.source != "installed",
                      {"the memory limit is set by {limit}", platform.memory.source})},
             remedy);
}

}  // namespace cudamedic::diagnose
