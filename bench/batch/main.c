/* Times the batched solver beside its peers and the memory floor, through the public API. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "core/numeric.h"
#include "workload.h"

static const char usage[] =
    "usage: bench_batch [REPORT] [BATCH...]\n"
    "  REPORT  peers     LU and BiCGStab beside the floor, KLU, cuBLAS and cuSOLVER (the default)\n"
    "          own       the same without the peers\n"
    "          variants  other layouts, J and gamma, a rescued cell, fewer cells, host data\n"
    "          sizes     1 to 10^6 cells on each back end, as CSV\n"
    "  BATCH   a batch folder, or SPECIESxREACTIONS for made-up chemistry, such as 200x3\n";

static const char *const made_up[] = {"5x3", "20x3", "75x3", "200x3", "50x50"};

enum { GPU_CELLS = 100000, FEWER_CELLS = 20000, CPU_CELLS = 8192, MOST_CELLS = 1000000 };
static const int64_t most_gpu_values = 800000000; /* of the factors */
static const int64_t most_cpu_values = 80000000;

typedef struct {
  cw_context *cpu, *gpu, *automatic;
  double device_rate, bus_rate, host_rate; /* bytes per nanosecond */
} machine;

static trial on_gpu(const machine *m, const workload *work) {
  return (trial){.context = m->gpu,
                 .cells = cw_min(GPU_CELLS, most_gpu_values / work->info.factor_entries),
                 .space = CW_DEVICE,
                 .method = CW_METHOD_LU};
}

static trial on_cpu(const machine *m, const workload *work) {
  return (trial){.context = m->cpu,
                 .cells = cw_min(CPU_CELLS, most_cpu_values / work->info.factor_entries),
                 .method = CW_METHOD_LU};
}

static timing row(const char *label, timing t) {
  printf("  %-26s %10.2f %10.2f", label, t.setup, t.solve);
  if (t.error > 0) printf(" %9.0e", t.error);
  putchar('\n');
  return t;
}

static timing floor_at(const workload *work, double rate) {
  const cw_plan_info *info = &work->info;
  return (timing){.setup = 8.0 * (info->entries + info->factor_entries) / rate,
                  .solve = 8.0 * (info->factor_entries + 2 * info->species) / rate};
}

static void heading(const workload *work) {
  const cw_plan_info *info = &work->info;
  printf("\n%s: %d species, %d entries, %d in L + U\n  %-26s %10s %10s %9s\n", work->name,
         info->species, info->entries, info->factor_entries, "ns per cell", "set-up", "solve",
         "error");
}

static timing both_methods(const workload *work, trial how, const char *lu, const char *bicgstab) {
  const timing direct = row(lu, time_cellwise(work, how));
  how.method = CW_METHOD_BICGSTAB;
  row(bicgstab, time_cellwise(work, how));
  return direct;
}

static void report_speed(const machine *m, const workload *work, bool with_peers) {
  heading(work);
  timing ours = {0};
  if (m->gpu) {
    row("GPU floor", floor_at(work, m->device_rate));
    ours = both_methods(work, on_gpu(m, work), "GPU LU", "GPU BiCGStab");
#ifdef CELLWISE_VENDOR_PEERS
    if (with_peers) row("cuBLAS dense LU", time_cublas(work, m->gpu));
    if (with_peers) row("cuSOLVER batched QR", time_cusolver(work, m->gpu));
#endif
  }
  row("CPU floor, from memory", floor_at(work, m->host_rate));
  const timing cpu = both_methods(work, on_cpu(m, work), "CPU LU", "CPU BiCGStab");
  if (with_peers) {
    const timing klu = row("KLU", time_klu(work, m->cpu, on_cpu(m, work).cells));
    row("KLU / CPU LU", (timing){.setup = klu.setup / cpu.setup, .solve = klu.solve / cpu.solve});
  }
  printf("  analysis %.1f ms\n",
         1e3 * (work->analysis_seconds + (m->gpu ? ours : cpu).first_seconds));
}

static void report_layouts(const workload *work, const trial plain) {
  trial how = plain;
  both_methods(work, how, "LU", "BiCGStab");
  how.species_major = true;
  both_methods(work, how, "LU, species-major", "BiCGStab, species-major");
  how = plain, how.from_jacobian = true;
  row("LU from J and gamma", time_cellwise(work, how));
  how = plain, how.one_bad_cell = true;
  row("LU, one cell rescued", time_cellwise(work, how));
}

