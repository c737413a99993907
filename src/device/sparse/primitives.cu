// The one instance each of CUB's sort and scan, which are slow to compile.
#include "device/sparse/primitives.cuh"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

namespace cw::sparse {

cw_status Sorter::reserve(cw_arena *arena, int32_t capacity) {
  context_ = arena->context;
  const OnDevice on_device(context_);
  cub::DoubleBuffer<int32_t> none;
  CW_CUDA(cub::DeviceRadixSort::SortPairs(nullptr, workspace_bytes_, none, none, capacity, 0, 31,
                                          stream_of(context_)));
  const int64_t length = cw_round_up(capacity + 1, 64);
  keys = take<int32_t>(arena, 4 * length + cw_divide_up(int64_t(workspace_bytes_), sizeof *keys));
  CW_TRY(arena->status);
  items = keys + length;
  spare_keys = items + length;
  spare_items = spare_keys + length;
  workspace_ = spare_items + length;
  return CW_OK;
}

cw_status Sorter::sort(int32_t count, int32_t largest_key) {
  const OnDevice on_device(context_);
  cub::DoubleBuffer<int32_t> both_keys(keys, spare_keys), both_items(items, spare_items);
  const int bits = 32 - __builtin_clz(unsigned(largest_key) | 1U);
  CW_CUDA(cub::DeviceRadixSort::SortPairs(workspace_, workspace_bytes_, both_keys, both_items,
                                          count, 0, bits, stream_of(context_)));
  keys = both_keys.Current();
  spare_keys = both_keys.Alternate();
  items = both_items.Current();
  spare_items = both_items.Alternate();
  return CW_OK;
}

static __global__ void write_places(int32_t *numbers, int32_t count) {
  const int64_t k = thread_index();
  if (k < count) numbers[k] = int32_t(k);
}

cw_status count_off(const cw_context *context, int32_t *numbers, int32_t count) {
  return launch(context, write_places, each(count), numbers, count);
}

cw_status count_up(const cw_context *context, int32_t *numbers, int32_t count, int32_t *total) {
  const OnDevice on_device(context);
  const auto scan = [&](void *workspace, size_t &bytes) {
    return cub::DeviceScan::ExclusiveSum(workspace, bytes, numbers, numbers, count + 1,
                                         stream_of(context));
  };
  size_t bytes = 0;
  CW_CUDA(scan(nullptr, bytes));
  Scratch scratch(context);
  void *workspace = take<char>(&scratch, int64_t(bytes));
  CW_TRY(scratch.status);
  CW_TRY(cw_zero(context, numbers + count, sizeof *numbers));
  CW_CUDA(scan(workspace, bytes));
  return cw_copy(context, total, numbers + count, sizeof *total);
}

}  // namespace cw::sparse
