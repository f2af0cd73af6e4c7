#include "footage/export.hpp"

#include <fmt/core.h>

#include "base/dates.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "checkup/workbench.hpp"
#include "footage/footage.hpp"
#include "footage/joiner.hpp"
#include "outputs/recording/file_names.hpp"

namespace edgepipe {
namespace {

/// A day on which the clocks go back.
constexpr std::chrono::hours kLongestExport{25};

/// "1:02:03"
std::string as_clock_time(Duration time) {
  const auto seconds = std::chrono::round<std::chrono::seconds>(time).count();
  return fmt::format("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

VideoTarget target_for(const std::filesystem::path& output) {
  for (const std::string_view name : kNames<Container>) {
    if (lower_case(output.extension().string()) == fmt::format(".{}", name))
      return {named<Container>(name), output.string()};
  }
  throw UsageError("-o", "the result must be a .mp4, .mkv or .ts file");
}

class Export {
 public:
  explicit Export(const ExportRequest& request)
      : request_(request),
        from_(request.from),
        to_(request.to),
        target_(target_for(request.output)),
        all_(dated_files(request.recording)),
        coverage_(from_, to_) {
    if (to_ <= from_) throw UsageError("--to", "it must be later than --from");
    if (to_ - from_ > kLongestExport)
      throw UsageError("--to",
                       fmt::format("one export has at most {} hours", kLongestExport.count()));
    if (all_.empty()) {
      throw UsageError(
          fmt::format("'{}' names no recording; for files such as front_2026-12-25_17-43-00Z.mp4, "
                      "give their folder and front.mp4",
                      request.recording.string()));
    }
    const FileNames names(request.recording);
    const std::filesystem::path name = request.output.filename();
    if (names.is_own(name) && same_file(request.output, names.folder() / name))
      throw UsageError("-o", "that name would be taken for one of the recording's own files");
  }

  bool run() {
    PendingFile file(request_.output, request_.overwrite);
    Joiner joiner(file, target_);
    const std::vector<Series> all = find_series();
    all.size() > 1 ? encode_anew(all, joiner) : copy(all.front(), joiner);
    if (coverage_.length() == Duration{}) refuse_empty_stretch();
    joiner.finish();
    file.prepare();
    file.publish();

    log::note(fmt::format("'{}' lasts {}, from {}", request_.output.string(),
                          as_clock_time(coverage_.length()), local_date(start_.value_or(from_))));
    for (const auto& [from, to, place] : coverage_.gaps()) {
      const bool is_to_come = to > std::chrono::system_clock::now();
      fail(fmt::format("there is no footage from {} to {}{}; that gap is at {} in the result",
                       local_date(from), local_date(to), is_to_come ? ", which is yet to come" : "",
                       as_clock_time(place)));
    }
    if (const Duration missing = coverage_.missing_in_small_gaps(); missing > Duration{})
      fail(fmt::format("about {:.0f} s are missing in short gaps between the files",
                       to_seconds(missing)));
    if (coverage_.repeated() > Duration{}) {
      log::warning(fmt::format("the files overlap, so about {:.0f} s are shown twice",
                               to_seconds(coverage_.repeated())));
    }
    return is_whole_;
  }

 private:
  /// Files that follow each other, and can be joined as they are.
  struct Series {
    std::string kind;
    PlaneShape size;
    std::vector<DatedFile> files = {};
  };

  struct Opened {
    std::unique_ptr<PacketReader> reader;
    Packet first;
  };

  void fail(const std::string& message) {
    log::error(message);
    is_whole_ = false;
  }

  /// Nothing if it has no frame of the stretch. It may have expired a moment ago.
  std::optional<Opened> open(const DatedFile& file) {
    try {
      auto reader = std::make_unique<PacketReader>(
          file.path, std::max<Duration>(coverage_.still_wanted_from(file.start) - file.start, {}),
          to_ - file.start);
      if (const std::optional first = reader->next()) return Opened{std::move(reader), *first};
    } catch (const Error& error) {
      // One that the next follows before the stretch begins is most likely not needed.
      const auto next = std::ranges::upper_bound(all_, file.start, {}, &DatedFile::start);
      if (next == all_.end() || next->start > from_)
        fail(cannot_read(file.path.string(), error.what()));
    }
    return std::nullopt;
  }

  std::vector<Series> find_series() {
    std::vector<Series> all;
    for (const DatedFile& file : files_between(all_, from_, to_)) {
      const std::optional opened = open(file);
      if (!opened) continue;
      const PacketReader& reader = *opened->reader;
      if (all.empty() || all.back().kind != reader.kind())
        all.push_back({reader.kind(), reader.size()});
      all.back().files.push_back(file);
    }
    if (all.empty()) refuse_empty_stretch();
    return all;
  }

  void copy(const Series& series, Joiner& joiner) {
    for (const DatedFile& file : series.files) {
      const std::optional opened = open(file);
      if (!opened) continue;
      const auto [start, length] = joiner.append(opened->first, *opened->reader, file.start);
      if (!start_) start_ = file.start + start;
      coverage_.add(file.start + start, length);
      const bool ends_too_soon = opened->reader->is_cut_off() && file.path != all_.back().path &&
                                 file.start + start + length < to_;
      if (ends_too_soon || opened->reader->has_lost_frames())
        fail(fmt::format("'{}' is damaged or cut short, so frames of it are missing",
                         file.path.string()));
    }
  }

  /// Players stumble where the size or the codec changes.
  void encode_anew(const std::vector<Series>& all, Joiner& joiner) {
    const auto pixels = [](const Series& series) { return series.size.samples(); };
    const Series& largest = *std::ranges::max_element(all, {}, pixels);
    log::note(fmt::format("the video's format changes on the way, so it is encoded anew at {}x{}",
                          largest.size.width, largest.size.height));
    const Workbench bench(NvmmUse::cached);
    bench.clear_up_on_signal();
    const std::shared_ptr<Device> device = request_.open_device();
    for (const Series& series : all) {
      const Duration before = coverage_.length();
      PendingFile file(bench.path("copied.mp4"), /*overwrite=*/true);
      Joiner copied(file, {Container::mp4, bench.path("copied.mp4")});
      copy(series, copied);
      if (coverage_.length() == before) continue;
      copied.finish();
      file.publish();
      bench.run({"copied.mp4",
                 fmt::format("{{type: resize, width: {}, height: {}, fit: letterbox}},"
                             "{{type: convert, format: nv12, matrix: bt709, range: limited}}",
                             largest.size.width, largest.size.height),
                 "encoded.mp4"},
                device);
      PacketReader encoded(bench.path("encoded.mp4"));
      if (const std::optional first = encoded.next())
        joiner.append(*first, encoded, start_.value_or(from_));
    }
  }

  [[noreturn]] void refuse_empty_stretch() const {
    const auto later = std::ranges::lower_bound(all_, to_, {}, &DatedFile::start);
    std::vector<std::string> nearest;
    if (later != all_.begin()) nearest.push_back(local_date(std::prev(later)->start));
    if (later != all_.end()) nearest.push_back(local_date(later->start));
    throw Error(fmt::format("there is no footage from {} to {}; footage begins at {}",
                            local_date(from_), local_date(to_), join(nearest, " and ")));
  }

  const ExportRequest& request_;
  Date from_;
  Date to_;
  VideoTarget target_;
  std::vector<DatedFile> all_;
  Coverage coverage_;
  std::optional<Date> start_;
  bool is_whole_ = true;
};

}  // namespace

bool export_footage(const ExportRequest& request) { return Export(request).run(); }

}  // namespace edgepipe
