#include "probe/python_code.hpp"

#include <cstring>

#include "formats/python_source.hpp"
#include "formats/python_tokens.hpp"
#include "util/path.hpp"

namespace cudamedic::probe {
namespace {

constexpr std::size_t kMostPythonFiles = 64;
constexpr std::size_t kLongestPythonFile = 256U << 10U;

// Several times faster than `contains`, on text in which the first letter is common.
bool mentions(std::string_view source, std::string_view word) {
  return memmem(source.data(), source.size(), word.data(), word.size()) != nullptr;
}

bool opens_library(std::string_view source) {
  return any(Pieces{"CDLL(", "LoadLibrary(", "load_nvidia_dynamic_lib"},
             [&](auto call) { return mentions(source, call); });
}

bool opens_nvidia_library(std::string_view source) {
  const auto holds = [&](std::string_view word) { return mentions(source, word); };
  // A package that only holds a library offers load_library(), which loads its needs too.
  return holds(".load_library()") ||
         (opens_library(source) && any(Pieces{"nvidia", "libcu", "libnv"}, holds));
}

// Whether a `try` holds a load_library, and none of its handlers raises.
bool tries_to_load(std::string_view source) {
  const auto statements = formats::python_statements(source);
  for (auto start = statements.begin(); start != statements.end(); ++start) {
    bool loads = false;
    bool raises = false;
    for (auto next = start + 1; start->tokens[0].is("try") && next != statements.end() &&
                                (next->indent > start->indent || next->tokens[0].is("except"));
         ++next) {
      loads = loads || any(next->tokens,
                           [](const auto& token) { return token.text.ends_with(".load_library"); });
      raises = raises || next->tokens[0].is("raise");
    }
    if (loads && !raises) return true;
  }
  return false;
}

// Most of a file comes after its imports, and need not be parsed.
std::string_view up_to_last_import(std::string_view source) {
  for (auto head = source; !head.empty();) {
    const auto at = head.rfind("import");
    if (at == std::string_view::npos) break;
    const auto start = head.find_last_of("\n\r\f", at) + 1;
    const auto line = trim(head.substr(start, at + 6 - start));
    head = head.substr(0, start);
    if (line.starts_with("import") || line.starts_with("from") || has(line, ';') ||
        trim(head).ends_with('\\'))
      return source.substr(0, std::min(source.find("\ndef ", at), source.find("\nclass ", at)));
  }
  return {};
}

// The files that `import a.b` runs, where `folder` holds a.
Strings files_of_module(os::Reader& reader, std::string folder, std::string_view module,
                        const Strings& names) {
  Strings files;
  const auto add = [&](const std::string& stem) {
    for (const auto* ending : {"/__init__.py", ".py"}) {
      if (reader.is_file(stem + ending)) return files.push_back(stem + ending);
    }
  };
  for (const auto part : words(module, ".")) add(folder = join_path(folder, part));
  for (const auto& name : names) add(join_path(folder, name));
  return files;
}

// `home_of` gives the folder that holds a top-level module of its own, and else nothing.
PythonCode follow_imports(SurveyState& survey, Strings files, const auto& home_of) {
  PythonCode code;
  const auto first_count = files.size();
  for (std::size_t at = 0; at < std::min(files.size(), kMostPythonFiles); ++at) {
    const auto source = survey.reader.optional_text(files[at], kLongestPythonFile);
    code.opens_libraries = code.opens_libraries || opens_library(source);
    code.loads_wheels = code.loads_wheels || opens_nvidia_library(source);
    code.imports_by_name =
        code.imports_by_name || any(Pieces{"import_module(", "__import__(", "sys.path", "runpy"},
                                    [&](auto call) { return mentions(source, call); });
    for (const auto& compiler : survey.catalog.run_time_compilers()) {
      for (const auto& call : compiler.calls) {
        if (std::ranges::all_of(words(call), [&](auto word) { return mentions(source, word); }))
          add_once(code.calls, call);
      }
    }
    for (const auto& item : formats::read_python_file(up_to_last_import(source)).imports) {
      const auto dots = std::min(item.module.find_first_not_of('.'), item.module.size());
      const std::string top(before(item.module, "."));
      auto folder = dots == 0 ? home_of(top) : files[at];
      for (std::size_t level = 0; level < dots; ++level) folder = parent_path(folder);
      if (folder.empty()) {
        add_once(code.imports, top);
        if (at < first_count && item.is_certain) add_once(code.certain_imports, top);
        continue;
      }
      for (const auto& file : files_of_module(survey.reader, folder, item.module, item.names))
        add_once(files, file);
    }
  }
  code.is_whole = files.size() <= kMostPythonFiles;
  return code;
}

Strings first_files(SurveyState& survey, const Distribution& distribution) {
  Strings files;
  for (const auto& folder : distribution.folders) {
    if (folder.ends_with(".py")) files.push_back(folder);
    // A namespace package has its code one folder down.
    if (!contains(file_name(folder), "."))
      append(files, survey.reader.glob(folder, survey.reader.is_file(folder + "/__init__.py")
                                                   ? "__init__.py"
                                                   : "*/__init__.py"));
  }
  return files;
}

}  // namespace

bool forgives_failed_load(SurveyState& survey, const Distribution& distribution) {
  return any(first_files(survey, distribution), [&](const std::string& file) {
    const auto source = survey.reader.optional_text(file, kLongestPythonFile);
    return mentions(source, "load_library") && tries_to_load(source);
  });
}

PythonCode read_script(SurveyState& survey, const std::string& path) {
  Strings folders = {parent_path(survey.reader.real_path(path))};
  const auto& python = survey.machine.python;
  for (const auto& entry : python ? python->search_path : Strings()) {
    if (!has(survey.site_folders, entry) && !entry.ends_with("-packages")) folders.push_back(entry);
  }
  return follow_imports(survey, {path}, [&](const std::string& top) {
    const auto* own = first_where(folders, [&](const std::string& folder) {
      const auto stem = join_path(folder, top);
      return survey.reader.is_file(stem + ".py") || !survey.reader.glob(stem, "*.py").empty();
    });
    return own == nullptr ? "" : *own;
  });
}

PythonCode read_package_code(SurveyState& survey, const Distribution& distribution) {
  return follow_imports(survey, first_files(survey, distribution), [&](const std::string& top) {
    const auto* own = first_where(distribution.folders, [&](const std::string& folder) {
      return before(file_name(folder), ".") == top;
    });
    return own == nullptr ? "" : parent_path(*own);
  });
}

}  // namespace cudamedic::probe
