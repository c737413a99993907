// A schedule, run by one block on a tile of cells whose items lie side by side. Each thread works
// on four cells, so that a term's table entry costs less to read than its values.
#ifndef CELLWISE_DEVICE_CHEM_TILE_CUH
#define CELLWISE_DEVICE_CHEM_TILE_CUH

#include <type_traits>

#include "chem/backend.h"
#include "device/launch.cuh"

namespace cw::chem {

constexpr int kGroup = 4;
// Tables are read early, so they end in spare entries for this many turns of each thread.
constexpr int kSpareTurns = 8;

// The two commonest moving slots, which a tile works out itself to save a launch and a pass: SUN,
// and a sum of species such as the MCM's RO2.
struct Shortcuts {
  bool has_sun;
  int sun_slot, offset_slot;
  int sum_slot, sum_count;
  const int32_t *summed;
};

// One item of a group of cells. Half of the threads have the pairs the other way round, so that
// each read of 16 bytes a thread spreads over all banks.
struct Quad {
  double2 near, far;

  __device__ Quad operator*(const Quad &other) const {
    return {{near.x * other.near.x, near.y * other.near.y},
            {far.x * other.far.x, far.y * other.far.y}};
  }
  __device__ void add(double scale, const Quad &other) {
    near = {fma(scale, other.near.x, near.x), fma(scale, other.near.y, near.y)};
    far = {fma(scale, other.far.x, far.x), fma(scale, other.far.y, far.y)};
  }
  __device__ Quad swapped_if(bool swap) const { return {swap ? far : near, swap ? near : far}; }
};

// The schedule's arrays of items hold 16-bit numbers if the tile is in shared memory.
template <int kGroups, bool kOnChip>
class Tile {
 public:
  static constexpr int kCells = kGroup * kGroups;

  __device__ Tile(const cw_schedule &schedule, const cw_kinetics_job &job, double *items,
                  int64_t first)
      : s_(schedule),
        job_(job),
        items_(items),
        first_(first),
        last_(int(cw_min(kCells, job.cells - first)) - 1) {}

  __device__ void run(const Shortcuts &shortcuts) const {
    const Factors factors = products()[worker()];
    load_slots();
    if (job_.state.strides.entry == 1)
      load_by_cell();
    else
      load_by_entry();
    if (shortcuts.has_sun || shortcuts.sum_count > 0) take_shortcuts(shortcuts);
    finish_fetches();
    multiply(factors);
    __syncthreads();
    for (int level = 0; level < s_.levels; level++) {
      add(s_.level_starts[level], s_.level_starts[level + 1]);
      __syncthreads();
    }
    if (job_.output_strides.entry == 1)
      store_by_cell();
    else
      store_by_entry();
  }

 private:
  using Index = std::conditional_t<kOnChip, uint16_t, uint32_t>;
  struct alignas(sizeof(Index) * CW_MAX_FACTORS) Factors {
    Index at[CW_MAX_FACTORS];
  };
  static constexpr int kWidth = kWarp / kGroups;  // of a slice

  static __device__ int worker() { return int(threadIdx.x / kGroups); }
  static __device__ int workers() { return int(blockDim.x / kGroups); }
  static __device__ int first_cell() { return int(threadIdx.x % kGroups) * kGroup; }
  static __device__ bool swaps() { return threadIdx.x & 4; }

  __device__ const Factors *products() const {
    return reinterpret_cast<const Factors *>(s_.products);
  }
  __device__ const Index *sources() const { return reinterpret_cast<const Index *>(s_.sources); }

  __device__ double2 &pair(unsigned item, bool far) const {
    char *column = reinterpret_cast<char *>(items_ + first_cell() + (swaps() != far ? 2 : 0));
    return *reinterpret_cast<double2 *>(column + item * unsigned(kCells * sizeof(double)));
  }
  __device__ Quad read(unsigned item) const { return {pair(item, false), pair(item, true)}; }
  __device__ void write(unsigned item, const Quad &quad) const {
    pair(item, false) = quad.near;
    pair(item, true) = quad.far;
  }

