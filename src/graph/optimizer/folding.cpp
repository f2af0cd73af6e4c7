#include "graph/optimizer/flow.hpp"
#include "graph/optimizer/optimizer.hpp"

namespace edgepipe::optimizer {
namespace {

/// Returns its place.
std::size_t append(BufferIds& ids, BufferId id) {
  ids.push_back(id);
  return ids.size() - 1;
}

/// The filter whose target the plane is.
std::optional<std::size_t> filter_making(const Plan& plan, BufferId plane) {
  const std::optional<std::size_t> writer = writer_of(plan, plane);
  return writer && plan.steps[*writer].as<Filtering>() != nullptr ? writer : std::nullopt;
}

bool fold_into_maker(Plan& plan, std::size_t index) {
  const Step& lookup = plan.steps[index];
  const BufferId table = lookup.reads[1];
  const std::optional<std::size_t> maker = filter_making(plan, lookup.reads[0]);
  if (!maker || only_user_of(plan, lookup.reads[0]) != index) return false;
  const std::optional<std::size_t> table_maker = writer_of(plan, table);
  if (table_maker && *table_maker >= *maker) return false;
  Step& step = plan.steps[*maker];
  Filtering::Places& places = step.as<Filtering>()->planes.front();
  if (places.after) return false;
  places.after = append(step.reads, table);
  step.writes[places.target] = lookup.writes[0];
  absorb(plan, *maker, index);
  return true;
}

bool fold_into_user(Plan& plan, std::size_t index, MemoryMode mode) {
  const Step& lookup = plan.steps[index];
  const std::optional<std::size_t> user = only_user_of(plan, lookup.writes[0]);
  if (!user || !is_cached(plan, lookup.reads[0], mode)) return false;
  Step& step = plan.steps[*user];
  auto* filtering = step.as<Filtering>();
  if (filtering == nullptr || !filtering->filter->is_stencil) return false;
  Filtering::Places& places = filtering->planes.front();
  places.before = append(step.reads, lookup.reads[1]);
  step.reads[places.source] = lookup.reads[0];
  absorb(plan, *user, index);
  return true;
}

bool fold_count(Plan& plan, std::size_t index) {
  const Step& counting = plan.steps[index];
  const std::optional<std::size_t> maker = filter_making(plan, counting.reads[0]);
  if (!maker) return false;
  Step& step = plan.steps[*maker];
  Filtering::Places& places = step.as<Filtering>()->planes.front();
  if (places.counts) return false;
  places.counts = append(step.writes, counting.writes[0]);
  absorb(plan, *maker, index);
  return true;
}

}  // namespace

void fold_tables(Plan& plan, MemoryMode mode) {
  for (std::size_t i = 0; i < plan.steps.size();) {
    const bool is_gone =
        is_lookup(plan.steps[i]) && (fold_into_maker(plan, i) || fold_into_user(plan, i, mode));
    if (!is_gone) ++i;
  }
}

void fold_counts(Plan& plan) {
  for (std::size_t i = 0; i < plan.steps.size();) {
    if (plan.steps[i].as<Counting>() == nullptr || !fold_count(plan, i)) ++i;
  }
}

}  // namespace edgepipe::optimizer
