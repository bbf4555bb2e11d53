#pragma once

// Only this folder includes it, as the library is slow to compile.

#include "catalog/catalog.hpp"
#include "catalog/toml_library.hpp"

namespace cudamedic::inline catalog {

// One TOML table. An absent key gives an empty value; a key of another type is an error.
class Row {
 public:
  explicit Row(const toml::table* table) : table_(table) {}

  [[nodiscard]] std::string text(std::string_view key) const { return value<std::string>(key); }
  [[nodiscard]] Version version(std::string_view key) const { return Version(text(key)); }
  [[nodiscard]] bool flag(std::string_view key) const { return value<bool>(key); }
  [[nodiscard]] bool has(std::string_view key) const { return find(key) != nullptr; }
  [[nodiscard]] int number(std::string_view key) const { return value<int>(key); }
  [[nodiscard]] std::int64_t size(std::string_view key) const { return value<std::int64_t>(key); }

  // The day of a date with a time, as 2024-01-31.
  [[nodiscard]] std::string date(std::string_view key) const {
    const auto day = value<toml::date_time>(key).date;
    return has(key) ? fmt::format("{:04}-{:02}-{:02}", day.year, day.month, day.day) : "";
  }
  [[nodiscard]] std::string required(std::string_view key) const {
    if (text(key).empty()) throw complaint(*table_, fmt::format("'{}' is missing", key));
    return text(key);
  }

  template <typename T>
  [[nodiscard]] std::vector<T> list(std::string_view key) const {
    std::vector<T> values;
    for (const auto& item : array(find(key))) values.push_back(as<T>(item));
    return values;
  }

  template <typename T>
  [[nodiscard]] std::vector<std::pair<T, T>> pairs(std::string_view key) const {
    std::vector<std::pair<T, T>> values;
    for (const auto& item : array(find(key))) {
      const auto& pair = array(&item);
      if (pair.size() != 2) throw complaint(item, "two values are expected");
      values.emplace_back(as<T>(pair[0]), as<T>(pair[1]));
    }
    return values;
  }

  [[nodiscard]] SmRange range(std::string_view key) const {
    const auto ends = list<int>(key);
    return ends.empty() ? SmRange{} : SmRange{.lowest = ends.front(), .highest = ends.back()};
  }

  [[nodiscard]] std::vector<Row> rows(std::string_view key) const {
    std::vector<Row> found;
    for (const auto& item : array(find(key))) found.push_back(as_row(&item));
    return found;
  }

  // What `read` makes of each of those.
  template <typename Read>
  [[nodiscard]] auto each(std::string_view key, Read read) const {
    std::vector<std::invoke_result_t<Read, Row>> values;
    for (const auto& item : rows(key)) values.push_back(read(item));
    return values;
  }

  [[nodiscard]] Strings strings(std::string_view key) const { return list<std::string>(key); }
  [[nodiscard]] Row row(std::string_view key) const { return as_row(find(key)); }

  // For formats in which a key may hold a text, a table, or a list of either: its texts,
  [[nodiscard]] Strings texts_among(std::string_view key) const {
    Strings found;
    for (const auto* item : items(key)) {
      if (item->is_string()) found.push_back(as<std::string>(*item));
    }
    return found;
  }
  // and its tables.
  [[nodiscard]] std::vector<Row> rows_among(std::string_view key) const {
    std::vector<Row> found;
    for (const auto* item : items(key)) {
      if (item->is_table()) found.push_back(as_row(item));
    }
    return found;
  }
  [[nodiscard]] Strings keys() const {
    Strings names;
    if (table_ == nullptr) return names;
    for (const auto& [key, unused] : *table_) names.emplace_back(key.str());
    return names;
  }

  [[nodiscard]] std::map<std::string, std::string> texts() const {
    std::map<std::string, std::string> values;
    for (const auto& key : keys()) values[key] = text(key);
    return values;
  }