static void report_variants(const machine *m, const workload *work) {
  heading(work);
  puts(" on the CPU");
  report_layouts(work, on_cpu(m, work));
  if (!m->gpu) return;
  puts(" on the GPU");
  trial how = on_gpu(m, work);
  report_layouts(work, how);
  how.cells = cw_min(how.cells, FEWER_CELLS);
  row("LU, 20,000 cells", time_cellwise(work, how));
  how.cells = cw_min(GPU_CELLS, 2 * most_cpu_values / work->info.factor_entries);
  row("the bus, one way", (timing){.setup = 8 * work->info.entries / m->bus_rate,
                                   .solve = 8 * work->info.species / m->bus_rate});
  how.space = CW_PINNED;
  row("LU, pinned host data", time_cellwise(work, how));
  how.space = CW_HOST;
  row("LU, pageable host data", time_cellwise(work, how));
}

static void size_row(const workload *work, int64_t cells, const char *solver, timing t) {
  printf("%s,%" PRId64 ",%s,%.4g,%.4g,%s\n", work->name, cells, solver, t.setup, t.solve,
         t.backend ? cw_backend_name(t.backend) : "cpu");
}

static void report_sizes(const machine *m, const workload *work) {
  for (int64_t cells = 1; cells <= MOST_CELLS; cells *= 10) {
    const int64_t values = cells * work->info.factor_entries;
    trial how = {.context = m->gpu, .cells = cells, .space = CW_DEVICE};
    if (m->gpu && values <= most_gpu_values) size_row(work, cells, "GPU", time_cellwise(work, how));
    if (values > most_cpu_values) continue;
    how.space = CW_HOST;
    if (m->gpu) size_row(work, cells, "GPU with host data", time_cellwise(work, how));
    how.context = m->automatic;
    if (m->gpu) size_row(work, cells, "auto with host data", time_cellwise(work, how));
    how.context = m->cpu;
    size_row(work, cells, "CPU", time_cellwise(work, how));
    size_row(work, cells, "KLU", time_klu(work, m->cpu, cells));
  }
}

static machine open_machine(void) {
  machine m = {0};
  require(cw_context_create(&(cw_context_options){.backend = CW_BACKEND_CPU}, &m.cpu));
  require(cw_context_create(NULL, &m.automatic));
  m.host_rate = read_rate(m.cpu);
  printf("# %d threads read %.0f GB/s\n", cw_context_threads(m.cpu), m.host_rate);
  if (cw_context_backend(m.automatic) == CW_BACKEND_CPU) return m;
  cw_device_info card;
  require(cw_device_describe(0, &card));
  require(cw_context_create(&(cw_context_options){.backend = CW_BACKEND_CUDA}, &m.gpu));
  m.device_rate = 2 * copy_rate(m.gpu, CW_DEVICE, CW_DEVICE);
  m.bus_rate = copy_rate(m.gpu, CW_DEVICE, CW_PINNED);
  printf("# %s: a copy moves %.0f GB/s, and the bus %.0f\n", card.name, m.device_rate, m.bus_rate);
  return m;
}

int main(int argc, char **argv) {
  enum { PEERS, OWN, VARIANTS, SIZES, REPORTS };
  static const char *const names[REPORTS] = {"peers", "own", "variants", "sizes"};
  if (argc > 1 && argv[1][0] == '-') return fputs(usage, stdout) < 0;
  int report = PEERS;
  int first = 1;
  for (int k = 0; k < REPORTS && argc > 1; k++)
    if (strcmp(argv[1], names[k]) == 0) report = k, first = 2;
  const char *const *sources = first < argc ? (const char *const *)argv + first : made_up;
  const int count = first < argc ? argc - first : (int)(sizeof made_up / sizeof *made_up);

  const machine m = open_machine();
  if (report == SIZES) puts("batch,cells,solver,setup_ns,solve_ns,backend");
  for (int k = 0; k < count; k++) {
    workload work;
    open_workload(sources[k], &work);
    if (report == SIZES)
      report_sizes(&m, &work);
    else if (report == VARIANTS)
      report_variants(&m, &work);
    else
      report_speed(&m, &work, report == PEERS);
    close_workload(&work);
    fflush(stdout);
  }
  cw_context_destroy(m.cpu);
  cw_context_destroy(m.gpu);
  cw_context_destroy(m.automatic);
  return 0;
}
