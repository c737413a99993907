#include "run/progress.h"

#include <math.h>
#include <omp.h>
#include <unistd.h>

/* Seconds between lines. A terminal has one line redrawn; a log gets fewer as the run goes on. */
static const double TERMINAL_PAUSE = 0.5;
static const double LOG_PAUSE = 5;

cw_progress cw_progress_start(FILE *stream, double total) {
  const bool terminal = stream && isatty(fileno(stream));
  const double now = omp_get_wtime();
  return (cw_progress){.stream = stream,
                       .terminal = terminal,
                       .total = total,
                       .began = now,
                       .next = now + (terminal ? 2 * TERMINAL_PAUSE : LOG_PAUSE)};
}

static void show(cw_progress *progress, double now) {
  const double elapsed = now - progress->began;
  const double share = fmin(progress->done / progress->total, 1);
  const double left = elapsed * (1 - share) / share;
  fprintf(progress->stream, "%s%3.0f%% done, about %.0f %s left%s", progress->terminal ? "\r" : "",
          floor(100 * share), ceil(left < 100 ? left : left / 60), left < 100 ? "s" : "min",
          progress->terminal ? "\033[K" : "\n");
  fflush(progress->stream);
  progress->shown = true;
  progress->next = now + (progress->terminal ? TERMINAL_PAUSE : fmax(LOG_PAUSE, elapsed / 10));
}

void cw_progress_add(cw_progress *progress, double work) {
  if (!progress->stream) return;
  const double now = omp_get_wtime();
#pragma omp critical(cw_progress)
  {
    progress->done += work;
    if (now >= progress->next && progress->done > 0) show(progress, now);
  }
}

void cw_progress_clear(cw_progress *progress) {
  if (progress->shown && progress->terminal) fputs("\r\033[K", progress->stream);
  progress->shown = false;
}
