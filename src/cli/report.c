/* A command's report: one JSON object, printed as it is or as aligned lines. */
#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "cli/frame.h"
#include "core/numeric.h"
#include "io/output.h"

enum { SHOWN_ITEMS = 20 };

void cli_report(cli_call *call, const char *key, json_t *value) {
  if (json_object_set_new(call->report, key, value) == 0) return;
  json_decref(call->report); /* memory ran out, which printing will say */
  call->report = NULL;
}

void cli_report_text(cli_call *call, const char *key, const char *value) {
  json_t *text = json_string(value);
  cli_report(call, key, text ? text : json_string("(not UTF-8)"));
}

void cli_report_integer(cli_call *call, const char *key, int64_t value) {
  cli_report(call, key, json_integer(value));
}

void cli_report_real(cli_call *call, const char *key, double value) {
  cli_report(call, key, isfinite(value) ? json_real(value) : json_null());
}

cw_status cli_report_status(const cli_call *call) {
  return call->report ? CW_OK : CW_FAIL(CW_ERROR_MEMORY, "out of host memory for the report");
}

void cli_append(json_t **array, json_t *value) {
  if (json_array_append_new(*array, value) == 0) return;
  json_decref(*array);
  *array = NULL;
}

void cli_warn(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fputs("cellwise: ", stderr);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
  va_end(arguments);
}

static int print_key(const char *key) {
  for (const char *at = key; *at; at++) putchar(*at == '_' ? ' ' : *at);
  return strlen(key);
}

/* Measurements get four digits; results, such as norms, get twelve. */
static int digits_for(const char *key) {
  static const char *const rough[] = {"second", "_per_", "worst", "mean"};
  for (size_t k = 0; k < sizeof rough / sizeof *rough; k++)
    if (strstr(key, rough[k])) return 4;
  return 12;
}

static void print_value(const char *key, json_t *value, int indent);

static void print_object(json_t *object, int indent) {
  const char *key = NULL;
  json_t *value = NULL;
  const char *separator = "";
  json_object_foreach(object, key, value) {
    fputs(separator, stdout);
    print_key(key);
    putchar(' ');
    print_value(key, value, indent);
    separator = ", ";
  }
}

static void print_array(const char *key, json_t *array, int indent) {
  const size_t size = json_array_size(array);
  if (size == 0) fputs("none", stdout);
  for (size_t k = 0; k < size && k <= SHOWN_ITEMS; k++) {
    json_t *item = json_array_get(array, k);
    if (k > 0)
      printf(json_is_object(item) ? "\n%*s" : ",%*s", json_is_object(item) ? indent : 1, "");
    if (k < SHOWN_ITEMS)
      print_value(key, item, indent);
    else
      printf("and %zu more", size - k);
  }
}

static void print_value(const char *key, json_t *value, int indent) {
  const double real = json_real_value(value);
  switch (json_typeof(value)) {
    case JSON_OBJECT: print_object(value, indent); break;
    case JSON_ARRAY: print_array(key, value, indent); break;
    case JSON_STRING: fputs(json_string_value(value), stdout); break;
    case JSON_INTEGER: printf("%" JSON_INTEGER_FORMAT, json_integer_value(value)); break;
    case JSON_REAL:
      printf("%.*g", (int)fmax(digits_for(key), real < 1e9 ? log10(real) + 1.01 : 0), real);
      break;
    case JSON_TRUE: fputs("yes", stdout); break;
    case JSON_FALSE: fputs("no", stdout); break;
    case JSON_NULL: fputs("-", stdout); break;
  }
}

static void print_lines(json_t *report) {
  const char *key = NULL;
  json_t *value = NULL;
  int indent = 0;
  json_object_foreach(report, key, value) indent = cw_max(indent, strlen(key) + 2);
  json_object_foreach(report, key, value) {
    printf("%*s", indent - print_key(key), "");
    print_value(key, value, indent);
    putchar('\n');
  }
}

static cw_status print_json(const json_t *report, FILE *stream) {
  const bool printed = json_dumpf(report, stream, 0) == 0;
  fputc('\n', stream);
  return printed || ferror(stream) ? CW_OK : CW_FAIL(CW_ERROR_MEMORY, "out of host memory");
}

cw_status cli_print_report(const cli_call *call, const char *path) {
  CW_TRY(cli_report_status(call));
  if (path) {
    cw_output output;
    CW_TRY(cw_output_open(path, &output));
    CW_TRY(cw_output_close(&output, print_json(call->report, output.stream)));
  }
  if (call->json) return print_json(call->report, stdout);
  print_lines(call->report);
  return CW_OK;
}
