/* What a command of the driver is made of.
 *
 * A command is one file that defines a cli_command: static settings, a table of options that point
 * into them, and a function that does the work and adds to the report. Add it to main.c. */
#ifndef CELLWISE_CLI_COMMAND_H
#define CELLWISE_CLI_COMMAND_H

#include <jansson.h>
#include <stdbool.h>

#include "cellwise/cellwise.h"
#include "core/arena.h"
#include "core/error.h"

/* One option. The one target that is not NULL gives its kind; it is left alone unless the option
 * is given. */
typedef struct {
  const char *name;  /* without its dashes */
  const char *value; /* as --help shows it; for a choice, the words between bars: "auto|lu" */
  const char *help;
  bool *flag;
  int64_t *count;   /* a whole number from 1 up; 1e6 is allowed */
  double *real;     /* any finite number */
  double *positive; /* a finite number above 0 */
  int *choice;      /* the place of the word in `value`, from 0 */
  const char **text;
  cw_status (*each)(const char *value); /* called each time that the option is given */
  bool required;
} cli_option;

/* One run of a command. */
typedef struct {
  char **operands;
  int operand_count;
  const char *output; /* --output, already found to be writable; or NULL */
  bool json;
  cw_context_options context_options; /* from --backend, --device and --threads */
  cw_context *context;
  cw_arena arena; /* freed after the command */
  json_t *report; /* printed after the command, unless that fails or sets `quiet` */
  bool quiet;
  bool failed; /* some cell failed or a check disagreed: the exit status is 1 */
} cli_call;

typedef struct {
  const char *name;
  const char *operands; /* as --help shows them */
  int least_operands;
  int most_operands;
  const char *summary;       /* one line */
  const char *details;       /* for --help; may be NULL */
  const char *extensions;    /* that --output takes: ".npy|.mtx"; NULL saves the report as .json */
  const cli_option *options; /* ends with {0}; may be NULL */
  /* An error is printed from cw_last_error, and makes the exit status 2. */
  cw_status (*run)(cli_call *call);
} cli_command;

/* Gives the call the context that its options name. A command does so once it knows where it should
 * run, since starting and ending a GPU takes about this long. */
cw_status cli_open_context(cli_call *call);
static const double cli_gpu_start_seconds = 0.4;

/* These add a member to the report. Without --json it prints as a line, with blanks for the key's
 * underscores. A real that is not finite becomes null. cli_report takes over its value. */
void cli_report(cli_call *call, const char *key, json_t *value);
void cli_report_text(cli_call *call, const char *key, const char *value);
void cli_report_integer(cli_call *call, const char *key, int64_t value);
void cli_report_real(cli_call *call, const char *key, double value);
/* Adds `value` to a JSON array. If memory runs out the array becomes NULL, and so fails the report.
 */
void cli_append(json_t **array, json_t *value);
/* Fails if memory has run out for the report. */
cw_status cli_report_status(const cli_call *call);

/* Prints "cellwise: " and a line on standard error. */
void cli_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A monotonic clock. */
double cli_seconds(void);
/* The median wall time of `repeats` runs of `job`, each waited for, after one that is not timed.
 * With `repeats` 0, the time of a single run. */
cw_status cli_time(cli_call *call, int64_t repeats, cw_status (*job)(void *data), void *data,
                   double *seconds);

#endif
