#pragma once

// Which Python a project gets.

#include "setup/frameworks.hpp"
#include "setup/tools.hpp"

namespace cudamedic::setup {

struct PythonWish {
  Version fixed;            // By --python, or by the environment that --env names.
  Version present;          // Of the project's own .venv.
  std::string interpreter;  // Of one of those.
  bool needs_headers = false;
  std::string date;  // The project's.
};

class PythonChoice {
 public:
  PythonChoice(const project::Dependencies& project, PythonWish wish, const Context& context);

  // Those that can be had and that the frameworks have builds for, best first. The project's pins
  // give way only if none meets them.
  [[nodiscard]] Result<std::vector<Version>> ranked(const Frameworks& frameworks) const;
  // Whether the project leaves a choice.
  [[nodiscard]] bool is_free() const;
  [[nodiscard]] bool meets_pins(const Version& python) const;
  [[nodiscard]] const std::string& pins() const { return pins_; }
  // Empty when the machine has none.
  [[nodiscard]] std::string interpreter_of(const Version& python) const;
  // A request for that Python. uv starts an interpreter to solve, so that is never one that came
  // with the project. Fails when the machine has no other.
  [[nodiscard]] Result<PackageRequest> empty_request(const Version& python) const;
  void need_headers() { wish_.needs_headers = true; }

 private:
  [[nodiscard]] int cost(const Version& python) const;

  PythonWish wish_;
  const Context& context_;
  std::vector<Interpreter> interpreters_;
  std::string top_;  // The project's folder.
  std::string pins_;
  Version named_;  // By a pin, or failing that by a file of lower rank.
  bool is_pinned_ = false;
  bool needs_tkinter_ = false;  // Debian packages it apart.
};

}  // namespace cudamedic::setup
