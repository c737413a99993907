// Writing each tile's label and code, and letting tiles of one pattern share a code.
#ifndef CELLWISE_DEVICE_SPARSE_CODES_CUH
#define CELLWISE_DEVICE_SPARSE_CODES_CUH

#include "device/sparse/tile.cuh"

namespace cw::sparse {

// Covers a tile's columns from the left with windows of 2^bits. Fails if that takes too many.
inline __device__ bool encode_columns(const int32_t *columns, int entries, int bits,
                                      cw_tile_code *code) {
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
    if (window == lane) offset = start - columns[0] - (window << kNarrowBits);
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
inline __device__ uint32_t choose_code(const int32_t *columns, int entries, cw_tile_code *code) {
  constexpr int kNarrowBytes = sizeof code->offsets + sizeof code->first_bytes;
  const int listed = entries * int(sizeof *columns);
  if (listed > kNarrowBytes && encode_columns(columns, entries, kNarrowBits, code)) return kCoded;
  const bool wide = listed > kNarrowBytes + int(sizeof code->second_bytes) &&
                    encode_columns(columns, entries, kWideBits, code);
  return wide ? kCoded | kWide : 0;
}

// What the lane's marks say of a tile.
inline __device__ uint16_t mark_lane(const cw_csr &csr, cw_point from, cw_point to) {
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

// A warp writes the compact form of one tile.
static __global__ void encode_tiles(cw_tiling tiling, const int32_t *order, cw_tile_label *labels,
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
  codes[turn].marks[lane_index()] = mark_lane(csr, from, to);
  if (lane_index() != 0) return;
  label.row = from.row;
  label.entry = from.entry;
  label.column = entries > 0 ? csr.column_indices[from.entry] : 0;
  label.code = int32_t(turn);
  label.ends = 0;
  for (int k = 0; k < kFewRows; k++) {
    const int32_t end = k < to.row - from.row ? csr.row_starts[from.row + k + 1] : to.entry;
    label.ends |= (end - from.entry) << k * kEndBits;
  }
  label.rows = uint16_t(to.row - from.row);
  label.entries = uint16_t(entries);
  label.kinds = tile << kKindBits | coding | kFull * full |
                kEndsSplit * cw_ends_split(&csr, tiling.cuts, tile) |
                kLeavesSplit * (to.entry > max(csr.row_starts[to.row], from.entry));
}

// Where a code goes in a hash table with a slot for each tile.
inline __device__ int32_t slot_of_code(const cw_tile_code &code, int32_t tiles) {
  const int lane = lane_index();
  uint64_t hash = lane;
  const uint64_t words[] = {code.marks[lane], uint32_t(code.offsets[lane]), code.first_bytes[lane],
                            code.second_bytes[lane]};
  for (const uint64_t word : words) {
    hash = (hash ^ word) * 0x9E3779B97F4A7C15ULL;
    hash ^= hash >> 32;
  }
  for (int distance = 1; distance < kWarp; distance *= 2)
    hash += __shfl_xor_sync(kAllLanes, hash, distance);
  return int32_t(hash % uint32_t(tiles));
}

// A warp enters one tile in the table, whose slots keep the last of theirs.
static __global__ void offer_codes(cw_tiling tiling, int32_t *table) {
  const int64_t turn = thread_index() / kWarp;
  if (turn >= tiling.tiles) return;
  const int32_t slot = slot_of_code(tiling.codes[turn], tiling.tiles);
  if (lane_index() == 0) atomicMax(&table[slot], int32_t(turn));
}

// A tile takes the code in its slot, if that is the same as its own.
static __global__ void share_codes(cw_tiling tiling, const int32_t *table, cw_tile_label *labels) {
  const int64_t turn = thread_index() / kWarp;
  if (turn >= tiling.tiles) return;
  const int lane = lane_index();
  const int32_t other = table[slot_of_code(tiling.codes[turn], tiling.tiles)];
  const cw_tile_code &a = tiling.codes[turn], &b = tiling.codes[other];
  const bool differs = a.marks[lane] != b.marks[lane] || a.offsets[lane] != b.offsets[lane] ||
                       a.first_bytes[lane] != b.first_bytes[lane] ||
                       a.second_bytes[lane] != b.second_bytes[lane];
  if (__any_sync(kAllLanes, differs) || other == turn || lane != 0) return;
  labels[turn].code = other;
  labels[turn].kinds |= kShared;
}

// `order` lists the tiles as they are to run, and `table` has an element for each.
inline cw_status plan_codes(cw_arena *arena, cw_tiling &tiling, const int32_t *order,
                            int32_t *table) {
  const cw_context *context = arena->context;
  auto *labels = take<cw_tile_label>(arena, tiling.tiles);
  auto *codes = take<cw_tile_code>(arena, tiling.tiles);
  CW_TRY(arena->status);
  tiling.labels = labels;
  tiling.codes = codes;
  const Shape warps = each(int64_t(tiling.tiles) * kWarp);
  CW_TRY(cw_zero(context, codes, tiling.tiles * sizeof *codes));
  CW_TRY(launch(context, encode_tiles, warps, tiling, order, labels, codes));
  CW_TRY(cw_zero(context, table, tiling.tiles * sizeof *table));
  CW_TRY(launch(context, offer_codes, warps, tiling, table));
  CW_TRY(launch(context, share_codes, warps, tiling, table, labels));
  return cw_context_synchronize(context);
}

}  // namespace cw::sparse

#endif
