#include "fuzz/targets.hpp"

#include <stdexcept>

#include "catalog/compatibility.hpp"
#include "diagnose/diagnose.hpp"
#include "diagnose/program_verdict.hpp"
#include "explain/explain.hpp"
#include "explain/matcher.hpp"
#include "fleet/stack_facts.hpp"
#include "formats/apt_sources.hpp"
#include "formats/bytes.hpp"
#include "formats/conda_files.hpp"
#include "formats/constant_function.hpp"
#include "formats/elf_symbols.hpp"
#include "formats/fatbin.hpp"
#include "formats/fields.hpp"
#include "formats/image_manifest.hpp"
#include "formats/install_commands.hpp"
#include "formats/kernelspec.hpp"
#include "formats/library_strings.hpp"
#include "formats/loader_cache.hpp"
#include "formats/loader_log.hpp"
#include "formats/module_signature.hpp"
#include "formats/package_indexes.hpp"
#include "formats/package_records.hpp"
#include "formats/pins.hpp"
#include "formats/python_source.hpp"
#include "formats/startup_file.hpp"
#include "formats/unit_file.hpp"
#include "formats/wheel_links.hpp"
#include "mcp/server.hpp"
#include "output/annotations.hpp"
#include "output/findings_text.hpp"
#include "output/json_output.hpp"
#include "output/machine_text.hpp"
#include "output/pages.hpp"
#include "packaging/plan_commands.hpp"
#include "porting/source_text.hpp"
#include "probe/survey.hpp"
#include "project/dependency_file.hpp"
#include "project/project_file.hpp"
#include "project/toml_files.hpp"
#include "records/action_words.hpp"
#include "records/privacy.hpp"
#include "records/snapshot.hpp"
#include "records/stored_files.hpp"
#include "redact/redaction.hpp"
#include "resolve/request.hpp"
#include "util/decoding.hpp"
#include "util/escape.hpp"
#include "util/host_ranges.hpp"
#include "util/ranges.hpp"

