// Answers questions about src/version/ for test_against_packaging.py, one on each line.
// The fields of a line are separated by "|".

#include <iostream>

#include "version/package_version.hpp"
#include "version/requirement.hpp"

namespace cudamedic {
namespace {

std::string truth(bool value) { return value ? "True" : "False"; }

std::string answer(const Pieces& fields) {
  const auto question = fields.at(0);
  const auto text = fields.at(1);
  if (question == "version") {
    const auto version = PackageVersion::parse(text);
    return version ? version->text() : "invalid";
  }
  if (question == "compare") {
    const auto left = PackageVersion::parse(text);
    const auto right = PackageVersion::parse(fields.at(2));
    return left && right ? truth(*left < *right) + "|" + truth(*left == *right) : "invalid";
  }
  if (question == "satisfies")
    return are_valid_specifiers(fields.at(2)) ? truth(satisfies(text, fields[2])) : "invalid";
  if (question == "release satisfies") return truth(satisfies(Version(text), fields.at(2)));
  if (question == "requirement") {
    const auto parsed = PackageRequirement::parse(text);
    if (!parsed || !parsed->is_valid) return "invalid";
    return join(
        {parsed->name, join(parsed->extras, ","), parsed->specifiers, parsed->url, parsed->marker},
        "|");
  }
  MarkerValues values;
  for (std::size_t at = 2; at < fields.size(); ++at)
    values[before(fields[at], "=")] = after(fields[at], "=");
  const auto holds = evaluate_marker(text, values);
  return holds ? truth(*holds) : "invalid";
}

}  // namespace
}  // namespace cudamedic

int main() {
  for (std::string line; std::getline(std::cin, line);)
    std::cout << cudamedic::answer(cudamedic::split(line, "|")) << '\n';
}
