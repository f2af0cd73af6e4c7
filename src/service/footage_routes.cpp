#include "service/footage_routes.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/dates.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "footage/stretch.hpp"
#include "outputs/result_json.hpp"
#include "service/cameras.hpp"
#include "service/video_messages.hpp"

namespace edgepipe {
namespace {

/// A stretch of one recording, for as long as its pipeline allows that to be shown.
struct Wanted {
  void check_allowed() {
    const std::optional now = api.spec_of(pipeline.name);
    if (now && now->graph == pipeline.graph) return;
    const OutputSpec* same = now ? find_named(now->graph->outputs, output) : nullptr;
    if (!now || same == nullptr || !may_show(*now, *same, rules))
      throw Error("a reload has taken it away");
    pipeline = *now;
  }

  const ServiceApi& api;
  PipelineSpec pipeline;
  std::string output;
  HttpSpec rules;
  Stretch stretch;
};

/// For the page's player, which is told of what is missing, and goes on.
class Playback {
 public:
  explicit Playback(std::shared_ptr<Wanted> wanted) : wanted_(std::move(wanted)) {
    wanted_->stretch.begin(wanted_->stretch.files());
    next_ = wanted_->stretch.next();
    messages_.emplace(0, wanted_->stretch.has_sound());
  }

  bool is_empty() const { return !next_; }

  std::optional<std::string> more() {
    if (!next_ || !messages_) return std::nullopt;
    wanted_->check_allowed();
    Stretch& stretch = wanted_->stretch;
    std::string bytes;
    while (next_ && bytes.empty()) {
      bytes += messages_->write(*next_);
      if (std::exchange(zero_, stretch.date_of_zero()) != zero_) {
        const nlohmann::ordered_json mark{{"time", to_seconds(next_->start + messages_->shift())},
                                          {"date", iso_date(zero_ + next_->start)}};
        bytes += message(MessageKind::date, 0, json_text(mark));
      }
      next_ = stretch.next();
    }
    for (const std::string& fault : stretch.take_faults())
      bytes += message(MessageKind::note, 0, fault);
    return next_ ? bytes : bytes + messages_->flush();
  }

 private:
  std::shared_ptr<Wanted> wanted_;
  std::optional<Packet> next_;
  std::optional<VideoMessages> messages_;
  Date zero_;
};

/// One MP4, which breaks off rather than lack more than its survey has found.
class Download {
 public:
  Download(std::shared_ptr<Wanted> wanted, const Stretch::Survey& survey, bool allows_gaps)
      : wanted_(std::move(wanted)),
        setting_{.tags = {survey.series.front().start}, .has_camera_sound = survey.has_sound},
        allows_gaps_(allows_gaps) {
    wanted_->stretch.begin(survey.series.front().files, survey.has_sound);
  }

  std::optional<std::string> more() {
    if (has_ended_) return std::nullopt;
    try {
      wanted_->check_allowed();
      while (bytes_.empty() && !has_ended_) write_next();
    } catch (const Error& error) {
      log::warning(fmt::format("a download of '{}' from pipeline '{}' is broken off: {}",
                               wanted_->output, wanted_->pipeline.name, error.what()));
      throw;
    }
    return std::exchange(bytes_, {});
  }

 private:
  void write_next() {
    Stretch& stretch = wanted_->stretch;
    const std::optional packet = stretch.next();
    std::vector<std::string> faults = stretch.take_faults();
    has_ended_ = !packet;
    if (has_ended_ && !allows_gaps_) faults = joined(std::move(faults), stretch.coverage().gaps());
    const bool is_foreseen = allows_gaps_ && !stretch.has_missed_a_file();
    if (!faults.empty() && !is_foreseen) throw Error(faults.front());
    if (!packet && !muxer_) throw Error(stretch.why_empty());
    if (!packet) return muxer_->finish();
    if (!muxer_) {
      setting_.shift = -packet->decoded;
      muxer_ = std::make_unique<Muxer>(bytes_, VideoTarget{Container::mp4, "the download"}, *packet,
                                       setting_);
    }
    muxer_->write(*packet);
  }

