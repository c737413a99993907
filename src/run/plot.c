#include "run/plot.h"

#include <errno.h>
#include <math.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/numeric.h"

extern char **environ;

enum { QUANTILES = 5, MOST_POINTS = 5000, PANEL_WIDTH = 520, PANEL_HEIGHT = 340 };
enum { THREADED_CELLS = 2000 };
static const double shares[QUANTILES] = {0, 0.1, 0.5, 0.9, 1};

static int64_t table_width(const cw_plot *plot) {
  return 1 + QUANTILES * plot->panels.count;
}

/* Hoare's selection: leaves no larger value before `place` and no smaller one after it. */
static void select_place(double *values, int64_t low, int64_t high, int64_t place) {
  while (low < high) {
    const double pivot = values[low + (high - low) / 2];
    int64_t left = low;
    int64_t right = high;
    while (left <= right) {
      while (values[left] < pivot) left++;
      while (values[right] > pivot) right--;
      if (left > right) break;
      const double moved = values[left];
      values[left++] = values[right];
      values[right--] = moved;
    }
    if (right < place) low = left;
    if (place < left) high = right;
  }
}

static void find_quantiles(const cw_plot *plot, const double *y, int32_t panel, double *quantiles) {
  const cw_grid *grid = plot->grid;
  double *values = plot->scratch + panel * grid->total;
  int64_t count = 0;
  for (int64_t cell = 0; cell < grid->total; cell++) {
    values[count] = y[cell * grid->info.species + plot->panels.species[panel]];
    count += !isnan(values[count]);
  }
  for (int64_t i = 0, settled = 0; i < QUANTILES; i++) {
    const int64_t place = llround(shares[i] * (double)(count - 1));
    select_place(values, settled, count - 1, place);
    quantiles[i] = count ? values[place] : NAN;
    settled = place;
  }
}

void cw_plot_add(cw_plot *plot, double time, const double *y) {
  const int64_t output = plot->added++;
  if (output % plot->stride != 0 && output != plot->outputs - 1) return;
  double *row = plot->table + plot->points++ * table_width(plot);
  row[0] = time;
#pragma omp parallel for num_threads(plot->threads) if (plot->grid->total >= THREADED_CELLS)
  for (int32_t panel = 0; panel < plot->panels.count; panel++)
    find_quantiles(plot, y, panel, &row[1 + QUANTILES * panel]);
}

/* Between single quotes gnuplot expands nothing. */
static void write_quoted(FILE *script, const char *text) {
  fputc('\'', script);
  for (; *text; text++) {
    if (*text == '\'') fputc('\'', script);
    fputc((unsigned char)*text < ' ' ? ' ' : *text, script);
  }
  fputc('\'', script);
}

static void write_terminal(const cw_plot *plot, FILE *script, int across, int down) {
  const bool pdf = cw_has_extension(plot->path, ".pdf");
  const double scale = pdf ? 1.0 / 130 : 1;
  fprintf(script, "set terminal %s noenhanced size %g,%g font ',11' background 'white'\n",
          pdf                                    ? "pdfcairo"
          : cw_has_extension(plot->path, ".svg") ? "svg"
                                                 : "pngcairo",
          scale * PANEL_WIDTH * fmax(across, 1.5), scale * (PANEL_HEIGHT * down + 40));
}

static void write_panel(const cw_plot *plot, FILE *script, int32_t panel) {
  const int first = 2 + QUANTILES * panel;
  fputs("set title ", script);
  write_quoted(script, plot->grid->info.species_names[plot->panels.species[panel]]);
  fputs("\nplot ", script);
  for (int band = 0; band < 2 && plot->grid->total > 1; band++)
    fprintf(script, "$data using 1:%d:%d with filledcurves fillcolor '%s', ", first + band,
            first + QUANTILES - 1 - band, band ? "#9ecae1" : "#deebf7");
  fprintf(script, "$data using 1:%d with lines linewidth 2 linecolor '#08519c'\n", first + 2);
}

