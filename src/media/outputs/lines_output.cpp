#include <atomic>
#include <cerrno>
#include <fstream>

#include "base/text.hpp"
#include "media/outputs/output_kinds.hpp"

namespace edgepipe {
namespace {

/// Appends each record at once. It opens the file each time, so logrotate may move that.
class LinesOutput final : public Output {
 public:
  explicit LinesOutput(std::filesystem::path path) : path_(std::move(path)) {
    std::error_code ignored;
    std::filesystem::create_directories(path_.parent_path(), ignored);
    append(ends_within_a_line() ? "\n" : "");
  }

  void write(const Product& product, const std::shared_ptr<Encoder>& /*encoder*/) override {
    append(std::get<Record>(product).json + '\n');
    ++lines_;
  }

  void finish() override {}
  OutputStatus status() const override { return {"JSON lines", lines_}; }

 private:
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
  std::atomic<std::int64_t> lines_ = 0;
};

}  // namespace

std::unique_ptr<Output> open_lines_output(const OutputTarget& target) {
  return std::make_unique<LinesOutput>(target.path);
}

}  // namespace edgepipe
