#pragma once

#include <map>
#include <memory>
#include <mutex>

namespace edgepipe {

/// Lets all who ask by one key share an item, for as long as any of them holds it.
template <typename Key, typename Item>
class InUse {
 public:
  template <typename Make>
  std::shared_ptr<Item> find_or(const Key& key, const Make& make) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(items_, [](const auto& entry) { return entry.second.expired(); });
    std::shared_ptr<Item> item = items_[key].lock();
    if (!item) items_[key] = item = make();
    return item;
  }

 private:
  std::mutex mutex_;
  std::map<Key, std::weak_ptr<Item>> items_;
};

}  // namespace edgepipe