  // Starts a copy from global memory, which finish_fetches waits for.
  template <class T>
  static __device__ void fetch(T *to, const T *from) {
#if __CUDA_ARCH__ >= 800
    if constexpr (kOnChip) {
      const auto address = unsigned(__cvta_generic_to_shared(to));
      if constexpr (sizeof(T) == 16)
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address), "l"(from)
                     : "memory");
      else
        asm volatile("cp.async.ca.shared.global [%0], [%1], 8;" ::"r"(address), "l"(from)
                     : "memory");
    } else
#endif
      *to = *from;
  }

  static __device__ void finish_fetches() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
    __syncthreads();
  }

  __device__ void load_slots() const {
    const int cell = int(threadIdx.x % 2) * 2;
    const double *from = job_.slots + first_ * job_.slot_count + cell;
    double *to = items_ + (CW_FIRST_SPECIES_ITEM + s_.species) * kCells + cell;
#pragma unroll 1
    for (int i = int(threadIdx.x / 2); i < s_.slots; i += int(blockDim.x / 2))
#pragma unroll
      for (int g = 0; g < kGroups; g++)
        fetch(reinterpret_cast<double2 *>(to + i * kCells + g * kGroup),
              reinterpret_cast<const double2 *>(from + (g * job_.slot_count + i) * kGroup));
    if (threadIdx.x < kCells) items_[CW_ITEM_ONE * kCells + threadIdx.x] = 1;
  }

  __device__ double &slot(int index, int cell) const {
    return items_[(CW_FIRST_SPECIES_ITEM + s_.species + index) * kCells + cell];
  }

  __device__ double sun(int offset_slot, int64_t cell) const {
    const double offset =
        job_.slots[(cell & -kGroup) * job_.slot_count + offset_slot * kGroup + cell % kGroup];
    return cw_sun(job_.state.time * cw_pace(&job_.state, cell) + offset);
  }

  // The last warp has the least to load, so it does these. The list of the sum's species waits in
  // the place of the products.
  __device__ void take_shortcuts(const Shortcuts &shortcuts) const {
    const int lane = int(threadIdx.x + kWarp - blockDim.x);
    const bool has_cell = lane >= 0 && lane < kCells;
    auto *summed = reinterpret_cast<int2 *>(items_ + s_.first_product * kCells);
    for (int k = int(threadIdx.x); 2 * k < shortcuts.sum_count; k += int(blockDim.x))
      fetch(summed + k, reinterpret_cast<const int2 *>(shortcuts.summed) + k);
    const bool shines = has_cell && shortcuts.has_sun;
    const double light = shines ? sun(shortcuts.offset_slot, first_ + min(lane, last_)) : 0;
    finish_fetches();
    if (shines) slot(shortcuts.sun_slot, lane) = light;
    if (lane < 0 || shortcuts.sum_count == 0) return;
    double sum = 0;
#pragma unroll 4
    for (int k = lane / kCells; k < shortcuts.sum_count; k += kWarp / kCells) {
      const int species = reinterpret_cast<const int *>(summed)[k];
      sum += items_[(CW_FIRST_SPECIES_ITEM + species) * kCells + lane % kCells];
    }
    for (int apart = kCells; apart < kWarp; apart *= 2)
      sum += __shfl_xor_sync(kAllLanes, sum, apart);
    if (has_cell) slot(shortcuts.sum_slot, lane) = sum;
  }

  // Neighbouring threads take neighbouring species. Cells past the batch repeat its last.
  __device__ void load_by_cell() const {
    const double *y[kGroup];
#pragma unroll
    for (int c = 0; c < kGroup; c++)
      y[c] = job_.state.y + (first_ + min(first_cell() + c, last_)) * job_.state.strides.cell;
#pragma unroll 1
    for (int i = worker(); i < s_.species; i += workers()) {
      const Quad quad = {{__ldg(y[0] + i), __ldg(y[1] + i)}, {__ldg(y[2] + i), __ldg(y[3] + i)}};
      write(CW_FIRST_SPECIES_ITEM + i, quad.swapped_if(swaps()));
    }
  }

  // Neighbouring threads take neighbouring cells.
  __device__ void load_by_entry() const {
    const cw_strides strides = job_.state.strides;
    const int cell = int(threadIdx.x % kCells);
    const double *y = job_.state.y + (first_ + min(cell, last_)) * strides.cell;
#pragma unroll 1
    for (int i = int(threadIdx.x / kCells); i < s_.species; i += int(blockDim.x / kCells))
      fetch(items_ + (CW_FIRST_SPECIES_ITEM + i) * kCells + cell, y + i * strides.entry);
  }

  __device__ void multiply(Factors next) const {
#pragma unroll 1
    for (int i = worker(); i < s_.products_end[CW_MAX_FACTORS]; i += workers()) {
      const Factors factors = next;
      next = products()[i + workers()];
      Quad product = read(factors.at[0]) * read(factors.at[1]);
      if (factors.at[2] != CW_ITEM_ONE) product = product * read(factors.at[2]);
      if (factors.at[3] != CW_ITEM_ONE) product = product * read(factors.at[3]);
      write(s_.first_product + i, product);
    }
  }

  // Asks for all the terms' entries before it uses the first.
  template <int kTerms>
  __device__ void add_terms(Quad &sum, int first) const {
    const double *coefficients = s_.coefficients + first;
    const Index *from = sources() + first;
    double coefficient[kTerms];
    unsigned source[kTerms];
#pragma unroll
    for (int k = 0; k < kTerms; k++) {
      source[k] = __ldg(from + k * kWidth);
      coefficient[k] = __ldg(coefficients + k * kWidth);
    }
#pragma unroll
    for (int k = 0; k < kTerms; k++) sum.add(coefficient[k], read(source[k]));
  }

  // A warp takes a slice. They get shorter, so the warps take turns forwards and then backwards.
  __device__ void add(int first_slice, int end_slice) const {
    const int piece = worker() % kWidth;
    const int warps = int(blockDim.x / kWarp);
    int turn = int(threadIdx.x / kWarp);
#pragma unroll 1
    for (int base = first_slice; base + turn < end_slice; base += warps, turn = warps - 1 - turn) {
      const int slice = base + turn;
      const int end = __ldg(s_.slice_starts + slice + 1);
      int term = __ldg(s_.slice_starts + slice);
      Quad sum = {};
#pragma unroll 1
      for (; term + 4 * kWidth <= end; term += 4 * kWidth) add_terms<4>(sum, term + piece);
      if (end - term == 3 * kWidth) add_terms<3>(sum, term + piece);
      if (end - term == 2 * kWidth) add_terms<2>(sum, term + piece);
      if (end - term == kWidth) add_terms<1>(sum, term + piece);
      write(CW_FIRST_SUM_ITEM + slice * kWidth + piece, sum);
    }
  }

  // Calls put(output, coefficient, item) for every `step`th output from `first` on, reading the
  // table kAhead turns early.
  template <int kAhead, class Put>
  __device__ void each_output(int first, int step, Put put) const {
    static_assert(kAhead <= kSpareTurns / 2);
    const double *coefficients = s_.coefficients + s_.first_output;
    const Index *from = sources() + s_.first_output;
    double coefficient[kAhead];
    unsigned source[kAhead];
    const auto look_up = [&](int k, int i) {
      coefficient[k] = __ldg(coefficients + i);
      source[k] = __ldg(from + i);
    };
#pragma unroll
    for (int k = 0; k < kAhead; k++) look_up(k, first + k * step);
#pragma unroll 1
    for (int i = first; i < s_.outputs;)
#pragma unroll
      for (int k = 0; k < kAhead; k++, i += step) {
        const double scale = coefficient[k];
        const unsigned item = source[k];
        look_up(k, i + kAhead * step);
        if (i < s_.outputs) put(i, scale, item);
      }
  }

  __device__ void store_by_cell() const {
    const int64_t stride = job_.output_strides.cell;
    double *to = job_.output + (first_ + first_cell()) * stride;
    const int last = last_ - first_cell();
    double paces[kGroup];
#pragma unroll
    for (int c = 0; c < kGroup; c++)
      paces[c] = cw_pace(&job_.state, first_ + min(first_cell() + c, last_));
    each_output<1>(worker(), workers(), [&](int i, double coefficient, unsigned source) {
      const Quad quad = read(source).swapped_if(swaps());
      const double values[kGroup] = {quad.near.x, quad.near.y, quad.far.x, quad.far.y};
#pragma unroll
      for (int c = 0; c < kGroup; c++)
        if (c <= last) to[c * stride + i] = coefficient * values[c] * paces[c];
    });
  }

  __device__ void store_by_entry() const {
    const cw_strides strides = job_.output_strides;
    const int cell = int(threadIdx.x % kCells);
    if (cell > last_) return;
    double *to = job_.output + (first_ + cell) * strides.cell;
    const double pace = cw_pace(&job_.state, first_ + cell);
    each_output<4>(int(threadIdx.x / kCells), int(blockDim.x / kCells),
                   [&](int i, double coefficient, unsigned source) {
                     to[i * strides.entry] = coefficient * items_[source * kCells + cell] * pace;
                   });
  }

  const cw_schedule &s_;
  const cw_kinetics_job &job_;
  double *items_;
  int64_t first_;
  int last_;  // of the tile's cells that the batch has
};

}  // namespace cw::chem

#endif