  // The value of an enumeration whose names, in order, are `names`. An absent key reads as `usual`.
  template <typename Enum>
  [[nodiscard]] Enum choice(std::string_view key, const Pieces& names,
                            const char* usual = "") const {
    const auto name = has(key) ? text(key) : usual;
    const auto found = std::ranges::find(names, name);
    if (found == names.end())
      throw complaint(*table_, fmt::format("no {} is called '{}'", key, name));
    return static_cast<Enum>(found - names.begin());
  }

  // Fails on any other key, so that a misspelt or misplaced one is not silently ignored.
  void allow_only(std::string_view names) const {
    const auto allowed = words(names);
    for (const auto& key : keys()) {
      if (!cudamedic::has(allowed, key))
        throw complaint(*find(key), fmt::format("unknown key '{}'", key));
    }
  }

 private:
  static DataError complaint(const toml::node& node, std::string_view what) {
    return DataError{fmt::format("line {}: {}", node.source().begin.line, what)};
  }

  template <typename T>
  static T as(const toml::node& node) {
    auto found = node.value<T>();
    if (!found) throw complaint(node, "a value of the wrong type");
    return *std::move(found);
  }

  static Row as_row(const toml::node* node) {
    if (node != nullptr && !node->is_table()) throw complaint(*node, "a table is expected");
    return Row(node == nullptr ? nullptr : node->as_table());
  }

  static const toml::array& array(const toml::node* node) {
    static const toml::array empty;
    if (node != nullptr && !node->is_array()) throw complaint(*node, "a list is expected");
    return node == nullptr ? empty : *node->as_array();
  }

  [[nodiscard]] std::vector<const toml::node*> items(std::string_view key) const {
    const auto* node = find(key);
    if (node != nullptr && !node->is_array()) return {node};
    std::vector<const toml::node*> all;
    for (const auto& item : array(node)) all.push_back(&item);
    return all;
  }
  [[nodiscard]] const toml::node* find(std::string_view key) const {
    return table_ == nullptr ? nullptr : table_->get(key);
  }

  template <typename T>
  [[nodiscard]] T value(std::string_view key) const {
    return has(key) ? as<T>(*find(key)) : T{};
  }

  const toml::table* table_;
};

// A marker in a uv.lock may hold thousands of dots. In a line that may go on from another one, or
// that has escapes, strings cannot be told, and every dot counts.
inline std::ptrdiff_t dots_outside_strings(std::string_view line) {
  if (contains(line, "\\") || contains(line, "\"\"\"") || contains(line, "'''"))
    return std::ranges::count(line, '.');
  std::ptrdiff_t dots = 0;
  char quote = 0;
  for (const char letter : line) {
    if (quote == 0 && letter == '.') ++dots;
    if (letter == quote) {
      quote = 0;
    } else if (quote == 0 && (letter == '"' || letter == '\'')) {
      quote = letter;
    }
  }
  return dots;
}

// toml++ limits how deep values nest, but not keys, and then frees the tables by recursion.
inline void refuse_deep_keys(std::string_view text) {
  constexpr std::ptrdiff_t kMostDots = 1000;
  int number = 0;
  for (const auto line : lines(text)) {
    ++number;
    if (std::ssize(line) > kMostDots && dots_outside_strings(line) > kMostDots)
      throw DataError(fmt::format("line {}: it holds more than {} dots", number, kMostDots));
  }
}

// What `read` makes of `text`. A mistake in it becomes a DataError that names `origin`.
template <typename Read>
auto read_toml(const std::string& origin, std::string_view text, Read read) {
  try {
    refuse_deep_keys(text);
    const auto file = toml::parse(text);
    return read(Row(&file));
  } catch (const toml::parse_error& error) {
    throw DataError(
        fmt::format("{}: line {}: {}", origin, error.source().begin.line, error.description()));
  } catch (const DataError& error) {
    throw DataError(fmt::format("{}: {}", origin, error.what()));
  }
}

}  // namespace cudamedic::inline catalog
