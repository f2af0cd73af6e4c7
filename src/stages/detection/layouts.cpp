#include "stages/detection/layouts.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "base/text.hpp"
#include "keys/parameter.hpp"
#include "stages/detection/labels.hpp"

namespace edgepipe {
namespace {

using kernels::BoxCoding;
using kernels::Columns;
using kernels::Head;
using kernels::ScoreCoding;
using Placing = ModelFormat::Placing;

constexpr std::array kStrides{8, 16, 32, 64};

/// An output as rows and columns. Both are zero if it is no table for one picture.
struct OutputTable {
  const TensorSpec* spec = nullptr;
  int rows = 0;
  int columns = 0;
};

OutputTable table_of(const TensorSpec* spec) {
  if (spec == nullptr || spec->shape.size() < 2 || spec->shape.size() > 3 || spec->shape[0] != 1)
    return {};
  return {spec, static_cast<int>(spec->shape[1]),
          spec->shape.size() == 3 ? static_cast<int>(spec->shape[2]) : 1};
}

/// Tries one layout on a model.
class LayoutReader {
 public:
  LayoutReader(const ModelFile& model, Layout layout)
      : model_(model),
        format_{layout, {model.width(), model.height(), model.inputs.front().element}} {}

  /// Nothing if the outputs do not fit.
  std::optional<ModelFormat> read() {
    constexpr std::array kReaders{&LayoutReader::yolov5,     &LayoutReader::yolov8,
                                  &LayoutReader::end_to_end, &LayoutReader::yolox,
                                  &LayoutReader::detr,       &LayoutReader::rt_detr,
                                  &LayoutReader::yunet};
    const bool fits = (this->*kReaders.at(static_cast<std::size_t>(format_.layout)))();
    return fits && decoding().rows() > 0 ? std::optional(format_) : std::nullopt;
  }

  /// After `read`: whether no model of another family has such outputs.
  bool is_certain() const { return is_certain_; }

 private:
  kernels::Decoding& decoding() { return format_.decoding; }

  OutputTable named(const std::string& name) const {
    return table_of(find_named(model_.outputs, name));
  }

  OutputTable first() const {
    return table_of(model_.outputs.empty() ? nullptr : &model_.outputs.front());
  }

  Columns columns(const OutputTable& table, int column, int row = 0) {
    if (find_named(format_.outputs, table.spec->name) == nullptr)
      format_.outputs.push_back(*table.spec);
    const auto output = find_named(format_.outputs, table.spec->name) - format_.outputs.data();
    return {static_cast<int>(output), table.spec->element, row * table.columns + column,
            table.columns};
  }

  int cells_across(int stride) const { return divide_up(model_.width(), stride); }
  int cells(int stride) const { return cells_across(stride) * divide_up(model_.height(), stride); }

  /// How many grids have this many cells together; zero if no number of them does.
  int grids_of(int rows) const {
    const int in_three = cells(8) + cells(16) + cells(32);
    if (rows == in_three) return 3;
    return rows == in_three + cells(64) ? 4 : 0;
  }

  void take_rgb_shares(Placing placing) {
    format_.placing = placing;
    format_.input.bars = 114;
    std::ranges::fill(format_.input.scales, 1 / 255.F);
  }

  void take_bgr_levels(float bars) {
    format_.placing = Placing::top_left;
    format_.input.is_bgr = true;
    format_.input.bars = bars;
  }

  /// Models that cut out shapes or find joints have more columns after the classes.
  int classes_among(int columns) const {
    const int named = static_cast<int>(labels_in_model(model_).size());
    const bool has_more = model_.task == "segment" || model_.task == "pose";
    return has_more && named > 0 ? std::min(named, columns) : columns;
  }

  Head head_with_objectness(const OutputTable& table, int row, int rows) {
    decoding().classes = classes_among(table.columns - 5);
    return {rows, columns(table, 0, row), columns(table, 5, row), columns(table, 4, row)};
  }

