// Kinetics on the GPU. Programs run with one thread per cell. A schedule runs with one block per
// tile of cells, whose items lie side by side in shared memory. Each thread works on two cells, so
// the threads that share a term read neighbouring words and the tables are read once per tile.
#include <algorithm>
#include <type_traits>

#include "chem/backend.h"
#include "device/launch.cuh"

namespace cw {
namespace {

constexpr int kGroup = 4;  // a slot of one group fills a 32-byte sector
constexpr int kProgramThreads = 128;
constexpr int kMostThreads = 1024;

template <class Index>
struct alignas(sizeof(Index) * CW_MAX_FACTORS) Factors {
  Index at[CW_MAX_FACTORS];
};

// A schedule whose arrays are on the device. Those of items hold 16-bit numbers if the tile is in
// shared memory.
struct Tiling {
  cw_schedule schedule;
  int pair_bits;  // a tile has 2 << pair_bits cells
  int threads;
  bool on_chip;
};

struct Tables {
  cw_program programs[CW_PROGRAMS];
  Tiling tilings[CW_TARGETS];
};

__global__ void run_program(cw_program program, cw_kinetics_job job) {
  const int64_t cell = int64_t(blockIdx.x) * blockDim.x + threadIdx.x;
  double stack[CW_STACK_DEPTH];
  if (cell < cw_round_up(job.cells, CW_KINETICS_PADDING))
    cw_run_program(program, &job, cell, 1, stack);
}

// Starts a copy from global memory, which finish_fetches waits for.
template <bool kOnChip, class T>
__device__ __forceinline__ void fetch(T *to, const T *from) {
#if __CUDA_ARCH__ >= 800
  if constexpr (kOnChip) {
    const auto address = unsigned(__cvta_generic_to_shared(to));
    if constexpr (sizeof(T) == 16)
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address), "l"(from)
                   : "memory");
    else
      asm volatile("cp.async.ca.shared.global [%0], [%1], 8;" ::"r"(address), "l"(from) : "memory");
  } else
#endif
    *to = *from;
}

__device__ __forceinline__ void finish_fetches() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
  __syncthreads();
}

// One thread's view of a tile: its pair of cells, and its place among the threads of that pair.
template <bool kOnChip>
struct Tile {
  using Index = std::conditional_t<kOnChip, uint16_t, uint32_t>;

  double2 *items;
  int bits;
  int worker, workers;

  __device__ double2 &operator[](unsigned item) const { return items[item << bits]; }

  __device__ void load(const cw_schedule &s, const cw_kinetics_job &job, int64_t cell) const {
    const cw_strides strides = job.state.strides;
    const double *even = job.state.y + cw_min(cell, job.cells - 1) * strides.cell;
    const double *odd = job.state.y + cw_min(cell + 1, job.cells - 1) * strides.cell;
    for (int i = worker; i < s.species; i += workers) {
      double2 &item = (*this)[CW_FIRST_SPECIES_ITEM + i];
      fetch<kOnChip>(&item.x, even + i * strides.entry);
      fetch<kOnChip>(&item.y, odd + i * strides.entry);
    }
    const double *slots = job.slots + (cell & -kGroup) * job.slot_count + (cell & (kGroup - 1));
    for (int i = worker; i < s.slots; i += workers)
      fetch<kOnChip>(&(*this)[CW_FIRST_SPECIES_ITEM + s.species + i],
                     reinterpret_cast<const double2 *>(slots + i * kGroup));
    if (worker == 0) (*this)[CW_ITEM_ONE] = {1, 1};
  }

  __device__ void multiply(const cw_schedule &s) const {
    const auto *products = reinterpret_cast<const Factors<Index> *>(s.products);
    const int count = s.products_end[CW_MAX_FACTORS];
    if (worker >= count) return;
    Factors<Index> next = products[worker];
    for (int i = worker; i < count; i += workers) {
      const Factors<Index> factors = next;
      if (i + workers < count) next = products[i + workers];
      double2 product = (*this)[factors.at[0]];
#pragma unroll
      for (int k = 1; k < CW_MAX_FACTORS; k++) {
        if (factors.at[k] == CW_ITEM_ONE) break;
        const double2 factor = (*this)[factors.at[k]];
        product = {product.x * factor.x, product.y * factor.y};
      }
      (*this)[s.first_product + i] = product;
    }
  }

