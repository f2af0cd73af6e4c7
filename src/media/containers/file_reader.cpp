#include "media/containers/file_reader.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "media/containers/mp4_runs.hpp"

namespace edgepipe {

FileReader::FileReader(const std::filesystem::path& path, std::stop_token stop)
    : file_(path), patches_(mp4::joined_runs(file_)), stop_(std::move(stop)) {
  constexpr int kBufferBytes = 64 * 1024;
  const auto read = [](void* self, std::uint8_t* data, int size) {
    return static_cast<FileReader*>(self)->read_bytes(data, size);
  };
  const auto seek = [](void* self, std::int64_t offset, int whence) -> std::int64_t {
    auto& reader = *static_cast<FileReader*>(self);
    if (whence == AVSEEK_SIZE) return static_cast<std::int64_t>(reader.file_.size());
    if (whence != SEEK_SET) return AVERROR(EINVAL);
    reader.position_ = offset;
    return offset;
  };
  auto* buffer = static_cast<std::uint8_t*>(av::allocated(av_malloc(kBufferBytes)));
  io_.reset(av::allocated(avio_alloc_context(buffer, kBufferBytes, 0, this, read, nullptr, seek)));
  open(path);
}

int FileReader::read_bytes(std::uint8_t* data, int size) {
  if (stop_.stop_requested()) return AVERROR_EXIT;
  const auto count = static_cast<int>(file_.read(position_, data, size));
  if (count <= 0) return count == 0 ? AVERROR_EOF : AVERROR(errno);
  const std::uint64_t start = std::exchange(position_, position_ + count);
  const auto end_of = [](const Patch& patch) { return patch.offset + patch.bytes.size(); };
  for (auto patch = std::ranges::upper_bound(patches_, start, {}, end_of);
       patch != patches_.end() && patch->offset < position_; ++patch) {
    const std::uint64_t from = std::max(patch->offset, start);
    patch->bytes.copy(reinterpret_cast<char*>(data) + (from - start), position_ - from,
                      from - patch->offset);
  }
  return count;
}

void FileReader::open(const std::filesystem::path& path) {
  constexpr const char* kNoVideo = "it is not a video or a picture that can be decoded";
  av::silence();
  const std::string name = "file" + path.extension().string();
  decltype(AVFormatContext::iformat) found = nullptr;
  const int score = av_probe_input_buffer2(io_.get(), &found, name.c_str(), nullptr, 0, 0);
  av::check(io_->error);
  // The last five show text as if it were video.
  if (score < 0 || contains({"image2", "tty", "bin", "xbin", "idf", "adf"}, found->name))
    throw Error(kNoVideo);
  if (contains({"hls", "dash", "concat", "imf", "sdp", "avisynth", "vapoursynth"}, found->name))
    throw Error("it is a playlist, and what it names is not opened; give that file or address");

  AVFormatContext* made = av::allocated(avformat_alloc_context());
  made->pb = io_.get();
  made->io_open = [](auto... /*anything*/) { return AVERROR(EPERM); };
  AVDictionary* options = nullptr;
  av_dict_parse_string(&options, "protocol_whitelist=none:framerate=30:merge_pmt_versions=1", "=",
                       ":", 0);
  const int opened = avformat_open_input(&made, name.c_str(), found, &options);
  av_dict_free(&options);
  context_.reset(made);
  av::check(io_->error);
  if (opened >= 0) listening([&] { return avformat_find_stream_info(made, nullptr); });
  const bool has_video =
      opened >= 0 && av_find_best_stream(made, AVMEDIA_TYPE_VIDEO, -1, -1, nullptr, 0) >= 0;
  if (!has_video && score <= AVPROBE_SCORE_RETRY) throw Error(kNoVideo);
  if (opened < 0) throw Error("its header or index is damaged, or the file is cut short");
  // It has looked at the file's end, and will read all of it again.
  if (is_mpeg_stream()) failed_at_ = -1;
  doubted_at_ = failed_at_;  // Its warnings so far were about codecs.
}

bool FileReader::is(std::string_view container) const {
  const std::string_view names = context_->iformat->name;
  return names.substr(0, names.find(',')) == container;
}

av::Ptr<AVPacket> FileReader::read() {
  av::Ptr<AVPacket> packet(av::allocated(av_packet_alloc()));
  int result = AVERROR(EAGAIN);
  while (result == AVERROR(EAGAIN) && !stop_.stop_requested())
    result = listening([&] { return av_read_frame(context_.get(), packet.get()); });
  av::check(stop_.stop_requested() ? AVERROR_EXIT : io_->error);
  if (result < 0 && avio_feof(io_.get()) == 0 && result != AVERROR_EOF) failed_at_ = INT64_MAX;
  return result < 0 ? nullptr : std::move(packet);
}

int FileReader::listening(const std::function<int()>& call) {
  thread_local FileReader* listener = nullptr;
  // Each time, since GStreamer's libav plugin sets its own when it is loaded.
  av_log_set_callback([](void* speaker, int level, const char* /*text*/, va_list /*values*/) {
    if (listener == nullptr || speaker != listener->context_.get() || level > AV_LOG_WARNING)
      return;
    listener->doubted_at_ = avio_tell(listener->io_.get());
    if (level <= AV_LOG_ERROR) listener->failed_at_ = listener->doubted_at_;
  });
  listener = this;
  const int result = call();
  listener = nullptr;
  return result;
}

}  // namespace edgepipe