  bool yolov5() {
    const OutputTable table = first();
    if (table.columns < 6 || (table.rows < table.columns && grids_of(table.columns) > 0))
      return false;
    take_rgb_shares(Placing::centered);
    decoding().heads[0] = head_with_objectness(table, 0, table.rows);
    is_certain_ = table.columns > 6 && table.rows % 3 == 0 && grids_of(table.rows / 3) > 0;
    return true;
  }

  bool yolov8() {
    const OutputTable table = first();
    is_certain_ = grids_of(table.columns) > 0 && table.rows < table.columns;
    if (table.rows < 5 || (table.rows > table.columns && grids_of(table.columns) == 0))
      return false;
    take_rgb_shares(Placing::centered);
    Columns boxes = columns(table, 0);
    std::swap(boxes.row_step, boxes.column_step);
    Columns scores = boxes;
    scores.first = 4 * table.columns;
    decoding().heads[0] = {table.columns, boxes, scores};
    decoding().classes = classes_among(table.rows - 4);
    return true;
  }

  bool end_to_end() {
    const OutputTable table = first();
    if (table.columns < 6 || (table.columns > 6 && !model_.is_end_to_end)) return false;
    take_rgb_shares(Placing::centered);
    decoding().heads[0] = {table.rows, columns(table, 0), columns(table, 4), {}, columns(table, 5)};
    decoding().box_coding = BoxCoding::corners;
    format_.has_duplicates = false;
    is_certain_ = model_.is_end_to_end;
    return true;
  }

  bool yolox() {
    const OutputTable table = first();
    if (table.columns < 6 || grids_of(table.rows) == 0) return false;
    take_bgr_levels(114);
    // Other families give such rows too, but then in pixels.
    is_certain_ = model_.largest_x < static_cast<float>(model_.width()) / 4;
    decoding().box_coding = is_certain_ ? BoxCoding::cell : BoxCoding::center;
    for (int grid = 0; grid < grids_of(table.rows); ++grid) {
      const int stride = kStrides.at(grid);
      Head& head = decoding().heads[grid];
      head = head_with_objectness(table, decoding().rows(), cells(stride));
      head.stride = stride;
      head.cells_across = cells_across(stride);
    }
    return true;
  }

  void take_queries(const Head& head, int classes, ScoreCoding coding) {
    take_rgb_shares(Placing::stretched);
    decoding().heads[0] = head;
    decoding().classes = classes;
    decoding().score_coding = coding;
    decoding().x_scale = static_cast<float>(model_.width());
    decoding().y_scale = static_cast<float>(model_.height());
    format_.has_duplicates = false;
  }

  bool take_logits(ScoreCoding coding) {
    const OutputTable logits = named("logits");
    const OutputTable boxes = named("pred_boxes");
    const int classes = logits.columns - (coding == ScoreCoding::softmax ? 1 : 0);
    if (classes < 1 || boxes.columns != 4 || boxes.rows != logits.rows) return false;
    take_queries({boxes.rows, columns(boxes, 0), columns(logits, 0)}, classes, coding);
    return true;
  }

  bool detr() {
    if (!take_logits(ScoreCoding::softmax)) return false;
    constexpr std::array kImageNetMeans{0.485F, 0.456F, 0.406F};
    constexpr std::array kImageNetDeviations{0.229F, 0.224F, 0.225F};
    for (int c = 0; c < 3; ++c) {
      format_.input.scales[c] /= kImageNetDeviations.at(c);
      format_.input.offsets[c] = -kImageNetMeans.at(c) / kImageNetDeviations.at(c);
    }
    is_certain_ = decoding().rows() == 100 && decoding().classes == 91;  // The one for COCO.
    return true;
  }