  // A warp takes a slice.
  __device__ void add(const cw_schedule &s, int first_slice, int end_slice) const {
    constexpr int kBatch = 4;
    const auto *sources = reinterpret_cast<const Index *>(s.sources);
    const int width = kWarp >> bits;
    const int piece = worker & (width - 1);
    const int warps = int(blockDim.x) / kWarp;
    for (int slice = first_slice + int(threadIdx.x) / kWarp; slice < end_slice; slice += warps) {
      const int end = __ldg(s.slice_starts + slice + 1);
      double2 sum = {0, 0};
      for (int term = __ldg(s.slice_starts + slice) + piece; term < end; term += kBatch * width) {
        double coefficient[kBatch];
        unsigned source[kBatch];
#pragma unroll
        for (int k = 0; k < kBatch; k++)
          if (term + k * width < end) {
            coefficient[k] = __ldg(s.coefficients + term + k * width);
            source[k] = __ldg(sources + term + k * width);
          }
#pragma unroll
        for (int k = 0; k < kBatch; k++)
          if (term + k * width < end) {
            const double2 item = (*this)[source[k]];
            sum = {fma(coefficient[k], item.x, sum.x), fma(coefficient[k], item.y, sum.y)};
          }
      }
      (*this)[s.first_sum + slice * width + piece] = sum;
    }
  }

  __device__ void store(const cw_schedule &s, const cw_kinetics_job &job, int64_t cell) const {
    if (cell >= job.cells) return;
    const auto *sources = reinterpret_cast<const Index *>(s.sources) + s.first_output;
    const cw_strides strides = job.output_strides;
    const bool both = cell + 1 < job.cells;
    double *even = job.output + cell * strides.cell;
#pragma unroll 4
    for (int i = worker; i < s.outputs; i += workers) {
      const double coefficient = __ldg(s.coefficients + s.first_output + i);
      const double2 item = (*this)[__ldg(sources + i)];
      even[i * strides.entry] = coefficient * item.x;
      if (both) even[i * strides.entry + strides.cell] = coefficient * item.y;
    }
  }
};

// A tile too large for shared memory lies in the block's part of `workspace`.
template <bool kOnChip>
__global__ void __launch_bounds__(kMostThreads)
    run_schedule(const __grid_constant__ cw_schedule s, int bits,
                 const __grid_constant__ cw_kinetics_job job, double2 *workspace) {
  const int pair = int(threadIdx.x) & ((1 << bits) - 1);
  double2 *items =
      kOnChip ? dynamic_shared<double2>() : workspace + (int64_t(blockIdx.x) * s.items << bits);
  const Tile<kOnChip> tile = {items + pair, bits, int(threadIdx.x) >> bits,
                              int(blockDim.x) >> bits};
  for (int64_t first = int64_t(blockIdx.x) * 2 << bits; first < job.cells;
       first += int64_t(gridDim.x) * 2 << bits) {
    tile.load(s, job, first + 2 * pair);
    finish_fetches();
    tile.multiply(s);
    __syncthreads();
    for (int level = 0; level < s.levels; level++) {
      tile.add(s, s.level_starts[level], s.level_starts[level + 1]);
      __syncthreads();
    }
    tile.store(s, job, first + 2 * pair);
    if (kOnChip) break;  // there is a block for each tile
    __syncthreads();
  }
}

template <class T>
const T *upload(cw_arena *arena, const T *from, int64_t count) {
  return static_cast<const T *>(cw_arena_copy(arena, CW_DEVICE, from, count, sizeof(T)));
}

const int32_t *upload_items(cw_arena *arena, const int32_t *items, int64_t count, bool narrow) {
  if (!narrow) return upload(arena, items, count);
  auto *shorts = static_cast<uint16_t *>(cw_arena_take(arena, CW_HOST, count, sizeof(uint16_t)));
  if (!shorts) return nullptr;
  std::copy_n(items, count, shorts);
  const uint16_t *uploaded = upload(arena, shorts, count);
  cw_arena_release(arena, shorts);
  return reinterpret_cast<const int32_t *>(uploaded);
}

size_t tile_bytes(const cw_schedule &schedule, int pair_bits) {
  return schedule.items * sizeof(double2) << pair_bits;
}

int knob(const char *name, int fallback) {  // TUNING
  const char *text = getenv(name);
  return text && atoi(text) >= 0 ? atoi(text) : fallback;
}

