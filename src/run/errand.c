#include "run/errand.h"

#include <stdio.h>

#include "core/error.h"

static void *carry_out(void *data) {
  cw_errand *errand = data;
  errand->status = errand->call(errand->data);
  snprintf(errand->message, sizeof errand->message, "%s", cw_last_error());
  return NULL;
}

cw_status cw_errand_start(cw_errand *errand, cw_status (*call)(void *), void *data) {
  errand->call = call;
  errand->data = data;
  errand->away = pthread_create(&errand->thread, NULL, carry_out, errand) == 0;
  return errand->away ? CW_OK : call(data);
}

cw_status cw_errand_wait(cw_errand *errand) {
  if (!errand->away) return CW_OK;
  pthread_join(errand->thread, NULL);
  errand->away = false;
  return errand->status == CW_OK ? CW_OK : CW_FAIL(errand->status, "%s", errand->message);
}
