// Random outputs and an outside writer share a disk, whose room is reckoned from sparse files.

#include <fstream>
#include <list>
#include <random>

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "outputs/recording/archive.hpp"
#include "tests/support/workspace.hpp"

namespace edgepipe::test {
namespace {

class SharedDisk {
 public:
  SharedDisk(std::filesystem::path folder, unsigned seed)
      : random_(seed), folder_(std::move(folder)), capacity_(between(200'000, 2'000'000)) {
    for (std::uint64_t count = between(1, 5); count > 0; --count) add_output();
  }

  void step() {
    if (between(0, 300) == 0) appetite_ = between(0, 3);
    if (appetite_ == 1) outside_ += std::min(free(), between(0, capacity_ / 300));
    if (appetite_ == 2) outside_ += free();
    if (appetite_ == 3) outside_ -= outside_ / 50;
    record(*std::next(outputs_.begin(), static_cast<int>(between(0, outputs_.size() - 1))));
  }

  int trades = 0;
  int stops = 0;

 private:
  struct Recording {
    std::unique_ptr<Archive> archive;
    Archive::Rules rules;
    std::uint64_t largest_packet = 0;
    std::list<std::pair<std::filesystem::path, std::uint64_t>> files = {};  ///< Oldest first.
    std::uint64_t stored = 0;
    std::uint64_t pending = 0;
    std::uint64_t largest_file = 0;
    std::uint64_t written = 0;
    std::uint64_t traded = 0;
    int seconds = 0;
  };

  std::uint64_t between(std::uint64_t least, std::uint64_t most) {
    return least + random_() % (most - least + 1);
  }

  std::uint64_t free() const {
    std::uint64_t used = outside_;
    for (const Recording& output : outputs_) used += output.stored + output.pending;
    return capacity_ - used;
  }

  void add_output() {
    Recording& output = outputs_.emplace_back();
    output.archive = std::make_unique<Archive>(
        folder_ / fmt::format("{}.mp4", outputs_.size()),
        [this](std::uint64_t /*written*/) { return DiskSpace{capacity_, free()}; });
    output.archive->survey();
    output.largest_packet = between(capacity_ / 2000, capacity_ / 200);
    if (between(0, 1) == 0) output.rules.max_disk = between(capacity_ / 5, 2 * capacity_);
    if (between(0, 1) == 0) output.rules.max_age = std::chrono::hours(24);
    output.rules.on_early_deletion = [this, &output](const Deletion& gone) { judge(output, gone); };
  }

  void judge(Recording& output, const Deletion& deletion) {
    ASSERT_TRUE(output.rules.has_limits());
    ASSERT_EQ(&output, acting_) << "it deletes for its own footage alone";
    ASSERT_EQ(std::pair(deletion.file, deletion.bytes), output.files.front()) << "its own oldest";
    if (deletion.cause == Deletion::Cause::disk_full) {
      EXPECT_LT(free_before_, capacity_ / 10);
      EXPECT_LE(output.traded, output.written + output.largest_packet) << "no more than it records";
      EXPECT_GT(output.files.size(), 1);
      output.traded += deletion.bytes;
      ++trades;
    } else {
      EXPECT_GT(output.stored + output.pending + output.largest_packet, output.rules.max_disk);
    }
    output.stored -= deletion.bytes;
    output.files.pop_front();
  }

  void record(Recording& output) {
    const std::uint64_t packet = between(1, output.largest_packet);
    acting_ = &output;
    free_before_ = free();
    bool is_written = false;
    try {
      output.archive->make_room(output.rules, output.pending + packet);
      if (free() < capacity_ * 29 / 100) {
        EXPECT_NE(output.archive->usage().alarm, "");
      }
      if (appetite_ == 2) outside_ += free();
      is_written = packet <= free();
    } catch (const Error&) {
      EXPECT_LT(free(), capacity_ / (output.rules.has_limits() ? 10 : 5)) << "it stops too soon";
      ++stops;
    }
    if (is_written) {
      if (!output.rules.has_limits()) {
        EXPECT_GE(free(), capacity_ / 10 * 2) << "it stops first";
      }
      output.pending += packet;
      output.written += packet;
    }
    EXPECT_LE(output.stored + output.pending, output.rules.max_disk.value_or(capacity_));
    if (!is_written || output.pending >= output.largest_file) finish_file(output);
  }

  static void finish_file(Recording& output) {
    const std::filesystem::path name =
        output.archive->names().unused_name(Date(std::chrono::seconds(++output.seconds)));
    if (output.pending > 0) {
      std::ofstream{name}.close();
      resize_file(name, output.pending);
      output.files.emplace_back(name, output.pending);
      output.stored += std::exchange(output.pending, 0);
    }
    output.archive->add(name);
    output.largest_file = output.archive->largest_file(output.rules) / 4;
    EXPECT_TRUE(output.files.empty() || exists(output.files.front().first)) << "each one is told";
  }

  std::mt19937_64 random_;
  std::filesystem::path folder_;
  std::uint64_t capacity_;
  std::uint64_t outside_ = 0;
  std::uint64_t appetite_ = 0;  ///< The outsider rests, writes, takes all that is free, or deletes.
  std::uint64_t free_before_ = 0;
  const Recording* acting_ = nullptr;
  std::list<Recording> outputs_;
};

using FullDisk = Workspace;

TEST_F(FullDisk, AnOutputTradesOnlyItsOwnOldestFootageForItsNew) {
  int trades = 0;
  int stops = 0;
  for (unsigned seed = 0; seed < 60 && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    SharedDisk disk(path(std::to_string(seed)), seed);
    for (int step = 0; step < 2000 && !HasFailure(); ++step) disk.step();
    trades += disk.trades;
    stops += disk.stops;
  }
  EXPECT_GT(trades, 500);
  EXPECT_GT(stops, 500);
}

}  // namespace
}  // namespace edgepipe::test
