/* Cuts free-form Fortran into statements, and finds the routines among them. */
#include "chem/variables.h"

/* Reads "[prefixes] FUNCTION name(parameters) [RESULT(name)]", or the like for a subroutine. */
static bool routine_header(cw_scanner text, cw_routine *routine) {
  const char *prefixes = "real double precision kpp_real integer logical pure elemental recursive";
  while (!cw_scan_keyword(&text, "function subroutine")) {
    const cw_text prefix = cw_scan_name(&text);
    if (!cw_text_is(prefix, prefixes)) return false;
    routine->integer |= cw_text_is(prefix, "integer");
    cw_take_kind(&text);
  }
  routine->name = routine->result = cw_scan_name(&text);
  cw_scan_take(&text, "(");
  routine->parameters = cw_scan_until(&text, ")");
  cw_scan_take(&text, ")");
  if (cw_scan_keyword(&text, "result") && cw_scan_take(&text, "("))
    routine->result = cw_scan_name(&text);
  return routine->name.length > 0;
}

static bool ends_routine(cw_scanner text) {
  if (cw_scan_keyword(&text, "endfunction endsubroutine")) return true;
  return cw_scan_keyword(&text, "end") &&
         (!cw_scan_peek(&text) || cw_scan_keyword(&text, "function subroutine"));
}

/* Lists the statements, with their comments and continuation marks blanked. */
static void split_statements(cw_interpreter *interpreter, char *code, int32_t length,
                             cw_place place) {
  cw_scanner current = {code, code, place};
  bool comment = false;
  bool continued = false;
  for (char *c = code; c <= code + length; c++) {
    const bool last = c == code + length;
    if (!last && *c != '\n') {
      comment |= *c == '!' || (*c == '/' && c + 1 < code + length && c[1] == '/');
      if (!comment && (unsigned char)*c > ' ') continued = *c == '&';
      if (comment || *c == '&') *c = ' ';
      if (*c != ';') continue;
    } else {
      comment = false;
      place.line++;
      if (continued && !last) continue;
    }
    current.end = c;
    if (cw_scan_peek(&current))
      CW_PUSH(&interpreter->draft->arena, interpreter->statements, current);
    if (!last) current = (cw_scanner){c + 1, c + 1, place};
  }
}

void cw_run_fortran(cw_interpreter *interpreter, char *code, int32_t length, cw_place place) {
  const int32_t always = cw_graph_constant(&interpreter->draft->graph, 1);
  int32_t first = interpreter->statements.count;
  split_statements(interpreter, code, length, place);
  const int32_t end = interpreter->statements.count;
  for (int32_t i = first; i < end; i++) {
    cw_routine routine = {.first = i + 1};
    if (!routine_header(interpreter->statements.at[i], &routine)) continue;
    cw_run_statements(interpreter, first, i, always);
    while (i < end && !ends_routine(interpreter->statements.at[i])) i++;
    routine.end = i;
    cw_add_routine(interpreter, routine);
    first = i + 1;
  }
  cw_run_statements(interpreter, first, end, always);
}