namespace cudamedic {
namespace {

const Catalog& tables() {
  static const Catalog catalog;
  return catalog;
}

void require(bool holds, const char* claim) {
  if (!holds) throw std::logic_error(claim);
}

// Reading each byte lets the sanitizer see a view that points outside its input.
void touch(std::string_view view) { std::ignore = stable_hash(view); }

void require_plain_text(output::Terminal& out) {
  require(out.take_text().find_first_of("\x1b\r\a") == std::string::npos,
          "text stays text in a terminal");
}

void fuzz_fatbin_range(std::string_view bytes, formats::FileRange section) {
  std::ignore =
      formats::read_fatbin_targets(section, [&](std::uint64_t offset, std::span<char> buffer) {
        return formats::slice(bytes, offset, buffer.size()).copy(buffer.data(), buffer.size());
      });
}

void fuzz_fatbin(std::string_view bytes) { fuzz_fatbin_range(bytes, {0, bytes.size()}); }

void fuzz_elf(std::string_view bytes) {
  std::ignore = formats::library_names_in(bytes);
  touch(formats::module_signer(std::string(bytes) + "~Module signature appended~\n").serial);
  const auto elf = formats::read_elf(bytes);
  if (!elf) return;
  for (const auto text :
       {elf->interpreter, elf->soname, elf->rpath.value_or(""), elf->runpath.value_or("")})
    touch(text);
  for (const auto name : elf->needed) touch(name);
  if (const auto section = elf->section(".nv_fatbin")) fuzz_fatbin_range(bytes, *section);
  const formats::ElfSymbols symbols(*elf);
  auto references = symbols.imports();
  references.emplace_back(symbols.first_export(""));
  for (const auto& need : symbols.version_needs())
    references.emplace_back("cudnnGetVersion", need.version);
  for (const auto version : symbols.defined_versions())
    references.emplace_back("cudnnGetVersion", version);
  references.resize(std::min<std::size_t>(references.size(), 64), references[0]);
  for (const auto& reference : references) {
    if (const auto address = symbols.find(reference))
      std::ignore = formats::constant_of_function(elf->at_address(*address), elf->machine);
  }
  std::ignore = symbols.relocated();
}

void fuzz_loader_cache(std::string_view bytes) {
  std::ignore = formats::read_loader_log(bytes);
  for (const auto& entry :
       formats::read_loader_cache(bytes).value_or(std::vector<formats::LoaderCacheEntry>())) {
    for (const auto text : {entry.name, entry.path, entry.hwcaps_folder}) touch(text);
  }
}

void fuzz_package_records(std::string_view bytes) {
  std::ignore = formats::read_dpkg_status(bytes, {"*cuda*", "libnv*"});
  std::ignore = formats::rpm_header_version(bytes);
  std::ignore = formats::read_conda_file_name(bytes);
  std::ignore = formats::read_conda_dependencies(bytes);
  std::ignore = formats::read_wheel_record(bytes);
  for (const auto& requirement : formats::read_requires_dist(bytes)) {
    std::ignore = satisfies(find_version(bytes), requirement.specifiers);
    std::ignore = satisfies(formats::field(bytes, "Version"), requirement.specifiers);
  }
  std::ignore = decode_text(std::string(bytes));
  std::ignore = formats::read_apt_list(bytes);
  std::ignore = formats::read_apt_deb822(bytes);
  std::ignore = formats::keyring_holds(bytes, "A4B469963BF863CC");
  std::ignore = formats::macro_version(bytes, {"CUDNN_MAJOR", "CUDNN_MINOR"});
  std::ignore = formats::python_value(bytes, "cuda");
  for (const auto text : formats::quoted_strings(bytes)) touch(text);
  const auto from_conda = formats::read_environment_yaml(bytes).value_or(formats::PinFile());
  for (const auto& file : {formats::read_requirements_text(bytes), from_conda}) {
    resolve::Request request;
    resolve::add_pins(request, resolve::pins_that_apply(file.pins, Version("3.11"), "x86_64"),
                      tables());
    std::ignore = resolve::check_versions(request, tables());
  }
}

// Whatever is accepted is written, and what is written is accepted.
template <typename Read, typename Write>
void require_round_trip(std::string_view bytes, Read read, Write write) {
  if (const auto value = read(bytes))
    require(read(write(*value)).has_value(), "what is written reads");
}

void fuzz_projects(std::string_view bytes) {
  std::vector<formats::PinFile> files = {formats::read_install_script(bytes),
                                         formats::read_dockerfile(bytes),
                                         formats::read_pixi_lock(bytes, "linux-64")};
  for (auto& block : formats::read_readme(bytes)) files.push_back(std::move(block.file));
  std::ignore = formats::read_python_file(bytes);
  std::ignore = formats::read_setup_script(bytes);
  std::ignore = project::ini_lines(bytes, "options", "install_requires");
  try {
    files.push_back(project::read_pyproject(bytes, "linux-64").file);
    files.push_back(project::read_pixi_manifest(bytes, "linux-64"));
    files.push_back(project::read_pipfile(bytes));
    files.push_back(project::read_toml_lock(bytes));
    std::ignore = project::read_locked_files(bytes);
  } catch (const DataError& error) {
    touch(error.what());
  }
  for (const auto& file : files) {
    for (const auto& pin : resolve::pins_that_apply(file.pins, Version("3.11"), "x86_64"))
      touch(pin.text());
  }
  std::ignore = records::read_setup_lock(bytes);
  std::ignore = records::read_setup_record(bytes);
}

void fuzz_startup_files(std::string_view bytes) {
  for (const auto syntax :
       {formats::ShellSyntax::sh, formats::ShellSyntax::fish, formats::ShellSyntax::csh}) {
    for (const auto& statement : formats::read_startup_file(bytes, syntax))
      std::ignore = formats::expand_shell_value(
          statement.value, [](const std::string& name) { return name == "HOME" ? "/home/u" : ""; },
          syntax);
  }
  for (const auto& setting : formats::read_unit_section(bytes, "[Service]"))
    std::ignore = formats::unit_words(setting.value);
  std::ignore = formats::read_environment_file(bytes);
  std::ignore = formats::expand_template(bytes, {{"PATH", "/bin"}});
  if (const auto spec = formats::read_kernelspec(bytes))
    require(formats::read_kernelspec(formats::edited_kernelspec(bytes, *spec)).has_value(),
            "an edited kernelspec reads");
}

void fuzz_logs(std::string_view bytes) {
  static explain::Matcher matcher(tables());
  // Pieces of an odd size cut characters and escape sequences in two.
  const auto source = [bytes](std::span<char> buffer) mutable -> Result<std::size_t> {
    const auto count = bytes.copy(buffer.data(), std::min<std::size_t>(buffer.size(), 61));
    bytes.remove_prefix(count);
    return count;
  };
  const auto reading = explain::scan_log(source, matcher);
  if (!reading) return;
  const auto verdict = explain::rank_symptoms(*reading, tables());
  std::ignore = explain::python_named_in(verdict);
  std::ignore = explain::files_named_in(verdict);
  const Machine bare;
  for (const auto* machine : {static_cast<const Machine*>(nullptr), &bare}) {
    const auto explanation = explain::explain(verdict, machine, Goal(), tables());
    output::Terminal out(false, "/home/u");
    output::render_explanation(out, explanation);
    require_plain_text(out);
    std::ignore = output::explanation_json(explanation);
    require(count_line_feeds(output::explanation_annotations(explanation)) == 1,
            "a log cannot start a workflow command");
  }
  std::ignore =
      redact::without_addresses(redact::without_credentials(bytes, redact::WhenInDoubt::hide));
  std::ignore = redact::hosts_named_in(bytes);
}

void fuzz_manifests(std::string_view bytes) {
  std::ignore = formats::read_manifest(bytes, "linux-x86_64");
  std::ignore = formats::read_manifest_labels(bytes);
  std::ignore = formats::release_hash(bytes, "Packages");
  std::ignore = formats::read_apt_packages(bytes);
  std::ignore = formats::read_rpm_index(bytes);
  std::ignore = formats::read_rpm_packages(bytes, "x86_64");
  std::ignore = formats::read_source_links(bytes);
  for (const auto& link : formats::read_package_links(bytes)) {
    std::ignore = formats::read_wheel_name(link.file);
    std::ignore = formats::absolute_link("https://host/page.html", link.address);
  }
  std::ignore = formats::read_conda_records(bytes);
  // An image's files, each a line with its name and a line with its text.
  std::map<std::string, std::string> documents;
  const auto rows = lines(bytes);
  for (std::size_t at = 1; at < rows.size(); at += 2) documents.emplace(rows[at - 1], rows[at]);
  std::ignore = formats::read_image_manifest(documents, "x86_64");
  std::ignore = probe::read_build_system(bytes);
  std::ignore = project::read_project_file("cudamedic.toml", bytes);
  std::ignore = records::read_action_words(to_strings(words(bytes)));
  require_round_trip(bytes, records::read_lock, records::write_lock);
  require_round_trip(bytes, records::read_part, records::write_part);
  require_round_trip(bytes, records::read_stack, records::write_stack);
  require_round_trip(bytes, records::read_journal_entry, records::write_journal_entry);
}

// A snapshot is another's data, and all of diagnosis and planning runs on it.
void fuzz_snapshots(std::string_view bytes) {
  auto snapshot = records::read_snapshot(bytes);
  if (!snapshot) return;
  auto& machine = snapshot->machine;
  const auto& goals = tables().goals().goals;
  const auto goal =
      *named_goal(tables(), goals[bytes.size() % goals.size()].goal.name, machine.platform);
  const auto examined = fleet::examine(machine, goal, tables());
  std::ignore = fleet::compare_stacks(fleet::examine(machine, Goal(), tables()), examined);
  std::ignore = fold_hosts({machine.hostname, machine.hostname + "1"});
  output::Terminal out(false, "/home/u");
  output::render_summary(out, machine, tables());
  output::render_inventory(out, machine, tables());
  for (const auto& finding : examined.findings) output::render_finding(out, finding);
  require_plain_text(out);
  std::ignore = output::doctor_json(machine, goal.name, examined.findings, {},
                                    diagnose::judge_program(machine, examined.findings, tables()));
  if (bytes.size() % 3 == 0)
    std::ignore = packaging::plan_stack({.requirements = {{"cuda"}, {"cudnn"}}}, machine, tables());
  if (bytes.size() % 3 != 1) return;
  records::Anonymizer(machine).apply(machine);
  const BugReport report{.machine = machine, .stack = examined};
  std::ignore = output::report_page(report, tables());
  std::ignore = output::report_markdown(report, tables());
}

void fuzz_sources(std::string_view bytes) {
  const std::string text(bytes);
  for (const auto* kind : {"c++", "python", "setup", "cmake"}) {
    const auto code = porting::code_of(text, kind);
    require(code.size() == text.size(), "code keeps its offsets");
    std::ignore = porting::is_conditional(code, code.size() / 2);
    require(porting::with_preamble(text, kind, {}, "", "GUARD") == text,
            "an empty preamble changes nothing");
    require(porting::with_preamble(text, kind, {"<a>"}, "", "GUARD").size() >= text.size(),
            "a preamble only adds");
  }
}

void fuzz_mcp(std::string_view bytes) {
  const auto run = [](const Strings& arguments, std::string_view /*input*/) {
    const bool is_plan = has(Strings{"fix", "setup"}, arguments[0]);
    require(is_plan == has(arguments, "--dry-run"), "only a plan is made");
    require(!has(arguments, "--yes") && !has(arguments, "-y"), "no value becomes an option");
    return R"({"findings": [{"id": "a", "severity": "note"}], "machine": {"gpus": []}})";
  };
  require(count_line_feeds(mcp::Server{"1", run}.answer(bytes)) <= 1, "an answer is one line");
}

}  // namespace

const std::map<std::string_view, FuzzTarget>& fuzz_targets() {
  static const std::map<std::string_view, FuzzTarget> targets = {
      {"elf", fuzz_elf},
      {"fatbin", fuzz_fatbin},
      {"loader-cache", fuzz_loader_cache},
      {"package-records", fuzz_package_records},
      {"projects", fuzz_projects},
      {"startup-files", fuzz_startup_files},
      {"logs", fuzz_logs},
      {"sources", fuzz_sources},
      {"mcp", fuzz_mcp},
      {"manifests", fuzz_manifests},
      {"snapshots", fuzz_snapshots}};
  return targets;
}

}  // namespace cudamedic
