#include "footage/export.hpp"

#include <set>

#include <fmt/core.h>

#include "base/dates.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "checkup/workbench.hpp"
#include "footage/stretch.hpp"
#include "outputs/files/muxer.hpp"
#include "outputs/recording/file_names.hpp"

namespace edgepipe {
namespace {

VideoTarget target_for(const std::filesystem::path& output) {
  for (const std::string_view name : kNames<Container>) {
    if (lower_case(output.extension().string()) == fmt::format(".{}", name))
      return {named<Container>(name), output.string()};
  }
  throw UsageError("-o", "the result must be a .mp4, .mkv or .ts file");
}

/// Users also name a recording's folder, or one of its files.
[[noreturn]] void refuse_recording(const std::filesystem::path& asked) {
  std::error_code ignored;
  const FileNames beside(is_directory(asked, ignored) ? asked / "" : asked);
  std::set<std::string> known;
  ignored = beside.list_folder([&](std::string_view file) { known.insert(recording_of(file)); });
  known.erase("");
  if (const std::string own = recording_of(asked.filename().native()); known.contains(own))
    known = {own};
  std::vector<std::string> paths;
  paths.reserve(known.size());
  for (const std::string& name : known)
    paths.push_back(std::filesystem::path(beside.path()).replace_filename(name));
  throw UsageError(fmt::format("'{}' names no recording; {}", asked.string(),
                               paths.empty()
                                   ? "give an output's uri, such as /var/lib/edgepipe/front.mp4"
                                   : (paths.size() > 1 ? "give one of " : "give ") + join(paths)));
}

std::vector<DatedFile> files_for(const ExportRequest& request) {
  std::vector<DatedFile> files = dated_files(request.recording);
  check_stretch(request.from, request.to, "--from", "--to");
  if (files.empty()) refuse_recording(request.recording);
  const FileNames names(request.recording);
  const std::filesystem::path name = request.output.filename();
  if (names.is_own(name.native()) && same_file(request.output, names.folder() / name))
    throw UsageError("-o", "that name would be taken for one of the recording's own files");
  return files;
}

/// Writes all that `next` gives. Returns false if that is nothing.
bool write_all(const std::function<std::optional<Packet>()>& next, PendingFile& file,
               const VideoTarget& target, const Muxer::Setting& setting) {
  std::optional packet = next();
  if (!packet) return false;
  Muxer muxer(file, target, &*packet, setting);
  for (; packet; packet = next()) muxer.write(*packet);
  muxer.finish();
  return true;
}

/// Gives a stretch whose size or codec changes as one video, since players stumble there.
class EncodedAnew {
 public:
  EncodedAnew(Stretch& stretch, const Stretch::Survey& survey, std::shared_ptr<Device> device)
      : stretch_(stretch),
        waiting_(survey.series.begin(), survey.series.end()),
        has_sound_(survey.has_sound),
        device_(std::move(device)),
        joiner_(has_sound_) {
    const auto pixels = [](const Stretch::Series& series) { return series.size.samples(); };
    size_ = std::ranges::max_element(waiting_, {}, pixels)->size;
    log::note(fmt::format("the video's format changes on the way, so it is encoded anew at {}x{}",
                          size_.width, size_.height));
    bench_.clear_up_on_signal();
  }

  std::optional<Packet> next() {
    std::optional packet = encoded_ ? encoded_->next() : std::nullopt;
    for (; !packet && !waiting_.empty(); waiting_.pop_front()) packet = encode(waiting_.front());
    return packet ? std::optional(joiner_.join(*packet)) : std::nullopt;
  }

 private:
  /// Returns its first packet.
  std::optional<Packet> encode(const Stretch::Series& series) {
    PendingFile file(bench_.path("copied.mp4"), /*overwrite=*/true);
    stretch_.begin(series.files, has_sound_);
    if (!write_all([this] { return stretch_.next(); }, file,
                   {Container::mp4, bench_.path("copied.mp4")}, {.has_camera_sound = has_sound_}))
      return std::nullopt;
    file.publish();
    bench_.run({"copied.mp4",
                fmt::format("{{type: resize, width: {}, height: {}, fit: letterbox}},"
                            "{{type: convert, format: nv12, matrix: bt709, range: limited}}",
                            size_.width, size_.height),
                "encoded.mp4"},
               device_);
    RecordedFile& encoded = encoded_.emplace(DatedFile{bench_.path("encoded.mp4"), {}});
    encoded.select({}, Date::max());
    joiner_.begin_piece();
    return encoded.next();
  }

  Stretch& stretch_;
  std::deque<Stretch::Series> waiting_;
  bool has_sound_;
  std::shared_ptr<Device> device_;
  PlaneShape size_;
  Workbench bench_{NvmmUse::cached};
  Joiner joiner_;
  std::optional<RecordedFile> encoded_;
};

}  // namespace

bool export_footage(const ExportRequest& request) {
  const VideoTarget target = target_for(request.output);
  Stretch stretch(files_for(request), request.from, request.to);
  PendingFile file(request.output, request.overwrite);
  const Stretch::Survey survey = stretch.survey();
  const Date start = survey.series.empty() ? request.from : survey.series.front().start;
  const Muxer::Setting setting{.tags = {start}, .has_camera_sound = survey.has_sound};
  bool is_written = false;
  if (survey.series.size() == 1) {
    stretch.begin(survey.series.front().files, survey.has_sound);
    is_written = write_all([&] { return stretch.next(); }, file, target, setting);
  } else if (!survey.series.empty()) {
    EncodedAnew encoded(stretch, survey, request.open_device());
    is_written = write_all([&] { return encoded.next(); }, file, target, setting);
  }
  const std::vector<std::string> faults = stretch.take_faults();
  for (const std::string& fault : faults) log::error(fault);
  if (!is_written) throw Error(stretch.why_empty());
  file.prepare();
  file.publish();

  const Coverage& coverage = stretch.coverage();
  log::note(fmt::format("'{}' lasts {}, from {}", request.output.string(),
                        as_clock_time(coverage.length()), local_date(start)));
  const std::vector<std::string> gaps = coverage.gaps();
  for (const std::string& gap : gaps) log::error(gap);
  if (coverage.repeated() > Duration{}) {
    log::warning(fmt::format("the files overlap, so about {:.0f} s are shown twice",
                             to_seconds(coverage.repeated())));
  }
  if (survey.loses_sound) log::warning("sound that came from a file, not a camera, is left out");
  return faults.empty() && gaps.empty();
}

}  // namespace edgepipe
