#include "fleet/collect.hpp"

#include <set>

#include "os/command.hpp"
#include "os/interruption.hpp"
#include "os/job_pool.hpp"
#include "records/snapshot.hpp"
#include "util/escape.hpp"
#include "util/host_ranges.hpp"

namespace cudamedic::fleet {
namespace {

constexpr std::size_t kNodesAtOnce = 32;
constexpr std::size_t kMostHosts = 50000;

void take_line(NodeAnswer& answer, std::string_view line) {
  const auto start = std::min(line.find("{\"schema\":"), line.size());
  if (start < line.size()) answer.snapshot = line.substr(start);
  const auto other = trim(line.substr(0, start));
  if (!other.empty() && !contains(other, records::kSnapshotNotice) && answer.remark.size() < 300)
    answer.remark.append(answer.remark.empty() ? "" : "; ").append(other.substr(0, 200));
}

Result<std::string> run_query(const Strings& command, const os::Environment& environment,
                              const char* package) {
  if (os::find_program(command[0], environment).empty())
    return fail(Error::Kind::unavailable, "there is no {} on PATH; it comes with {}", command[0],
                package);
  auto end = TRY(os::run_captured(command, environment, {.folder = ""}));
  if (end.status != 0) return os::tool_failure(command[0], end.errors);
  return std::move(end.output);
}

Result<void> check_host_count(std::size_t count) {
  if (count <= kMostHosts) return {};
  return fail("fleet: that is more than {} hosts; collect them in parts", kMostHosts);
}

Strings srun_command(const Pieces& node, const Collection& collection, bool is_in_job) {
  Strings command = {"srun", "--quiet", "--nodes=1", "--ntasks=1", "--job-name=cudamedic"};
  append(command,
         {fmt::format("--nodelist={}", node[0]), fmt::format("--immediate={}", collection.timeout),
          fmt::format("--time={}", collection.timeout / 60 + 1)});
  if (is_in_job) {
    command.emplace_back("--overlap");
  } else {
    command.push_back(fmt::format("--partition={}", node[2]));
    // Most clusters hide all GPUs from a job that requests none.
    if (contains(node[3], "gpu")) command.emplace_back("--gres=gpu:1");
  }
  append(command, collection.engine_options);
  append(command, collection.command);
  return command;
}

}  // namespace

Result<void> collect_through_slurm(const Collection& collection,
                                   const os::Environment& environment) {
  const bool is_in_job = environment.has("SLURM_JOB_NODELIST");
  const auto hosts =
      collection.hosts.empty() ? environment.get("SLURM_JOB_NODELIST") : collection.hosts;
  TRY(check_host_count(count_hosts(hosts)));
  Strings question = {"sinfo", "--Node", "--noheader", "--format=%N|%T|%R|%G"};
  if (!hosts.empty()) question.push_back("--nodes=" + hosts);
  for (const auto& option : collection.engine_options) {
    if (option.starts_with("--partition=")) question.push_back(option);
  }
  const auto table = TRY(run_query(question, environment, "Slurm"));
  // The user may have access to only some of a node's partitions, so request them all.
  std::vector<Pieces> nodes;
  std::map<std::string_view, Strings> partitions;
  for (const auto line : lines(table)) {
    const auto node = split(line, "|");
    if (node.size() != 4) continue;
    if (!partitions.contains(node[0])) nodes.push_back(node);
    partitions[node[0]].emplace_back(node[2]);
  }
  TRY(check_host_count(nodes.size()));
  os::JobPool pool(environment, kNodesAtOnce);
  for (auto node : nodes) {
    const auto all = join(partitions[node[0]], ",");
    node[2] = all;
    const std::string host(node[0]);
    // The state suffixes mean not responding, powered down, and powering up or down.
    if (!is_in_job && matches_any(node[1], {"down*", "drain*", "fail*", "inval*", "maint*",
                                            "future*", "unk*", "*[*~#%]"})) {
      collection.take({host, "", fmt::format("Slurm reports its state as {}", node[1])});
      continue;
    }
    const auto on_exit = [&collection, host](const os::ProcessResult& end) {
      NodeAnswer answer{host};
      for (const auto printed : lines(end.output)) take_line(answer, printed);
      for (const auto printed : lines(end.errors)) take_line(answer, printed);
      if (end.ran_out_of_time && answer.snapshot.empty())
        answer.remark = fmt::format("no answer in {} s", collection.timeout);
      collection.take(answer);
    };
    const std::chrono::seconds limit(collection.timeout + 5);
    // srun relays both streams in pieces, so in one pipe a message could land inside the snapshot.
    pool.add({srun_command(node, collection, is_in_job), limit, on_exit, os::kErrorPipe});
  }
  if (const int signal = pool.finish()) os::die_by(signal);
  return {};
}

Result<void> collect_through_clush(const Collection& collection,
                                   const os::Environment& environment) {
  TRY(check_host_count(count_hosts(collection.hosts)));
  const auto names =
      TRY(run_query({"nodeset", "--expand", "--", collection.hosts}, environment, "ClusterShell"));
  // Check again, now that host groups are expanded.
  TRY(check_host_count(words(names).size()));
  std::map<std::string, NodeAnswer, std::less<>> waiting;
  for (const auto& host : to_strings(words(names))) waiting[host].host = host;
  const auto take = [&](std::string_view line) {
    if (line.starts_with("clush: ")) line = after(line, " ");
    const auto node = waiting.find(before(line, ": "));
    if (node == waiting.end()) return;
    const auto said = after(line, ": ");
    take_line(node->second, said == "command timeout"
                                ? fmt::format("no answer in {} s", collection.timeout)
                                : said);
    if (node->second.snapshot.empty()) return;
    collection.take(node->second);
    waiting.erase(node);
  };
  Strings command = {"clush", "--nostdin", "--color=never", "-w", collection.hosts};
  append(command, {"-t", std::to_string(std::max(collection.timeout / 2, 1))});
  append(command, {"-u", std::to_string(collection.timeout)});
  append(command, collection.engine_options);
  append(command, {"--", shell_words(collection.command)});
  std::string pending;
  const auto take_bytes = [&](std::string_view bytes) {
    for (auto at = bytes.find('\n'); at != std::string_view::npos; at = bytes.find('\n')) {
      take(pending.append(bytes.substr(0, at)));
      pending.clear();
      bytes.remove_prefix(at + 1);
    }
    if (pending.size() <= records::kLargestSnapshot) pending += bytes;
  };
  const auto end =
      TRY(os::run_captured(command, environment, {.folder = "", .on_output = take_bytes}));
  for (const auto line : lines(end.errors)) take(line);
  for (auto& [host, answer] : waiting) {
    if (answer.remark.empty() && end.status != 0) take_line(answer, "clush failed: " + end.errors);
    collection.take(answer);
  }
  return {};
}

}  // namespace cudamedic::fleet