// Larger tiles read the tables less often, but several must share a multiprocessor so that one's
// traffic overlaps another's arithmetic.
cw_status plan_tiling(const cw_kinetics_engine *engine, cw_target target, cw_arena *arena,
                      Tiling *tiling) {
  const cw_device_info &card = engine->context->card;
  const cw_schedule &estimate = engine->mechanism->host_schedules[target];
  const size_t room = card.shared_bytes_per_multiprocessor;
  int bits = 4;
  while (bits > 1 && tile_bytes(estimate, bits) > room / 5) bits--;
  if (tile_bytes(estimate, bits) > room * 3 / 4) bits = 0;
  bits = knob("CW_BITS", bits);
  const cw_schedule_shape shape = {kWarp >> bits, knob("CW_PIECE", 16), std::max(1, 8 >> bits)};
  cw_arena scratch = {};
  cw_schedule &s = tiling->schedule;
  arena->status = cw_schedule_build(&scratch, &engine->mechanism->polynomials[target], shape, &s);
  if (arena->status == CW_OK) {
    const size_t bytes = tile_bytes(s, bits);
    tiling->pair_bits = bits;
    tiling->on_chip = bytes <= size_t(card.shared_bytes_per_block);
    tiling->threads =
        knob("CW_THREADS", int(cw_min(kMostThreads, cw_round_up(bytes / 160 + 1, 64))));
    const int terms = s.first_output + s.outputs;
    s.products = reinterpret_cast<const cw_monomial *>(
        upload_items(arena, reinterpret_cast<const int32_t *>(s.products),
                     CW_MAX_FACTORS * s.products_end[CW_MAX_FACTORS], tiling->on_chip));
    s.slice_starts = upload(arena, s.slice_starts, s.level_starts[s.levels] + 1);
    s.coefficients = upload(arena, s.coefficients, terms);
    s.sources = upload_items(arena, s.sources, terms, tiling->on_chip);
  }
  cw_arena_free(&scratch);
  return arena->status;
}

cw_status prepare(cw_kinetics_engine *engine, cw_arena *arena) {
  Tables *tables = CW_NEW(arena, Tables, 1);
  CW_TRY(arena->status);
  engine->tables = tables;
  for (const cw_target target : {CW_RHS, CW_JACOBIAN})
    CW_TRY(plan_tiling(engine, target, arena, &tables->tilings[target]));
  for (int kind = 0; kind < CW_PROGRAMS; kind++) {
    const cw_program &program = engine->mechanism->programs[kind];
    tables->programs[kind] = {upload(arena, program.code, program.length), program.length};
  }
  return arena->status;
}

const Tables &tables_of(const cw_kinetics_engine *engine) {
  return *static_cast<const Tables *>(engine->tables);
}

int64_t blocks_for(const cw_kinetics_engine *engine, const Tiling &tiling, int64_t cells) {
  const int64_t tiles = cw_divide_up(cells, 2 << tiling.pair_bits);
  return tiling.on_chip ? tiles : cw_min(tiles, engine->context->card.multiprocessors);
}

cw_kinetics_layout layout(const cw_kinetics_engine *engine, int64_t cells) {
  int64_t bytes = 0;
  for (const Tiling &tiling : tables_of(engine).tilings)
    if (!tiling.on_chip)
      bytes = cw_max(bytes, blocks_for(engine, tiling, cells) *
                                int64_t(tile_bytes(tiling.schedule, tiling.pair_bits)));
  return {kGroup, bytes / int64_t(sizeof(double))};
}

cw_status run(const cw_kinetics_engine *engine, cw_program_kind kind, const cw_kinetics_job *job) {
  return launch(engine->context, run_program,
                {cw_divide_up(job->cells, kProgramThreads), kProgramThreads},
                tables_of(engine).programs[kind], *job);
}

cw_status evaluate(const cw_kinetics_engine *engine, cw_target target, const cw_kinetics_job *job) {
  const Tiling &tiling = tables_of(engine).tilings[target];
  const Shape shape = {blocks_for(engine, tiling, job->cells), tiling.threads,
                       tiling.on_chip ? tile_bytes(tiling.schedule, tiling.pair_bits) : 0};
  return launch(engine->context, tiling.on_chip ? run_schedule<true> : run_schedule<false>, shape,
                tiling.schedule, tiling.pair_bits, *job,
                reinterpret_cast<double2 *>(engine->workspace));
}

}  // namespace
}  // namespace cw

const cw_kinetics_backend cw_cuda_kinetics = {cw::prepare, cw::layout, cw::run, cw::evaluate};
