// Planning a product with a vector on the GPU: cutting the matrix into tiles, and ordering them.
#include "device/sparse/codes.cuh"
#include "device/sparse/hot.cuh"

namespace cw::sparse {
namespace {

// The farthest point up to `limit` that one tile can reach.
__device__ cw_point next_cut(const cw_csr &csr, cw_point from, cw_point limit) {
  const int32_t last_row = min(from.row + kTileSize, limit.row);
  const int32_t entry = min(from.entry + kTileSize, limit.entry);
  const int32_t row = cw_last_up_to(csr.row_starts, from.row, last_row + 1, entry);
  if (row == from.row + kTileSize) return {row, csr.row_starts[row]};
  return row == from.row ? cw_point{row, entry} : cw_settle(&csr, row, entry);
}

// A thread cuts one stretch into tiles. Without `cuts` it only counts them, into `firsts`.
__global__ void cut_stretches(cw_csr csr, int32_t *firsts, cw_point *cuts) {
  const int32_t stretch = int32_t(thread_index());
  if (stretch >= cw_count_stretches(&csr)) return;
  const cw_point limit = cw_stretch_start(&csr, stretch + 1);
  cw_point at = cw_stretch_start(&csr, stretch);
  int32_t tile = cuts ? firsts[stretch] : 0;
  if (cuts && stretch == 0) cuts[0] = at;
  while (at.row < limit.row || at.entry < limit.entry) {
    at = next_cut(csr, at, limit);
    tile++;
    if (cuts) cuts[tile] = at;
  }
  if (!cuts) firsts[stretch] = tile;
}

// Tiles run in the order of their rows, except that one inside a long row runs beside the rows
// whose diagonal it meets. They read the same part of x, which then passes through the caches once.
// From `late_row` on, those that hold only whole rows run after all others, and are counted.
__global__ void rank_tiles(cw_tiling tiling, int32_t late_row, int32_t *ranks, int32_t *late) {
  const int64_t tile = thread_index();
  if (tile >= tiling.tiles) return;
  const cw_csr &csr = tiling.csr;
  const cw_point from = tiling.cuts[tile], to = tiling.cuts[tile + 1];
  const int32_t start = csr.row_starts[from.row], length = csr.row_starts[from.row + 1] - start;
  if (to.row == from.row && length > kLongSplit * kTileSize) {
    ranks[tile] = int32_t(int64_t(csr.column_indices[from.entry]) * csr.rows / csr.columns);
  } else if (from.row >= late_row && from.entry == start && to.entry == csr.row_starts[to.row]) {
    ranks[tile] = csr.rows;
    atomicAdd(late, 1);
  } else {
    ranks[tile] = from.row;
  }
}

// Lists the long splits, then the others. `places` has one element for each tile in either role;
// without `splits` it is only marked.
__global__ void list_splits(cw_tiling tiling, int32_t *places, cw_split *splits) {
  const int32_t tile = int32_t(thread_index());
  if (tile >= tiling.tiles || !cw_ends_split(&tiling.csr, tiling.cuts, tile)) return;
  const cw_split split = cw_split_ended_by(tiling.cuts, tile);
  int32_t &place = places[is_long(split) ? tile : tiling.tiles + tile];
  if (splits)
    splits[place] = split;
  else
    place = 1;
}

cw_status plan_cuts(cw_arena *arena, cw_tiling &tiling) {
  const cw_context *context = arena->context;
  const int32_t stretches = cw_count_stretches(&tiling.csr);
  const Shape shape = {cw_divide_up(stretches, kWarp), kWarp};
  Scratch scratch(context);
  auto *firsts = take<int32_t>(&scratch, stretches + 1);
  CW_TRY(scratch.status);
  CW_TRY(launch(context, cut_stretches, shape, tiling.csr, firsts, nullptr));
  CW_TRY(count_up(context, firsts, stretches, &tiling.tiles));
  auto *cuts = take<cw_point>(arena, tiling.tiles + 1);
  CW_TRY(arena->status);
  tiling.cuts = cuts;
  CW_TRY(launch(context, cut_stretches, shape, tiling.csr, firsts, cuts));
  return cw_context_synchronize(context);
}

// The sum of a long row is slow enough to hide behind some tiles, if there are plenty.
int32_t choose_late_row(const cw_tiling &tiling) {
  constexpr int64_t kLateTiles = 8192;
  const int32_t rows = tiling.csr.rows;
  if (!tiling.overlaps || tiling.long_splits == 0 || tiling.tiles <= 2 * kLateTiles) return rows;
  return rows - int32_t(rows * kLateTiles / tiling.tiles);
}

cw_status plan_order(cw_arena *scratch, cw_tiling &tiling, Sorter &sorter) {
  const cw_context *context = scratch->context;
  CW_TRY(sorter.reserve(scratch, tiling.tiles));
  int32_t *late = sorter.spare_keys;
  CW_TRY(cw_zero(context, late, sizeof *late));
  CW_TRY(launch(context, rank_tiles, each(tiling.tiles), tiling, choose_late_row(tiling),
                sorter.keys, late));
  CW_TRY(cw_copy(context, &tiling.late_tiles, late, sizeof *late));
  CW_TRY(count_off(context, sorter.items, tiling.tiles));
  return sorter.sort(tiling.tiles, tiling.csr.rows);
}

cw_status plan_splits(cw_arena *arena, cw_tiling &tiling) {
  const cw_context *context = arena->context;
  Scratch scratch(context);
  auto *places = take<int32_t>(&scratch, 2 * tiling.tiles + 1);
  CW_TRY(scratch.status);
  CW_TRY(cw_zero(context, places, 2 * tiling.tiles * sizeof *places));
  CW_TRY(launch(context, list_splits, each(tiling.tiles), tiling, places, nullptr));
  CW_TRY(count_up(context, places, 2 * tiling.tiles, &tiling.split_count));
  if (tiling.split_count == 0) return CW_OK;
  auto *splits = take<cw_split>(arena, tiling.split_count);
  tiling.splits = splits;
  tiling.heads = take<double>(arena, tiling.tiles);
  tiling.tails = take<double>(arena, tiling.tiles);
  CW_TRY(arena->status);
  CW_TRY(cw_zero(context, tiling.tails, tiling.tiles * sizeof(double)));
  CW_TRY(launch(context, list_splits, each(tiling.tiles), tiling, places, splits));
  return cw_copy(context, &tiling.long_splits, places + tiling.tiles, sizeof *places);
}

}  // namespace

cw_status plan_tiling(cw_arena *arena, const cw_csr *csr, cw_tiling *tiling) {
  const OnDevice on_device(arena->context);
  cudaFuncAttributes compiled;
  CW_CUDA(cudaFuncGetAttributes(&compiled, rank_tiles));
  *tiling = {};
  tiling->csr = *csr;
  tiling->overlaps = compiled.ptxVersion >= 90;
  CW_TRY(plan_cuts(arena, *tiling));
  CW_TRY(plan_splits(arena, *tiling));
  Scratch scratch(arena->context);
  Sorter sorter;
  CW_TRY(plan_order(&scratch, *tiling, sorter));
  CW_TRY(plan_codes(arena, *tiling, sorter.items, sorter.keys));
  return plan_hot_columns(arena, *tiling);
}

}  // namespace cw::sparse
