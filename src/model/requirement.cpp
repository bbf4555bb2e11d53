#include "model/requirement.hpp"

#include "util/text.hpp"

namespace cudamedic::inline model {

std::string series_range(const Version& version) {
  return version.known() ? "==" + version.text() + ".*" : "";
}

std::string spec_text(const Requirement& requirement) {
  const auto& [name, versions, origin, cuda, is_real, is_fixed] = requirement;
  if (!names_one_version(versions)) return name + versions;
  const bool has_tag = name == "torch" && cuda.size() > 1;
  return name + "@" + find_version(versions, 1).text() +
         (has_tag ? "+cu" + replace_all(cuda.text(), ".", "") : "");
}

std::string range_text(const std::string& versions) {
  Strings texts;
  for (const auto clause : words(versions, ", ")) {
    const auto bound = find_version(clause, 1).text();
    if (clause.starts_with("==")) {
      texts.push_back(bound);
    } else if (clause.starts_with(">=")) {
      texts.push_back(bound + " or later");
    } else if (clause.starts_with("<")) {
      texts.push_back((clause.starts_with("<=") ? "up to " : "before ") + bound);
    } else {
      texts.emplace_back(clause);
    }
  }
  return join(texts, " but ");
}

bool allows_major(const std::string& versions, int major) {
  return versions.starts_with("==") ? find_version(versions, 1)[0] == major
                                    : satisfies(Version::of({major}), versions);
}

}  // namespace cudamedic::inline model
