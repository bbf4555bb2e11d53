// The lock's part on `setup`, and the record that a setup leaves in its environment.

#include "records/codec.hpp"
#include "records/stored_files.hpp"

namespace cudamedic::records {
namespace {

struct SetupFormat {
  static constexpr int kVersion = 1;
  static constexpr int kIndent = 2;
  static constexpr bool kIsBounded = true;
};

struct LockWithSetup {
  std::optional<SetupPlan> setup;
};

}  // namespace

template <>
struct Form<Part, SetupFormat> {
  static Json write(const Part& part) { return part_json(part); }
  static void read(const Json& json, Part& part) {
    auto whole = json;
    expect_json(whole.is_object(), "a part");
    whole["format"] = 1;
    const auto read = read_part(whole.dump());
    expect_json(read.has_value(), "a part");
    part = *read;
  }
  static Json schema(Json& /*definitions*/) { return type_schema("object"); }
};

namespace {

Strings value_names(SetupFormat /*format*/, ResolvedComponent::Provider /*value*/) {
  return {"store", "machine", "python", "system"};
}

Strings value_names(SetupFormat /*format*/, Check::Status /*value*/) {
  return {"passed", "failed", "skipped"};
}

void describe(Fields<SetupFormat>& fields, ChangedPin& whole) {
  REQUIRED_FIELDS(name, wanted, chosen, reason);
}

void describe(Fields<SetupFormat>& fields, LeftOut& whole) { REQUIRED_FIELDS(name, reason); }

void describe(Fields<SetupFormat>& fields, ResolvedComponent& whole) {
  REQUIRED_FIELDS(name, version, cuda, provider, why);
}

void describe(Fields<SetupFormat>& fields, PinnedPackage& whole) {
  REQUIRED_FIELDS(name, version);
  fields.required("sha256", whole.hashes);
  OPTIONAL_FIELDS(location);
}

void describe(Fields<SetupFormat>& fields, PlannedSource& whole) {
  REQUIRED_FIELDS(name, version);
  fields.optional("sha256", whole.hashes);
  fields.optional("in_place", whole.is_in_place);
  fields.optional("extension", whole.is_extension);
  OPTIONAL_FIELDS(location, route);
}

void describe(Fields<SetupFormat>& fields, CondaPackage& whole) {
  REQUIRED_FIELDS(name, version, url, sha256, size);
}

void describe(Fields<SetupFormat>& fields, SetupPlan& whole) {
  REQUIRED_FIELDS(inputs, python, stack, packages);
  OPTIONAL_FIELDS(files, date, sources, conda_packages, overridden, toolkit, parts,
                  needs_library_path);
  OPTIONAL_FIELDS(compiles_at_run_time, changed_pins, added, left_out, notes);
}

void describe(Fields<SetupFormat>& fields, Check& whole) {
  REQUIRED_FIELDS(suite, step, title, status, detail);
  OPTIONAL_FIELDS(is_absent, lacks_gpu);
}

void describe(Fields<SetupFormat>& fields, SetupOutcome& whole) {
  REQUIRED_FIELDS(plan, folder, fingerprint, checks);
  fields.required("ready", whole.is_ready);
}

void describe(Fields<SetupFormat>& fields, LockWithSetup& whole) { OPTIONAL_FIELDS(setup); }

}  // namespace

Result<std::optional<SetupPlan>> read_setup_lock(std::string_view text) {
  return TRY(read_document<SetupFormat, LockWithSetup>(text)).setup;
}

std::string write_setup_lock(const Lock& lock, std::optional<SetupPlan> setup) {
  if (!setup) return write_lock(lock);
  auto whole = Json::parse(write_lock(lock));
  // A lock is shared, so it must hold nothing that is particular to this machine.
  setup->notes.clear();
  for (auto& source : setup->sources) source.route.clear();
  for (auto& item : setup->stack) {
    if (item.name == "python" || item.name == "cuda") item.why.clear();
  }
  for (auto& part : setup->parts) {
    part.size = 0;
    part.is_for_lock_only = false;
  }
  whole["setup"] = Form<SetupPlan, SetupFormat>::write(*setup);
  whole.erase("format");
  return write_document(SetupFormat::kVersion, SetupFormat::kIndent, whole);
}

std::string write_setup_record(const SetupOutcome& outcome) {
  return write_document<SetupFormat>(outcome);
}

Result<SetupOutcome> read_setup_record(std::string_view text) {
  return read_document<SetupFormat, SetupOutcome>(text);
}

}  // namespace cudamedic::records
