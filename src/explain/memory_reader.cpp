// Reads the sizes in an out-of-memory message, to tell its possible causes apart.

#include <cmath>
#include <cstdlib>

#include "explain/pattern.hpp"
#include "explain/symptom.hpp"

namespace cudamedic::explain {
namespace {

// What a process's CUDA context takes at most, which PyTorch does not count as its own.
constexpr std::int64_t kContextSize = std::int64_t{1792} << 20U;

// In bytes; negative when the message does not say.
struct MemorySizes {
  std::int64_t requested = -1, total = -1, free = -1, allocated = -1, reserved = -1, unused = -1,
               own = -1;
};

std::int64_t size_in_bytes(const Facts& facts) {
  const auto unit =
      facts.contains("unit") ? std::string_view("KMGT").find(facts.at("unit")) + 1 : 0;
  const auto bytes =
      std::strtod(replace_all(facts.at("size"), ",", "").c_str(), nullptr) * std::pow(1024, unit);
  return static_cast<std::int64_t>(std::min(bytes, 1e18));
}

// `#` stands for a size.
Pattern size_pattern(std::string_view expression) {
  return Pattern(replace_all(expression, "#",
                             R"((?P<size>\d[\d,]*(?:\.\d+)?) ?(?:(?P<unit>[KMGT])i?B|bytes|B\b))"));
}

MemorySizes read_sizes(std::string_view message) {
  static const std::vector<std::pair<std::int64_t MemorySizes::*, Pattern>> fields = {
      {&MemorySizes::requested, size_pattern("(?:[Aa]llocate|allocating|Requested ?:) #")},
      {&MemorySizes::total,
       size_pattern("total capaci?ty of #|# total capacity|Device limit ?: #")},
      {&MemorySizes::free, size_pattern("# (?:is )?free")},
      {&MemorySizes::allocated, size_pattern("# (?:already allocated|is allocated by)")},
      {&MemorySizes::reserved, size_pattern("# reserved in total")},
      {&MemorySizes::unused, size_pattern("# (?:is reserved by PyTorch but|cached)")},
      {&MemorySizes::own, size_pattern("this process has #")}};
  MemorySizes sizes;
  for (const auto& [field, pattern] : fields) {
    if (const auto match = pattern.find(message)) sizes.*field = size_in_bytes(match->facts);
  }
  if (sizes.reserved >= 0)
    sizes.unused = sizes.reserved - std::max<std::int64_t>(sizes.allocated, 0);
  return sizes;
}

// What other processes hold, as far as the message shows it.
std::int64_t held_by_others(const MemorySizes& sizes, std::string_view message) {
  static const auto process = size_pattern(R"(Process \d+ has #)");
  if (sizes.total < 0 || sizes.free < 0) return 0;
  const auto used = sizes.total - sizes.free;
  if (sizes.own >= 0) return used - sizes.own;
  if (sizes.allocated < 0) return 0;
  const auto held = sizes.allocated + std::max<std::int64_t>(sizes.unused, 0);
  // In a container, PyTorch lists its own process as another one.
  auto own = held + std::min(kContextSize, sizes.total / 4);
  while (const auto match = process.find(message)) {
    const auto size = size_in_bytes(match->facts);
    if (size >= held && size <= held + std::max(kContextSize, held / 4)) own = size;
    message.remove_prefix(match->end);
  }
  return used - own;
}

}  // namespace

void read_memory_sizes(Symptom& symptom, std::string_view message) {
  // The next lines may hold the next failure's message.
  const auto first = std::min(message.find("out of memory"), message.size());
  message = message.substr(0, message.find("out of memory", first + 1));
  const auto sizes = read_sizes(message);
  const std::map<std::string, std::int64_t> named = {{"requested", sizes.requested},
                                                     {"total", sizes.total},
                                                     {"free", sizes.free},
                                                     {"allocated", sizes.allocated},
                                                     {"unused", sizes.unused}};
  for (const auto& [name, size] : named) {
    if (size >= 0) symptom.facts[name] = size_text(size);
  }
  symptom.causes = {"gpu-out-of-memory"};
  // Rank a message with sizes above an earlier one without them.
  if (sizes.total < 0) symptom.rank = std::max(symptom.rank, Rank::generic);
  if (sizes.total < 0 && !symptom.message.empty() && !symptom.remedy.summary.empty()) return;
  const auto others = held_by_others(sizes, message);
  const auto lacking = sizes.requested - std::max<std::int64_t>(sizes.free, 0);
  const bool is_held = others > sizes.total / 10 && others >= lacking;
  const bool is_fragmented = sizes.total > 0 &&
                             sizes.unused > std::min(sizes.total / 12, 2 * kContextSize) &&
                             sizes.unused >= lacking;
  if (sizes.requested > 0 && sizes.free > sizes.requested + kContextSize) {
    symptom.facts["kind"] = "limit";
    symptom.message =
        fmt::format("{} could not be allocated although {} is free, so some limit applies",
                    size_text(sizes.requested), size_text(sizes.free));
    symptom.remedy = {
        "look for set_per_process_memory_fraction in the program, and for a limit on this "
        "process's memory",
        {"ulimit -v"}};
  } else if (is_held && (!is_fragmented || others > sizes.unused)) {
    symptom.facts["kind"] = "other-process";
    symptom.message = fmt::format("another process holds about {} of the GPU's {}",
                                  size_text(others), size_text(sizes.total));
    symptom.remedy = {
        "find the other process and end it, or pick a free GPU with CUDA_VISIBLE_DEVICES",
        {"nvidia-smi --query-compute-apps=pid,name,used_memory --format=csv"}};
  } else if (is_fragmented) {
    symptom.facts["kind"] = "fragmented";
    symptom.message = fmt::format(
        "the GPU's memory is fragmented: {} is reserved and unused, yet no piece of it holds {}",
        size_text(sizes.unused), size_text(sizes.requested));
    // The setting came with PyTorch 2.1, as did this wording.
    const bool can_expand = contains(message, "but unallocated");
    symptom.remedy = {
        "tensors of changing sizes do this; change the allocator's setting, or call "
        "torch.cuda.empty_cache() at intervals",
        {std::string("export PYTORCH_CUDA_ALLOC_CONF=") +
         (can_expand ? "expandable_segments:True" : "max_split_size_mb:128")}};
  } else if (sizes.total > 0 && sizes.requested > sizes.total) {
    symptom.facts["kind"] = "too-large";
    symptom.message = fmt::format("one tensor of {} is too large for a GPU of {}",
                                  size_text(sizes.requested), size_text(sizes.total));
    symptom.remedy = {
        "check that step's shapes for an unwanted broadcast, or use a smaller batch or input"};
  } else {
    symptom.facts["kind"] = "too-large";
    symptom.message = sizes.total < 0 ? "the GPU's memory ran out"
                                      : fmt::format("the work is too large for the GPU's {}",
                                                    size_text(sizes.total));
    symptom.remedy = {
        "use a smaller batch or input, mixed precision or gradient checkpointing, and no gradients "
        "for inference"};
  }
}

}  // namespace cudamedic::explain