static void write_script(const cw_plot *plot, FILE *script) {
  const int across = (int)ceil(sqrt(plot->panels.count));
  const int down = (int)cw_divide_up(plot->panels.count, across);
  write_terminal(plot, script, across, down);
  if (plot->points == 0) return;
  const int64_t width = table_width(plot);
  const bool hours = plot->table[(plot->points - 1) * width] - plot->table[0] >= 7200;
  fputs("$data << END\n", script);
  for (int64_t i = 0; i < plot->points * width; i++)
    fprintf(script, "%.12g%c", plot->table[i] / (hours && i % width == 0 ? 3600 : 1),
            (i + 1) % width ? ' ' : '\n');
  fprintf(script,
          "END\nunset key\nset grid front linecolor '#c0c0c0'\nset border 3\nset tics nomirror\n"
          "set autoscale xfix\nset format y '%%g'\nset xlabel 'time (%s)'\nset ylabel '%s'\n"
          "set multiplot layout %d,%d",
          hours ? "h" : "s", plot->grid->info.unit, down, across);
  if (plot->grid->total > 1)
    fprintf(script, " title 'Median of %.0f cells, their middle 80%%, and their full range'",
            (double)plot->grid->total);
  fputc('\n', script);
  for (int32_t panel = 0; panel < plot->panels.count; panel++) write_panel(plot, script, panel);
  fputs("unset multiplot\n", script);
}

static cw_status run_gnuplot(FILE *script, FILE *picture, FILE *complaints) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, fileno(script), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, fileno(picture), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, fileno(complaints), STDERR_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, "gnuplot", &actions, NULL,
                                 (char *[]){"gnuplot", "--default-settings", NULL}, environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error) return CW_FAIL(CW_ERROR_UNSUPPORTED, "plots need gnuplot: %s", strerror(error));
  int outcome = 0;
  if (waitpid(child, &outcome, 0) == child && outcome == 0) return CW_OK;
  char words[400] = "";
  if (pread(fileno(complaints), words, sizeof words - 1, 0) < 0) words[0] = '\0';
  return CW_FAIL(CW_ERROR_FILE, "gnuplot failed: %s", words);
}

static cw_status draw_into(const cw_plot *plot, FILE *picture) {
  FILE *script = tmpfile();
  FILE *complaints = tmpfile();
  if (script) write_script(plot, script);
  const cw_status status =
      script && complaints && fseek(script, 0, SEEK_SET) == 0 && !ferror(script)
          ? run_gnuplot(script, picture, complaints)
          : CW_FAIL(CW_ERROR_FILE, "cannot write gnuplot's script: %s", strerror(errno));
  if (script) fclose(script);
  if (complaints) fclose(complaints);
  return status;
}

cw_status cw_plot_draw(const cw_plot *plot) {
  cw_output output;
  CW_TRY(cw_output_open(plot->path, &output));
  return cw_output_close(&output, draw_into(plot, output.stream));
}

cw_status cw_plot_start(cw_plot *plot, int64_t outputs) {
  if (!CELLWISE_PLOTS)
    return CW_FAIL(CW_ERROR_UNSUPPORTED, "this build of cellwise draws no plots");
  CW_REQUIRE(cw_has_extension(plot->path, ".png") || cw_has_extension(plot->path, ".svg") ||
                 cw_has_extension(plot->path, ".pdf"),
             "a plot's name must end in .png, .svg or .pdf, unlike %s", plot->path);
  CW_REQUIRE(plot->panels.count <= CW_MAX_PANELS,
             "a plot can show at most %d species; choose them with --species", CW_MAX_PANELS);
  cw_output trial;
  CW_TRY(cw_output_open(plot->path, &trial));
  const cw_status status = draw_into(plot, trial.stream);
  cw_output_close(&trial, CW_ERROR_FILE);
  CW_TRY(status);
  plot->outputs = outputs;
  plot->stride = cw_divide_up(outputs, MOST_POINTS);
  plot->table = CW_NEW(&plot->arena, double, (outputs / plot->stride + 2) * table_width(plot));
  plot->scratch =
      cw_arena_take(&plot->arena, CW_HOST, plot->grid->total, plot->panels.count * sizeof(double));
  return plot->arena.status;
}
