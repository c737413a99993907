// Kinetics on the GPU. Programs run with one thread per cell, and schedules with one block per
// tile.
#include <algorithm>

#include "device/chem/tile.cuh"

namespace cw::chem {
namespace {

constexpr int kProgramThreads = 128;
constexpr int kMostThreads = 640;  // two such blocks have 48 registers a thread
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
constexpr int kLeastBlocks = 1;  // Turing has too few threads for two
#else
constexpr int kLeastBlocks = 2;
#endif
constexpr int kReservedBytes = 1024;  // of shared memory, for each block
constexpr int kMostGroups = 4;
constexpr int kQuadsAcrossBanks = 128 / sizeof(Quad);

// A schedule whose arrays are on the device.
struct Tiling {
  cw_schedule schedule;
  int groups;  // of cells in a tile
  int threads;
  bool on_chip;
};

struct Tables {
  cw_program programs[CW_PROGRAMS];
  Tiling tilings[CW_TARGETS];
  Shortcuts shortcuts;
};

__global__ void run_program(cw_program program, cw_kinetics_job job) {
  const int64_t cell = int64_t(blockIdx.x) * blockDim.x + threadIdx.x;
  double stack[CW_STACK_DEPTH];
  if (cell < cw_round_up(job.cells, CW_KINETICS_PADDING))
    cw_run_program(program, &job, cell, 1, stack);
}

template <int kGroups>
__global__ void __launch_bounds__(kMostThreads, kLeastBlocks)
    run_on_chip(const __grid_constant__ cw_schedule s, const __grid_constant__ cw_kinetics_job job,
                const __grid_constant__ Shortcuts shortcuts) {
  using Cells = Tile<kGroups, true>;
  Cells(s, job, dynamic_shared<double>(), int64_t(blockIdx.x) * Cells::kCells).run(shortcuts);
}

// A tile too large for shared memory lies in the block's part of `workspace`.
__global__ void __launch_bounds__(kMostThreads)
    run_off_chip(const __grid_constant__ cw_schedule s, const __grid_constant__ cw_kinetics_job job,
                 const __grid_constant__ Shortcuts shortcuts, double *workspace) {
  double *items = workspace + int64_t(blockIdx.x) * s.items * kGroup;
  for (int64_t tile = blockIdx.x; tile * kGroup < job.cells; tile += gridDim.x) {
    Tile<1, false>(s, job, items, tile * kGroup).run(shortcuts);
    __syncthreads();
  }
}

// A device array of type To, with `spare` zeros after its values.
template <class To, class From>
const From *upload(cw_arena *arena, const From *from, int64_t count, int64_t spare = 0) {
  To *converted = CW_NEW(arena, To, count + spare);
  if (converted) std::copy_n(from, count, converted);
  const void *copy = cw_arena_copy(arena, CW_DEVICE, converted, count + spare, sizeof(To));
  cw_arena_release(arena, converted);
  return static_cast<const From *>(copy);
}

void upload_schedule(cw_arena *arena, Tiling *tiling) {
  cw_schedule &s = tiling->schedule;
  const auto upload_items = tiling->on_chip ? upload<uint16_t, int32_t> : upload<uint32_t, int32_t>;
  const int terms = s.first_output + s.outputs;
  const int64_t spare = int64_t(kSpareTurns) * tiling->threads;
  s.products = reinterpret_cast<const cw_monomial *>(upload_items(
      arena, reinterpret_cast<const int32_t *>(s.products),
      int64_t(CW_MAX_FACTORS) * s.products_end[CW_MAX_FACTORS], CW_MAX_FACTORS * spare));
  s.slice_starts = upload<int32_t>(arena, s.slice_starts, s.level_starts[s.levels] + 1);
  s.coefficients = upload<double>(arena, s.coefficients, terms, spare);
  s.sources = upload_items(arena, s.sources, terms, spare);
}

int64_t tile_bytes(const cw_schedule &schedule, int groups) {
  return int64_t(sizeof(Quad)) * schedule.items * groups;
}

int64_t blocks_that_fit(const cw_device_info &card, const cw_schedule &schedule, int groups) {
  return card.shared_bytes_per_multiprocessor / (tile_bytes(schedule, groups) + kReservedBytes);
}

// A tile is one group of cells, unless its outputs are too few to occupy several warps. Short
// pieces keep the warps even, but their sums take room, so they grow if that lets another block in.
// The blocks that fit a multiprocessor's shared memory divide its registers among them.
cw_status plan_tiling(const cw_kinetics_engine *engine, cw_target target, cw_arena *arena,
                      Tiling *tiling) {
  constexpr int kEnoughOutputs = 160;
  constexpr int kEnoughBlocks = 4;
  const cw_device_info &card = engine->context->card;
  const cw_schedule &smallest = engine->mechanism->host_schedules[target];
  int groups = 1;
  while (groups < kMostGroups && groups * smallest.outputs < kEnoughOutputs &&
         blocks_that_fit(card, smallest, 2 * groups) >= kEnoughBlocks)
    groups *= 2;
  const int64_t wanted = cw_min(kEnoughBlocks, blocks_that_fit(card, smallest, groups));
  cw_arena scratch = {};
  cw_schedule &s = tiling->schedule;
  for (int piece = 8; piece <= 16 && arena->status == CW_OK; piece += 4) {
    const cw_schedule_shape shape = {kWarp / groups, piece, kQuadsAcrossBanks / groups};
    arena->status = cw_schedule_build(&scratch, &engine->mechanism->polynomials[target], shape, &s);
    if (blocks_that_fit(card, s, groups) >= wanted) break;
  }
  const int64_t warps = 2 * kMostThreads / kWarp / cw_max(blocks_that_fit(card, s, groups), 2);
  tiling->groups = groups;
  tiling->threads = kWarp * int(cw_max(warps, 2));
  tiling->on_chip = tile_bytes(s, groups) <= card.shared_bytes_per_block;
  if (arena->status == CW_OK) upload_schedule(arena, tiling);
  cw_arena_free(&scratch);
  return arena->status;
}

// Whether a program is just these operations and the store of a slot that the tiles hold. A run of
// CW_OP_ADD_SPECIES counts as one.
bool is_shortcut(const cw_mechanism *mechanism, cw_program program,
                 std::initializer_list<cw_operation> operations) {
  int at = 0;
  for (const cw_operation operation : operations) {
    if (at >= program.length || program.code[at].operation != operation) return false;
    at += operation == CW_OP_ADD_SPECIES ? program.code[at].run : 1;
  }
  return at == program.length - 1 && program.code[at].index < mechanism->polynomials[CW_RHS].slots;
}

// Takes over each moving program that is nothing but one of the shortcuts.
void find_shortcuts(cw_kinetics_engine *engine, cw_arena *arena, Tables *tables) {
  const cw_mechanism *mechanism = engine->mechanism;
  Shortcuts &shortcuts = tables->shortcuts;
  const cw_program sum = mechanism->programs[CW_PROGRAM_SPECIES];
  const int count = sum.length - 1;
  const bool list_fits =
      std::all_of(tables->tilings, tables->tilings + CW_TARGETS, [&](const Tiling &t) {
        return count * sizeof(int32_t) <= t.schedule.products_end[CW_MAX_FACTORS] * sizeof(Quad);
      });
  if (is_shortcut(mechanism, sum, {CW_OP_SPECIES, CW_OP_ADD_SPECIES}) && list_fits) {
    int32_t *summed = CW_NEW(arena, int32_t, count);
    for (int i = 0; summed && i < count; i++) summed[i] = sum.code[i].index;
    shortcuts.summed = upload<int32_t>(arena, summed, count, 1);
    shortcuts.sum_count = count;
    shortcuts.sum_slot = sum.code[count].index;
    engine->within_schedule[CW_PROGRAM_SPECIES] = true;
  } else if (sum.length > 0) {
    return;  // it may read SUN's slot
  }
  const cw_program sun = mechanism->programs[CW_PROGRAM_TIME];
  if (is_shortcut(mechanism, sun, {CW_OP_TIME, CW_OP_SLOT, CW_OP_ADD, CW_OP_SUN})) {
    shortcuts.has_sun = true;
    shortcuts.offset_slot = sun.code[1].index;
    shortcuts.sun_slot = sun.code[4].index;
    engine->within_schedule[CW_PROGRAM_TIME] = true;
  }
}

cw_status prepare(cw_kinetics_engine *engine, cw_arena *arena) {
  Tables *tables = CW_NEW(arena, Tables, 1);
  CW_TRY(arena->status);
  engine->tables = tables;
  for (const cw_target target : {CW_RHS, CW_JACOBIAN})
    CW_TRY(plan_tiling(engine, target, arena, &tables->tilings[target]));
  for (int kind = 0; kind < CW_PROGRAMS; kind++) {
    const cw_program &program = engine->mechanism->programs[kind];
    tables->programs[kind] = {upload<cw_instruction>(arena, program.code, program.length),
                              program.length};
  }
  find_shortcuts(engine, arena, tables);
  return arena->status;
}

const Tables &tables_of(const cw_kinetics_engine *engine) {
  return *static_cast<const Tables *>(engine->tables);
}

int64_t off_chip_blocks(const cw_kinetics_engine *engine, int64_t cells) {
  return cw_min(cw_divide_up(cells, kGroup), engine->context->card.multiprocessors);
}

cw_kinetics_layout layout(const cw_kinetics_engine *engine, int64_t cells) {
  int64_t items = 0;
  for (const Tiling &tiling : tables_of(engine).tilings)
    if (!tiling.on_chip) items = cw_max(items, tiling.schedule.items);
  return {kGroup, off_chip_blocks(engine, cells) * items * kGroup};
}

cw_status run(const cw_kinetics_engine *engine, cw_program_kind kind, const cw_kinetics_job *job) {
  return launch(engine->context, run_program,
                {cw_divide_up(job->cells, kProgramThreads), kProgramThreads},
                tables_of(engine).programs[kind], *job);
}

cw_status evaluate(const cw_kinetics_engine *engine, cw_target target, const cw_kinetics_job *job) {
  const Tiling &tiling = tables_of(engine).tilings[target];
  if (!tiling.on_chip)
    return launch(engine->context, run_off_chip,
                  {off_chip_blocks(engine, job->cells), tiling.threads}, tiling.schedule, *job,
                  tables_of(engine).shortcuts, engine->workspace);
  constexpr decltype(&run_on_chip<1>) kKernels[] = {run_on_chip<1>, run_on_chip<2>,
                                                    run_on_chip<kMostGroups>};
  const Shape shape = {cw_divide_up(job->cells, int64_t(kGroup) * tiling.groups), tiling.threads,
                       size_t(tile_bytes(tiling.schedule, tiling.groups))};
  return launch(engine->context, kKernels[__builtin_ctz(tiling.groups)], shape, tiling.schedule,
                *job, tables_of(engine).shortcuts);
}

}  // namespace
}  // namespace cw::chem

const cw_kinetics_backend cw_cuda_kinetics = {cw::chem::prepare, cw::chem::layout, cw::chem::run,
                                              cw::chem::evaluate};
