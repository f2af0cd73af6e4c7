#include <atomic>
#include <cerrno>
#include <fstream>

#include "base/log.hpp"
#include "base/text.hpp"
#include "outputs/output_kinds.hpp"
#include "outputs/recording/disk.hpp"

namespace edgepipe {
namespace {

/// Appends each record at once. It opens the file each time, so logrotate may move that.
class LinesOutput final : public Output {
 public:
  explicit LinesOutput(std::filesystem::path path) : path_(std::move(path)), disk_(path_) {
    std::error_code ignored;
    std::filesystem::create_directories(path_.parent_path(), ignored);
    append(ends_within_a_line() ? "\n" : "");
    watch_disk();
  }

  void write(const Product& product, const std::shared_ptr<Encoder>& /*encoder*/) override {
    watch_disk();
    const std::string line = std::get<Record>(product).json + '\n';
    append(line);
    bytes_ += line.size();
    ++lines_;
  }

  void check() override { watch_disk(); }
  void finish() override {}

  OutputStatus status() const override {
    return {.codec = "JSON lines", .frames = lines_, .alarm = has_alarm_ ? kDiskIsNearlyFull : ""};
  }

 private:
  /// It has no limit, so it leaves the last of the disk to the recordings that have one.
  void watch_disk() {
    std::error_code ignored;
    const DiskSpace disk = is_regular_file(path_, ignored) ? disk_.read(bytes_) : DiskSpace{};
    if (disk.is_full_for(/*has_limits=*/false))
      throw Error(cannot_write(path_.string(), kDiskIsFull));
    if (!has_alarm_.exchange(disk.is_nearly_full()) && has_alarm_)
      log::warning("'" + path_.string() + "': " + kDiskIsNearlyFull);
  }

  /// As it does after a full disk.
  bool ends_within_a_line() const {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(path_, ignored)) return false;
    std::ifstream file(path_, std::ios::binary);
    return file.seekg(-1, std::ios::end) && file.get() != '\n';
  }

  void append(const std::string& text) const {
    if (std::ofstream(path_, std::ios::app) << text << std::flush) return;
    throw Error(cannot_write(path_.string(), write_failure(errno)));
  }

  std::filesystem::path path_;
  DiskGauge disk_;
  std::uint64_t bytes_ = 0;
  std::atomic<std::int64_t> lines_ = 0;
  std::atomic<bool> has_alarm_ = false;
};

}  // namespace

std::unique_ptr<Output> open_lines_output(const OutputTarget& target) {
  return std::make_unique<LinesOutput>(target.path);
}

}  // namespace edgepipe
