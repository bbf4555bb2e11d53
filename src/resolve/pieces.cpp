#include "resolve/pieces.hpp"

#include <fmt/format.h>

#include "catalog/compatibility.hpp"
#include "resolve/choices.hpp"
#include "resolve/framework_commands.hpp"
#include "resolve/host_compiler.hpp"

namespace cudamedic {
namespace {

using Provider = Piece::Provider;

class PieceWriter {
 public:
  PieceWriter(const Decision& decision, const Request& request, const Machine& machine,
              Search& search, StackPlan& plan)
      : decision_(&decision),
        request_(&request),
        machine_(&machine),
        catalog_(&search.catalog()),
        search_(&search),
        plan_(&plan) {}

  void run() {
    if (decision_->driver) plan_->pieces.push_back(*decision_->driver);
    const bool has_python =
        request_->makes_environment || request_->wish("python") != nullptr ||
        any(decision_->solution, [&](const Option& option) {
          return provider_of(option) == Provider::python && option.name != "python";
        });
    for (const auto& component : catalog_->sources().components) {
      const auto* option = chosen(decision_->solution, component.name);
      if (option != nullptr && (component.name != "python" || has_python)) add_piece(*option);
      if (option == nullptr && component.name == "cudnn") add_bundled_cudnn();
      if (component.name != "gcc" || request_->is_runtime_only ||
          decision_->problem.target.jetpack != nullptr)
        continue;
      const bool needs_compiler =
          plan_->piece("cuda")->provider != Provider::machine || request_->wish("gcc") != nullptr;
      if (!needs_compiler) continue;
      const auto* torch = chosen(decision_->solution, "torch");
      if (auto gcc = choose_host_compiler(plan_->piece("cuda")->version,
                                          torch == nullptr ? Version() : torch->version, *request_,
                                          *machine_, *catalog_, *plan_))
        plan_->pieces.push_back(std::move(*gcc));
    }
    const auto* own = release_of_driver(*catalog_, decision_->problem.target.driver);
    const auto cuda = plan_->piece("cuda")->version.first(2);
    if (own != nullptr && cuda > own->version)
      plan_->notes.push_back(
          fmt::format("driver {} runs CUDA {}'s machine code, but not its PTX, so build for your "
                      "GPU's own architecture",
                      decision_->problem.target.driver, cuda));
    add_framework_commands(decision_->solution, *request_, *machine_, *catalog_, *plan_);
  }

 private:
  [[nodiscard]] Provider provider_of(const Option& option) const {
    if (option.name == "python")
      return decision_->uses_own_python ? Provider::machine : Provider::python;
    if (is_framework(*catalog_, option.name))
      return option.is_installed ? Provider::machine : Provider::python;

    const bool is_there = option.name == "cuda" &&
                          has(decision_->problem.toolkits, option.version) &&
                          !any(machine_->store.parts, [&](const Part& part) {
                            return part.name == "cuda" && !part.version.differs(option.version, 2);
                          });
    if (is_there) return Provider::machine;
    return request_->is_for_system ? Provider::system : Provider::store;
  }

  void add_piece(const Option& option) {
    Piece piece{
        option.name,         option.version,
        option.built_with(), "",
        provider_of(option), reason_for(option, decision_->solution, decision_->problem, *search_)};
    for (const auto& wish : decision_->problem.wishes) {
      if (wish.name != option.name || wish.versions.empty()) continue;
      const auto named = find_version(wish.versions, 1);
      const bool is_exact = wish.versions.starts_with("==");
      if (is_exact && named.size() > piece.version.size()) piece.version = named;
      // A bare number would mean its first patch.
      const auto clauses =
          names_one_version(wish.versions) ? "==" + named.text() + ".*" : wish.versions;
      piece.versions += (piece.versions.empty() ? "" : ",") + clauses;
    }
    if (option.name == "python" && decision_->uses_own_python) piece.why = machine_->python->path;
    if (option.is_beyond_tables)
      plan_->notes.push_back(
          option_text(option, *catalog_) +
          " is not in cudamedic's tables, so it is taken to need what a neighbouring release does");
    plan_->pieces.push_back(std::move(piece));
  }

  void add_bundled_cudnn() {
    const auto* user = first_where(decision_->solution, [](const Option& option) {
      return option.release->brings_cudnn && !option.is_installed &&
             option.release->preferred("cudnn").known();
    });
    if (user == nullptr) return;
    plan_->pieces.push_back({.name = "cudnn",
                             .version = user->release->preferred("cudnn"),
                             .provider = Provider::python,
                             .why = "it comes with " + component_title(*catalog_, user->name)});
    for (const auto& option : search_->catalogue().options("cudnn", {})) {
      const auto& floor = option.release->driver;
      if (option.version.differs(plan_->pieces.back().version, 2) ||
          !agree(option, *chosen(decision_->solution, "cuda")) ||
          !(decision_->problem.target.driver <
            floor.first(decision_->problem.target.driver.size())))
        continue;
      plan_->notes.push_back(
          fmt::format("that cuDNN is reported to need driver {}; add cudnn to the specs for a "
                      "stack that does not",
                      floor));
      break;
    }
  }

  const Decision* decision_;
  const Request* request_;
  const Machine* machine_;
  const Catalog* catalog_;
  Search* search_;
  StackPlan* plan_;
};

}  // namespace

void add_pieces(const Decision& decision, const Request& request, const Machine& machine,
                Search& search, StackPlan& plan) {
  PieceWriter(decision, request, machine, search, plan).run();
}

}  // namespace cudamedic
