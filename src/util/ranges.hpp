#pragma once

#include <algorithm>
#include <functional>
#include <string_view>
#include <utility>
#include <vector>

namespace cudamedic::inline util {

template <typename Range, typename Value>
bool has(const Range& range, const Value& value) {
  return std::find(range.begin(), range.end(), value) != range.end();
}

// The first item that passes `test`, or null.
template <typename Range, typename Test>
auto first_where(Range& range, Test test) -> decltype(&*range.begin()) {
  for (auto& item : range) {
    if (std::invoke(test, item)) return &item;
  }
  return nullptr;
}

template <typename Range, typename Test>
bool any(const Range& range, Test test) {
  return first_where(range, test) != nullptr;
}

// The first item whose `member` equals `value`, or null.
auto find_by(auto& range, auto member, const auto& value) {
  return first_where(range, [&](const auto& item) { return item.*member == value; });
}
bool has_with(const auto& range, auto member, const auto& value) {
  return find_by(range, member, value) != nullptr;
}

auto find_named(auto& range, std::string_view name) {
  return first_where(range, [&](const auto& item) { return item.name == name; });
}
bool has_named(const auto& range, std::string_view name) {
  return find_named(range, name) != nullptr;
}

template <typename T>
void add_once(std::vector<T>& items, const std::type_identity_t<T>& item) {
  if (!has(items, item)) items.push_back(item);
}

template <typename T>
void append(std::vector<T>& items, std::type_identity_t<std::vector<T>> more) {
  for (auto& item : more) items.push_back(std::move(item));
}

}  // namespace cudamedic::inline util
