#include "run/twilight.h"

#include <math.h>

#include "cellwise/chem.h"

static const double DAY = 86400;

/* The next kink after `from`, or else `to`. One within rounding or a moment of either is not worth
 * a stage. */
static double next_stop(double offset, double from, double to) {
  const double moment = 1e-3 + 1e-14 * (fabs(from) + fabs(offset));
  const double local = from + offset + moment;
  const double midnight = DAY * floor(local / DAY);
  const double kink = local - midnight < CW_SUNRISE  ? CW_SUNRISE
                      : local - midnight < CW_SUNSET ? CW_SUNSET
                                                     : DAY + CW_SUNRISE;
  const double time = midnight + kink - offset;
  return time < to - moment ? time : to;
}

bool cw_has_twilight(double offset, double from, double to) {
  return next_stop(offset, from, to) < to;
}

bool cw_stages_begin(cw_stages *stages, double from, double to) {
  bool twilight = false;
  bool differ = false;
  for (int64_t cell = 0; cell < stages->cells; cell++) {
    twilight = twilight || cw_has_twilight(stages->offsets[cell], from, to);
    differ = differ || stages->offsets[cell] != stages->offsets[0];
    stages->to[cell] = from;
  }
  return twilight && differ;
}

double cw_stages_next(cw_stages *stages, double end) {
  double length = 0;
  for (int64_t cell = 0; cell < stages->cells; cell++) {
    stages->from[cell] = stages->to[cell];
    stages->to[cell] = next_stop(stages->offsets[cell], stages->from[cell], end);
    length = fmax(length, stages->to[cell] - stages->from[cell]);
  }
  for (int64_t cell = 0; cell < stages->cells && length > 0; cell++)
    stages->paces[cell] = (stages->to[cell] - stages->from[cell]) / length;
  return length;
}

double cw_stages_mean_time(const cw_stages *stages, double clock) {
  double sum = 0;
  for (int64_t cell = 0; cell < stages->cells; cell++)
    sum += stages->from[cell] + stages->paces[cell] * clock;
  return sum / (double)stages->cells;
}