  bool rt_detr() {
    if (take_logits(ScoreCoding::sigmoid)) return true;
    const OutputTable labels = named("labels");
    const OutputTable boxes = named("boxes");
    const OutputTable scores = named("scores");
    if (boxes.columns != 4 || labels.columns != 1 || scores.columns != 1 ||
        labels.rows != boxes.rows || scores.rows != boxes.rows)
      return false;
    take_queries({boxes.rows, columns(boxes, 0), columns(scores, 0), {}, columns(labels, 0)}, 1,
                 ScoreCoding::plain);
    decoding().box_coding = BoxCoding::corners;
    decoding().x_scale = decoding().y_scale = 1;
    is_certain_ = find_named(model_.inputs, "orig_target_sizes") != nullptr;
    return true;
  }

  bool yunet() {
    for (int grid = 0; grid < 3; ++grid) {
      const int stride = kStrides.at(grid);
      const OutputTable boxes = named(fmt::format("bbox_{}", stride));
      const OutputTable scores = named(fmt::format("cls_{}", stride));
      const OutputTable objectness = named(fmt::format("obj_{}", stride));
      const int rows = cells(stride);
      if (boxes.columns != 4 || scores.columns != 1 || objectness.columns != 1 ||
          boxes.rows != rows || scores.rows != rows || objectness.rows != rows)
        return false;
      decoding().heads[grid] = {
          rows,   columns(boxes, 0),   columns(scores, 0), columns(objectness, 0), {},
          stride, cells_across(stride)};
    }
    take_bgr_levels(0);
    decoding().box_coding = BoxCoding::cell;
    decoding().score_coding = ScoreCoding::squared;
    is_certain_ = true;
    return true;
  }

  const ModelFile& model_;
  ModelFormat format_;
  bool is_certain_ = false;
};

std::string outputs_in_words(const ModelFile& model) {
  constexpr std::size_t kMostShown = 6;
  std::vector<std::string> shown;
  for (const TensorSpec& output : model.outputs) {
    if (shown.size() <= kMostShown)
      shown.push_back(shown.size() < kMostShown ? output.description() : "...");
  }
  return fmt::format("'{}' gives {}", model.path.string(),
                     shown.empty() ? "no numbers" : join(shown));
}

}  // namespace

Rectangle ModelFormat::area_for(const VideoFormat& picture) const {
  if (placing == Placing::stretched) return {0, 0, input.width, input.height};
  const double shape = picture.pixel_aspect.value() * picture.width / picture.height;
  const auto side = [](double exact, int most) {
    return static_cast<int>(std::lround(std::clamp<double>(exact, 1, most)));
  };
  const int width = side(input.height * shape, input.width);
  const int height = side(input.width / shape, input.height);
  if (placing == Placing::top_left) return {0, 0, width, height};
  return {(input.width - width) / 2, (input.height - height) / 2, width, height};
}

std::optional<int> ModelFormat::classes() const {
  return decoding.heads[0].labels.exist() ? std::nullopt : std::optional(decoding.classes);
}

ModelFormat format_of(const ModelFile& model, std::optional<Layout> layout) {
  if (model.task == "obb" || model.task == "classify") {
    throw ArgumentError("model",
                        fmt::format("'{}' is for the task {}, which gives no upright boxes",
                                    model.path.string(), model.task));
  }
  std::vector<std::string> fitting;
  std::vector<ModelFormat> certain;
  for (const std::string_view name : kNames<Layout>) {
    LayoutReader reader(model, named<Layout>(name));
    const std::optional format = reader.read();
    if (!format) continue;
    if (format->layout == layout) return *format;
    fitting.emplace_back(name);
    if (reader.is_certain()) certain.push_back(*format);
  }
  if (!layout && certain.size() == 1) return certain.front();
  if (fitting.empty()) {
    throw ArgumentError("model", fmt::format("{}, which fits no layout; see docs/detection.md",
                                             outputs_in_words(model)));
  }
  throw ArgumentError(
      "layout",
      fmt::format(
          "{}, which {}; set 'layout' to the model's own, which may be {}", outputs_in_words(model),
          layout ? "is not what " + name_of(*layout) + " gives" : "does not tell its family",
          join(fitting, " or ")));
}

}  // namespace edgepipe
