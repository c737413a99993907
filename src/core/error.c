#include "core/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char message[1024];

void cw_set_error(const char *format, ...) {
  char text[sizeof message] = "";
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  memcpy(message, text, sizeof message);
}

const char *cw_last_error(void) {
  return message;
}

const char *cw_version(void) {
  return CELLWISE_VERSION;
}
