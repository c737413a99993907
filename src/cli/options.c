/* The command line of one command, and its --help, both from the table of options. */
#include <getopt.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "cli/frame.h"
#include "core/numeric.h"
#include "io/number.h"
#include "io/output.h"

enum { MAX_OPTIONS = 64, FIRST_CODE = 256, HELP_COLUMN = 32 };

static struct {
  int backend;
  double device;
  int64_t threads;
  const char *output;
  bool json;
  bool help;
} common;

static const cli_option common_options[] = {
    {"backend", "auto|cpu|cuda", "where to compute (auto)", .choice = &common.backend},
    {"device", "N", "which GPU to use (0)", .real = &common.device},
    {"threads", "N", "CPU threads (all)", .count = &common.threads},
    {"output", "FILE", "write the result; the extension gives the format", .text = &common.output},
    {"json", NULL, "print the report as one JSON object", .flag = &common.json},
    {"help", NULL, "print this help", .flag = &common.help},
    {0}};

/* The place of `word` among those between the bars of `list`, or -1. */
static int find_word(const char *list, const char *word) {
  for (int place = 0; *list; place++) {
    const size_t length = strcspn(list, "|");
    if (strlen(word) == length && strncasecmp(list, word, length) == 0) return place;
    list += length + (list[length] == '|');
  }
  return -1;
}

static cw_status set_number(const cli_option *option, const char *text) {
  const char *end = text + strlen(text);
  double value = 0;
  CW_REQUIRE(cw_parse_real(text, end, &value) == end && isfinite(value),
             "--%s takes a number, not \"%s\"", option->name, text);
  if (option->count) {
    CW_REQUIRE(value >= 1 && value <= 1e15 && value == floor(value),
               "--%s takes a whole number from 1 to 1e15, not %s", option->name, text);
    *option->count = value;
  } else if (option->positive) {
    CW_REQUIRE(value > 0, "--%s takes a positive number, not %s", option->name, text);
    *option->positive = value;
  } else {
    *option->real = value;
  }
  return CW_OK;
}

static cw_status set_option(const cli_option *option, const char *text) {
  if (option->each) return option->each(text);
  if (option->flag) {
    *option->flag = true;
  } else if (option->text) {
    *option->text = text;
  } else if (option->choice) {
    *option->choice = find_word(option->value, text);
    CW_REQUIRE(*option->choice >= 0, "--%s takes %s, not \"%s\"", option->name, option->value,
               text);
  } else {
    return set_number(option, text);
  }
  return CW_OK;
}

static const char *extensions(const cli_command *command) {
  return command->extensions ? command->extensions : ".json";
}

static void print_help(const cli_command *command, const cli_option *const *options) {
  printf("usage: cellwise %s %s%s[options]\n\n%s.\n", command->name, command->operands,
         *command->operands ? " " : "", command->summary);
  if (command->details) printf("\n%s\n", command->details);
  printf("\noptions (defaults in brackets):\n");
  for (const cli_option *option; (option = *options); options++) {
    const int width = printf("  --%s %s", option->name, option->value ? option->value : "");
    printf("%*s%s", (int)cw_max(HELP_COLUMN - width, 2), "", option->help);
    if (option->text == &common.output) printf(": %s", extensions(command));
    puts(option->required ? " (required)" : "");
  }
}

static cw_status read_options(int count, char **words, const cli_option *const *options,
                              bool *given) {
  struct option table[MAX_OPTIONS + 1] = {0};
  for (int k = 0; options[k]; k++)
    table[k] = (struct option){options[k]->name, options[k]->flag ? no_argument : required_argument,
                               NULL, FIRST_CODE + k};
  for (int code; (code = getopt_long(count, words, ":ho:", table, NULL)) != -1;) {
    if (code == 'h' || code == 'o') {
      common.help |= code == 'h';
      if (code == 'o') common.output = optarg;
      continue;
    }
    CW_REQUIRE(code != ':', "%s needs a value", words[optind - 1]);
    if (code == '?') {
      CW_REQUIRE(optopt < FIRST_CODE, "--%s takes no value", options[optopt - FIRST_CODE]->name);
      CW_REQUIRE(optopt == 0, "unknown option -%c", optopt);
      return CW_FAIL(CW_ERROR_ARGUMENT, "unknown option %s", words[optind - 1]);
    }
    CW_TRY(set_option(options[code - FIRST_CODE], optarg));
    given[code - FIRST_CODE] = true;
  }
  return CW_OK;
}

static cw_status fill_call(const cli_command *command, cli_call *call) {
  CW_REQUIRE(call->operand_count >= command->least_operands, "%s needs %s", command->name,
             command->operands);
  CW_REQUIRE(call->operand_count <= command->most_operands, "unexpected argument \"%s\"",
             call->operands[command->most_operands]);
  CW_REQUIRE(
      common.device >= 0 && common.device < INT32_MAX && common.device == floor(common.device),
      "--device takes a whole number from 0 up, not %g", common.device);
  call->context_options = (cw_context_options){.backend = common.backend,
                                               .device = common.device,
                                               .threads = cw_min(common.threads, INT32_MAX)};
  call->json = common.json;
  call->output = common.output;
  if (!call->output) return CW_OK;
  const char *dot = strrchr(call->output, '.');
  CW_REQUIRE(dot && find_word(extensions(command), dot) >= 0,
             "--output %s: the extension must be %s", call->output, extensions(command));
  return cw_output_check(call->output);
}

cw_status cli_parse(const cli_command *command, int count, char **words, cli_call *call,
                    bool *helped) {
  const cli_option *options[MAX_OPTIONS + 1] = {0};
  const cli_option *const tables[] = {command->options, common_options};
  int total = 0;
  for (int k = 0; k < 2; k++)
    for (const cli_option *option = tables[k]; option && option->name && total < MAX_OPTIONS;)
      options[total++] = option++;
  bool given[MAX_OPTIONS] = {0};
  CW_TRY(read_options(count, words, options, given));
  *helped = common.help;
  if (common.help) {
    print_help(command, options);
    return CW_OK;
  }
  call->operands = words + optind;
  call->operand_count = count - optind;
  CW_TRY(fill_call(command, call));
  for (int k = 0; k < total; k++)
    CW_REQUIRE(given[k] || !options[k]->required, "%s needs --%s %s", command->name,
               options[k]->name, options[k]->value);
  return CW_OK;
}
