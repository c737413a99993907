/* cellwise info: the version, and what this machine offers. */
#include "cli/command.h"

static cw_status report_gpus(cli_call *call) {
  int32_t count = 0;
  if (cw_device_count(&count) != CW_OK) cli_report_text(call, "no_gpu_because", cw_last_error());
  json_t *gpus = json_array();
  cw_status status = CW_OK;
  for (int32_t device = 0; device < count; device++) {
    cw_device_info card;
    status = cw_device_describe(device, &card);
    if (status != CW_OK) break;
    cli_append(&gpus,
               json_pack("{si ss si si sI sI}", "device", device, "name", card.name, "capability",
                         card.capability, "multiprocessors", card.multiprocessors, "total_bytes",
                         (json_int_t)card.total_bytes, "free_bytes", (json_int_t)card.free_bytes));
  }
  cli_report(call, "gpus", gpus);
  return status;
}

static cw_status run_info(cli_call *call) {
  CW_TRY(cli_open_context(call));
  cli_report_text(call, "version", cw_version());
  cli_report_text(call, "backend", cw_backend_name(cw_context_backend(call->context)));
  cli_report_integer(call, "threads", cw_context_threads(call->context));
  cli_report_integer(call, "max_species", CW_MAX_SPECIES);
  return report_gpus(call);
}

const cli_command cli_info_command = {
    .name = "info",
    .operands = "",
    .summary = "Show the version, the back end and the GPUs",
    .run = run_info,
};
