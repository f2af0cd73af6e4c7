#include <atomic>
#include <cerrno>
#include <fstream>

#include "base/log.hpp"
#include "base/text.hpp"
#include "outputs/output_type.hpp"
#include "outputs/recording/disk.hpp"
#include "outputs/result_json.hpp"
#include "outputs/sending_output.hpp"

namespace edgepipe {
namespace {

std::string line_of(const Result& result) { return json_text(json_of(result)) + '\n'; }

/// The lines of one run. A pipe's reader may take any time.
class LinesFile final : public SendingOutput<ResultSink> {
 public:
  explicit LinesFile(const OutputContext& context)
      : SendingOutput(context.label, std::nullopt),
        file_(*context.file),
        survives_kill_(context.irreplaceable) {}

  void write(const Result& result) override {
    if (!is_started()) {
      restart([this](gst::Sender& sender) {
        sender.start(file_.descriptor());
        return "JSON lines";
      });
    }
    send_frame(gst::pack_bytes(line_of(result)));
    if (survives_kill_) file_.publish();  // A camera's lines are read as they come.
  }

 private:
  PendingFile& file_;
  bool survives_kill_;
};

/// Appends each line at once. It opens the file each time, so logrotate may move that.
class LinesLog final : public ResultSink {
 public:
  explicit LinesLog(std::filesystem::path path) : path_(std::move(path)), disk_(path_) {
    std::error_code ignored;
    std::filesystem::create_directories(path_.parent_path(), ignored);
    append(ends_within_a_line() ? "\n" : "");
    watch_disk();
  }

  void write(const Result& result) override {
    watch_disk();
    const std::string line = line_of(result);
    append(line);
    bytes_ += line.size();
    ++lines_;
  }

  void check() override { watch_disk(); }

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

OutputSetup configure_lines(const OutputRequest& request) {
  const auto open =
      [path = request.path](const OutputContext& context) -> std::unique_ptr<ResultSink> {
    if (context.file != nullptr) return std::make_unique<LinesFile>(context);
    return std::make_unique<LinesLog>(path);
  };
  return {.takes = TakesResults{open},
          .file = request.purpose == Purpose::serve ? FileUse::continuous : FileUse::whole};
}

const OutputRegistration kLinesOutput({{".jsonl"}, {}, configure_lines});

}  // namespace
}  // namespace edgepipe