  std::shared_ptr<Wanted> wanted_;
  Muxer::Setting setting_;
  bool allows_gaps_;
  bool has_ended_ = false;
  std::string bytes_;
  std::unique_ptr<Muxer> muxer_;
};

/// "front_2026-12-25_14-05-00.mp4", in local time.
std::string download_name(const OutputSpec& output, Date start, bool is_whole) {
  std::string time = local_date(start).substr(0, 19);
  std::ranges::replace(time, 'T', '_');
  std::ranges::replace(time, ':', '-');
  return fmt::format("{}_{}{}.mp4", output.path.stem().string(), time,
                     is_whole ? "" : "_with-gaps");
}

Answer answer_for_export(const std::shared_ptr<Wanted>& wanted, const OutputSpec& output,
                         bool only_describes, bool allows_gaps) {
  const Stretch::Survey survey = wanted->stretch.survey();
  if (survey.series.empty()) return Answer::text(404, wanted->stretch.why_empty());
  if (survey.series.size() > 1) {
    return Answer::text(409,
                        fmt::format("the video's format changes at {}; take the two sides apart, "
                                    "or have 'edgepipe export' encode them as one",
                                    local_date(survey.series[1].start)));
  }
  const Date start = survey.series.front().start;
  const std::vector<std::string> gaps =
      joined(wanted->stretch.take_faults(), survey.coverage.gaps());
  if (only_describes) {
    return {200, "application/json",
            json_text({{"start", iso_date(start)},
                       {"duration", to_seconds(survey.coverage.length())},
                       {"gaps", gaps}}) +
                '\n'};
  }
  if (!gaps.empty() && !allows_gaps)
    return Answer::text(409, join(gaps, "\n") + "\nadd gaps=allow to take what there is");
  const auto download = std::make_shared<Download>(wanted, survey, !gaps.empty());
  return {200,
          "video/mp4",
          {},
          [download] { return download->more(); },
          download_name(output, start, gaps.empty())};
}

}  // namespace

std::optional<Answer> answer_for_footage(const ServiceApi& api, const PipelineSpec& pipeline,
                                         const std::string& route, const Request& request,
                                         const HttpSpec& rules) {
  if (!contains({"/timeline", "/footage", "/export", "/export.mp4"}, route)) return std::nullopt;
  // A zone's '+' that is not escaped comes as a space.
  const auto date_at = [&](const std::string& key) {
    std::string text = request.parameter(key);
    if (const std::size_t last = text.rfind(' ');
        last != std::string::npos && last > text.find(':'))
      text[last] = '+';
    return parse_date(text, "'" + key + "'");
  };
  const Date from = date_at("from");
  const Date to = date_at("to");
  check_stretch(from, to, "'from'", "'to'");
  if (route == "/timeline") {
    return Answer{200, "application/json",
                  timeline_json(api, pipeline, request.parameter("camera"), from, to, rules)};
  }
  const OutputSpec* output = find_named(pipeline.graph->outputs, request.parameter("output"));
  if (output == nullptr || !output->is_recording())
    return Answer::text(404, "'output' must name one of the pipeline's recordings");
  if (!may_show(pipeline, *output, rules))
    return Answer::text(403, "this recording would show what a mask hides");
  const auto wanted = std::make_shared<Wanted>(
      Wanted{api, pipeline, output->name, rules, {shown_files(api, *output, rules), from, to}});
  if (route != "/footage")
    return answer_for_export(wanted, *output, route == "/export",
                             request.parameter("gaps") == "allow");
  const auto playback = std::make_shared<Playback>(wanted);
  if (playback->is_empty()) return Answer::text(404, wanted->stretch.why_empty());
  return Answer{200, "application/octet-stream", {}, [playback] { return playback->more(); }};
}

}  // namespace edgepipe
