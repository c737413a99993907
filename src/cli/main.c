/* The driver: cellwise COMMAND [arguments]. */
#include <errno.h>
#include <signal.h>
#include <string.h>

#include "cli/frame.h"
#include "io/output.h"

#ifdef CELLWISE_QR
#define WITH_QR(entry) entry
#else
#define WITH_QR(entry)
#endif

#ifdef CELLWISE_RUN
#define WITH_RUN(entry) entry
#else
#define WITH_RUN(entry)
#endif

/* Each of these names a cli_<name>_command, defined in the command's own file. */
// clang-format off
#define COMMANDS(X) \
  X(solve) \
  WITH_RUN(X(run)) \
  X(spmv) \
  X(mxm) \
  X(triangles) \
  WITH_QR(X(qr)) \
  X(info)
// clang-format on

#define DECLARE(name) extern const cli_command cli_##name##_command;
#define ADDRESS(name) &cli_##name##_command,
COMMANDS(DECLARE)
static const cli_command *const commands[] = {COMMANDS(ADDRESS) NULL};

enum { EXIT_DONE = 0, EXIT_FAILED_CELLS = 1, EXIT_BAD_INPUT = 2 };

static void print_usage(FILE *stream) {
  fputs("usage: cellwise COMMAND [arguments] [options]\n\ncommands:\n", stream);
  for (const cli_command *const *command = commands; *command; command++)
    fprintf(stream, "  %-11s%s\n", (*command)->name, (*command)->summary);
  fputs(
      "\n\"cellwise COMMAND --help\" describes one. The exit status is 0 when done, 1 if a cell\n"
      "failed or a check disagreed, and 2 for bad usage or input.\n",
      stream);
}

cw_status cli_open_context(cli_call *call) {
  CW_TRY(cw_context_create(&call->context_options, &call->context));
  call->arena.context = call->context;
  return CW_OK;
}

static cw_status run_command(const cli_command *command, int count, char **words, cli_call *call) {
  bool helped = false;
  const cw_status parsed = cli_parse(command, count, words, call, &helped);
  if (parsed == CW_ERROR_ARGUMENT)
    return CW_FAIL(parsed, "%s; see \"cellwise %s --help\"", cw_last_error(), command->name);
  if (parsed != CW_OK || helped) return parsed;
  CW_TRY(command->run(call));
  return call->quiet ? CW_OK : cli_print_report(call, command->extensions ? NULL : call->output);
}

static cw_status dispatch(int count, char **words, cli_call *call) {
  const bool help = !strcmp(*words, "--help") || !strcmp(*words, "-h") || !strcmp(*words, "help");
  const char *name = help && count > 1 ? words[1] : *words;
  for (const cli_command *const *command = commands; *command; command++) {
    if (strcmp(name, (*command)->name) != 0) continue;
    if (help) return run_command(*command, 2, (char *[]){words[1], "--help", NULL}, call);
    return run_command(*command, count, words, call);
  }
  if (help)
    print_usage(stdout);
  else if (strcmp(name, "--version") == 0)
    printf("cellwise %s\n", cw_version());
  else
    return CW_FAIL(CW_ERROR_ARGUMENT, "unknown command \"%s\"; see \"cellwise --help\"", name);
  return CW_OK;
}

static void end_by_signal(int number) {
  cw_output_abandon_all();  // NOLINT(bugprone-signal-handler): it only calls unlink
  signal(number, SIG_DFL);
  raise(number);
}

/* Leaves no half-written file behind. A signal that is ignored, as under nohup, stays so. */
static void handle_signals(void) {
  static const int fatal[] = {SIGHUP, SIGINT, SIGTERM, SIGXCPU};
  for (size_t k = 0; k < sizeof fatal / sizeof *fatal; k++)
    if (signal(fatal[k], end_by_signal) == SIG_IGN) signal(fatal[k], SIG_IGN);
  signal(SIGXFSZ, SIG_IGN); /* so that a file size limit is an ordinary failure to write */
}

/* Null unless OpenBLAS, with threads of its own, is the LAPACK behind `cellwise qr`. */
extern void openblas_set_num_threads(int threads) __attribute__((weak));
extern int blas_thread_shutdown_(void) __attribute__((weak));

/* As it loads, OpenBLAS starts a thread on each core that spins for 0.1 s, during which each
 * parallel loop of ours would wait for a time slice. No command uses those threads. */
static void stop_blas_threads(void) {
  if (!openblas_set_num_threads || !blas_thread_shutdown_) return;
  openblas_set_num_threads(1);
  blas_thread_shutdown_();
}

int main(int count, char **words) {
  if (count < 2) {
    print_usage(stderr);
    return EXIT_BAD_INPUT;
  }
  stop_blas_threads();
  handle_signals();
  cli_call call = {.report = json_object()};
  cw_status status = dispatch(count - 1, words + 1, &call);
  if (status == CW_OK && (fflush(stdout) != 0 || ferror(stdout)))
    status = CW_FAIL(CW_ERROR_FILE, "cannot write to standard output: %s", strerror(errno));
  if (status != CW_OK && !call.quiet) cli_warn("%s", cw_last_error());
  json_decref(call.report);
  cw_arena_free(&call.arena);
  cw_context_destroy(call.context);
  if (status != CW_OK) return EXIT_BAD_INPUT;
  return call.failed ? EXIT_FAILED_CELLS : EXIT_DONE;
}
