// Plans a product with a vector on the GPU: its tiles, their codes, and the rows that they split.
#include "device/sparse/hot.cuh"
#include "device/sparse/tile.cuh"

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

// Covers a tile's columns from the left with windows of 2^bits. Fails if that takes too many.
__device__ bool encode_columns(const int32_t *columns, int entries, int bits, cw_tile_code *code) {
  const int lane = lane_index();
  int32_t uncovered[kRun];
  uint64_t firsts = 0, seconds = 0;
  int32_t offset = 0;
  for (int k = 0; k < kRun; k++)
    uncovered[k] = k * kWarp + lane < entries ? columns[k * kWarp + lane] : INT32_MAX;
  for (int window = 0;; window++) {
    int32_t start = INT32_MAX;
    for (const int32_t column : uncovered) start = min(start, column);
    for (int distance = 1; distance < kWarp; distance *= 2)
      start = min(start, __shfl_xor_sync(kAllLanes, start, distance));
    if (start == INT32_MAX) break;
    if (window == kWarp) return false;
    if (window == lane) offset = start - (window << kNarrowBits);
    for (int k = 0; k < kRun; k++) {
      const int32_t place = uncovered[k] - start;
      if (place >= 1 << bits) continue;
      firsts |= uint64_t(window << kNarrowBits | place % (1 << kNarrowBits)) << 8 * k;
      seconds |= uint64_t(place >> kNarrowBits) << 8 * k;
      uncovered[k] = INT32_MAX;
    }
  }
  code->offsets[lane] = offset;
  code->first_bytes[lane] = firsts;
  code->second_bytes[lane] = seconds;
  return true;
}

// Writes the shortest code that a tile's columns allow, and gives its kind.
__device__ uint32_t choose_code(const int32_t *columns, int entries, cw_tile_code *code) {
  const size_t listed = entries * sizeof *columns;
  if (listed > offsetof(cw_tile_code, second_bytes) &&
      encode_columns(columns, entries, kNarrowBits, code))
    return kCoded;
  return listed > sizeof *code && encode_columns(columns, entries, kWideBits, code) ? kCoded | kWide
                                                                                    : 0;
}

// What the lane's marks say of a tile.
__device__ uint16_t mark_lane(const cw_csr &csr, cw_point from, cw_point to) {
  uint16_t marks = 0;
  for (int k = 0; k < kRun; k++) {
    const int32_t end = from.entry + lane_index() * kRun + k + 1;
    if (end == to.entry ||
        (end < to.entry &&
         csr.row_starts[cw_last_up_to(csr.row_starts, from.row, to.row + 1, end)] == end))
      marks |= 1 << k;
    const int32_t row = from.row + lane_index() + k * kWarp;
    if (row < to.row && csr.row_starts[row + 1] > max(csr.row_starts[row], from.entry))
      marks |= 1 << (kRun + k);
  }
  return marks;
}

// Tiles run in the order of their rows, except that one inside a long row runs beside the rows
// whose diagonal it meets. They read the same part of x, which then passes through the caches once.
__global__ void rank_tiles(cw_tiling tiling, int32_t *ranks) {
  const int64_t tile = thread_index();
  if (tile >= tiling.tiles) return;
  const cw_csr &csr = tiling.csr;
  const cw_point from = tiling.cuts[tile];
  const int32_t length = csr.row_starts[from.row + 1] - csr.row_starts[from.row];
  const bool inside = tiling.cuts[tile + 1].row == from.row && length > kLongSplit * kTileSize;
  ranks[tile] =
      inside ? int32_t(int64_t(csr.column_indices[from.entry]) * csr.rows / csr.columns) : from.row;
}

// A warp writes the compact form of one tile.
__global__ void encode_tiles(cw_tiling tiling, const int32_t *order, cw_tile_label *labels,
                             cw_tile_code *codes) {
  const int64_t turn = thread_index() / kWarp;
  if (turn >= tiling.tiles) return;
  const int32_t tile = order[turn];
  const cw_csr &csr = tiling.csr;
  const cw_point from = tiling.cuts[tile], to = tiling.cuts[tile + 1];
  const int entries = to.entry - from.entry;
  const uint32_t coding = choose_code(csr.column_indices + from.entry, entries, codes + turn);
  const bool full =
      csr.values && entries > kTileSize - kWarp && from.entry + kTileSize <= csr.entries;
  cw_tile_label &label = labels[turn];
  label.marks[lane_index()] = mark_lane(csr, from, to);
  if (lane_index() != 0) return;
  label.row = from.row;
  label.entry = from.entry;
  label.rows = uint16_t(to.row - from.row);
  label.entries = uint16_t(entries);
  label.kinds = tile << kKindBits | coding | kFull * full |
                kEndsSplit * cw_ends_split(&csr, tiling.cuts, tile) |
                kLeavesSplit * (to.entry > max(csr.row_starts[to.row], from.entry));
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

cw_status plan_codes(cw_arena *arena, cw_tiling &tiling) {
  auto *labels = take<cw_tile_label>(arena, tiling.tiles);
  auto *codes = take<cw_tile_code>(arena, tiling.tiles);
  CW_TRY(arena->status);
  tiling.labels = labels;
  tiling.codes = codes;
  const cw_context *context = arena->context;
  Scratch scratch(context);
  Sorter sorter;
  CW_TRY(sorter.reserve(&scratch, tiling.tiles));
  CW_TRY(launch(context, rank_tiles, each(tiling.tiles), tiling, sorter.keys));
  CW_TRY(count_off(context, sorter.items, tiling.tiles));
  CW_TRY(sorter.sort(tiling.tiles, tiling.csr.rows));
  CW_TRY(launch(context, encode_tiles, each(int64_t(tiling.tiles) * kWarp), tiling, sorter.items,
                labels, codes));
  return cw_context_synchronize(context);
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
  *tiling = {};
  tiling->csr = *csr;
  CW_TRY(plan_cuts(arena, *tiling));
  CW_TRY(plan_codes(arena, *tiling));
  CW_TRY(plan_hot_columns(arena, *tiling));
  return plan_splits(arena, *tiling);
}

}  // namespace cw::sparse
