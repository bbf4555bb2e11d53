#pragma once

// What Python source says without being run: its imports, and the literal parts of a setup.py.

#include <map>

#include "util/text.hpp"

namespace cudamedic::formats {

struct PythonImport {
  std::string module;  // With the dots that start a relative one.
  Strings names;       // Of `from module import ...`.
  // Whether loading the file always runs it: it is in no function, `try` or condition.
  bool is_certain = true;
  bool is_for_main = false;  // It is under `if __name__ == "__main__"`.
};

struct PythonFile {
  std::vector<PythonImport> imports;
  bool has_main = false;
  bool does_work = false;     // Importing it runs a loop, or a call whose result is not kept.
  bool only_defines = false;  // It has functions or classes, and no statement that does work.
};

PythonFile read_python_file(std::string_view source);

struct SetupScript {
  bool calls_setup = false;
  std::string name, version, python;
  Strings requirements, build_requirements;
  std::map<std::string, Strings> extras;
  Strings requirement_files;  // Those that it seems to read its requirements from.
  Strings extension_modules;
  Strings entry_points;  // As "name = module:function".
  Strings imported;      // Top-level names.
  Strings variables;     // Those that it reads from the environment.
  bool has_extensions = false;
  bool mentions_cuda = false;
};

SetupScript read_setup_script(std::string_view source);

}  // namespace cudamedic::formats
