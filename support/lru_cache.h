// A bounded map that forgets what was used least recently.
#pragma once

#include <cstddef>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

namespace simdgym {

/// Thread-safe. Values are shared, so one that is in use outlives its eviction.
template <typename Value>
class LruCache {
 public:
  /// `capacity` bounds the sum of the entries' costs. The newest entry always stays.
  explicit LruCache(size_t capacity) : capacity_(capacity) {}

  /// Null if absent.
  std::shared_ptr<Value> Find(std::string_view key) {
    const std::scoped_lock lock(mutex_);
    const auto found = index_.find(key);
    if (found == index_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found->second);
    return found->second->value;
  }

  void Put(const std::string& key, std::shared_ptr<Value> value, size_t cost = 1) {
    std::list<Entry> evicted;  // Destroyed after the lock is released: that may be slow.
    const std::scoped_lock lock(mutex_);
    if (const auto old = index_.find(key); old != index_.end()) Evict(old->second, evicted);
    entries_.push_front({key, std::move(value), cost});
    index_.emplace(entries_.front().key, entries_.begin());
    total_cost_ += cost;
    while (total_cost_ > capacity_ && entries_.size() > 1) {
      Evict(std::prev(entries_.end()), evicted);
    }
  }

  void Erase(std::string_view key) {
    std::list<Entry> evicted;
    const std::scoped_lock lock(mutex_);
    if (const auto old = index_.find(key); old != index_.end()) Evict(old->second, evicted);
  }

 private:
  struct Entry {
    std::string key;
    std::shared_ptr<Value> value;
    size_t cost;
  };
  using Iterator = typename std::list<Entry>::iterator;

  void Evict(Iterator entry, std::list<Entry>& evicted) {
    total_cost_ -= entry->cost;
    index_.erase(entry->key);
    evicted.splice(evicted.end(), entries_, entry);
  }

  const size_t capacity_;
  std::mutex mutex_;
  size_t total_cost_ = 0;
  std::list<Entry> entries_;  // Newest first.
  std::unordered_map<std::string_view, Iterator> index_;
};

}  // namespace simdgym
