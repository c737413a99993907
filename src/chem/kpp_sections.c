/* Cuts KPP files into sections at their # commands, following #INCLUDE and #MODEL. */
#include <stdlib.h>

#include "chem/kpp.h"

enum { MOST_DEPTH = 32 };

typedef struct {
  const char *names;
  cw_kpp_kind kind;
} keyword;

static const keyword commands[] = {
    {"DEFVAR DEFRAD", CW_KPP_DEFVAR},
    {"DEFFIX", CW_KPP_DEFFIX},
    {"SETVAR SETRAD", CW_KPP_SETVAR},
    {"SETFIX", CW_KPP_SETFIX},
    {"INITVALUES", CW_KPP_INITVALUES},
    {"EQUATIONS", CW_KPP_EQUATIONS},
    {"ATOMS CHECK FAMILIES LOOKAT MONITOR TRANSPORT", CW_KPP_IGNORED},
    {"INTEGRATOR INTFILE DRIVER LANGUAGE DOUBLE JACOBIAN HESSIAN STOICMAT STOCHASTIC REORDER MEX "
     "DECLARE DUMMYINDEX EQNTAGS FUNCTION FLUX UPPERCASE UPPERCASEF90 MINVERSION AUTOREDUCE GRAPH "
     "CHECKALL LOOKATALL TRANSPORTALL WRITE_ATM WRITE_SPC WRITE_MAT WRITE_OPT WRFCONFORM USE USES "
     "SPARSEDATA INITIALIZE XGRID YGRID ZGRID RUN",
     CW_KPP_NOTHING}};

static const keyword inline_kinds[] = {{"F90_GLOBAL F90_RATES F90_UTIL", CW_KPP_ROUTINES},
                                       {"F90_INIT", CW_KPP_INIT},
                                       {"F77_INIT C_INIT MATLAB_INIT", CW_KPP_OTHER_INIT},
                                       {"F90_RCONST", CW_KPP_RCONST}};

static const keyword *look_up(const keyword *table, int32_t count, cw_text word) {
  for (int32_t i = 0; i < count; i++)
    if (cw_text_is(word, table[i].names)) return &table[i];
  return NULL;
}

/* Looks beside the including file, and then where KPP does. */
static const char *find(cw_draft *draft, cw_place from, cw_text name, const char *suffix) {
  const char *file = cw_draft_string(draft, "%.*s%s", name.length, name.at, suffix);
  const char *home = getenv("KPP_HOME");
  const char *paths[] = {cw_draft_beside(draft, from.file, file), file,
                         home ? cw_draft_string(draft, "%s/models/%s", home, file) : ""};
  for (int32_t i = 0; i < CW_COUNT(paths); i++)
    if (cw_is_file(paths[i])) return paths[i];
  return NULL;
}

static void include(cw_kpp *kpp, cw_scanner *text, bool model) {
  cw_draft *draft = kpp->draft;
  const cw_place from = text->place;
  const cw_text name = cw_scan_rest(cw_scan_until(text, " \t\n{#;"));
  const char *path = find(draft, from, name, model ? ".def" : "");
  const char *equations = !path && model ? find(draft, from, name, ".eqn") : NULL;
  if (!path && !model) path = find(draft, from, name, ".kpp");
  if (equations) path = find(draft, from, name, ".spc");
  if (path) cw_kpp_add_file(kpp, path, from);
  if (equations) cw_kpp_add_file(kpp, equations, from);
  /* The table of atoms comes with KPP, and nothing here needs it. */
  if (!path && !equations && !cw_text_is(name, "atoms atoms.kpp atoms_red"))
    cw_draft_fail(draft, from, "cannot find the file '%.*s%s'", CW_SHOW(name), model ? ".def" : "");
}

static void add_section(cw_kpp *kpp, cw_kpp_kind kind, char *file, cw_scanner text) {
  if (kind == CW_KPP_NOTHING) { /* as in KPP a title may stand here, but no statement is lost */
    while (cw_scan_peek(&text)) {
      const cw_scanner line = cw_scan_until(&text, "\n");
      if (memchr(line.at, '=', line.end - line.at) && memchr(line.at, ';', line.end - line.at))
        cw_scan_expected(kpp->draft, line, "a command such as #DEFVAR or #EQUATIONS");
    }
  } else if (kind != CW_KPP_IGNORED) {
    const cw_kpp_section section = {kind, file + (text.at - file), text.end - text.at, text.place};
    CW_PUSH(&kpp->draft->arena, kpp->sections, section);
  }
}

/* Takes all before the next command, blanking its comments. */
static cw_scanner take_body(cw_draft *draft, char *file, cw_scanner *text) {
  cw_scanner body = *text;
  for (cw_scan_until(text, "#{/"); text->at < text->end && *text->at != '#';
       cw_scan_until(text, "#{/")) {
    const cw_scanner start = *text;
    if (*text->at == '{') {
      cw_scan_until(text, "}");
      if (!cw_scan_take(text, "}")) cw_draft_fail(draft, start.place, "this '{' is never closed");
    } else if (text->at[1] == '/') {
      cw_scan_until(text, "\n");
    } else {
      text->at++;
      continue;
    }
    for (char *c = file + (start.at - file); c < text->at; c++)
      if (*c != '\n') *c = ' ';
  }
  body.end = text->at;
  return body;
}

static void take_inline(cw_kpp *kpp, char *file, cw_scanner *text) {
  const cw_place start = text->place;
  const keyword *found = look_up(inline_kinds, CW_COUNT(inline_kinds), cw_scan_name(text));
  cw_scanner code = *text;
  do {
    cw_scan_until(text, "#");
    code.end = text->at;
    if (!cw_scan_take(text, "#")) {
      cw_draft_fail(kpp->draft, start, "this #INLINE has no #ENDINLINE");
      return;
    }
  } while (!cw_scan_keyword(text, "ENDINLINE"));
  if (found) add_section(kpp, found->kind, file, code);
}

/* Acts on the command after a '#', and says what kind of text follows it. */
static cw_kpp_kind take_command(cw_kpp *kpp, char *file, cw_scanner *text) {
  const cw_text word = cw_scan_name(text);
  const keyword *found = look_up(commands, CW_COUNT(commands), word);
  if (found) return found->kind;
  if (cw_text_is(word, "INCLUDE MODEL"))
    include(kpp, text, cw_text_is(word, "MODEL"));
  else if (cw_text_is(word, "INLINE"))
    take_inline(kpp, file, text);
  else
    cw_draft_fail(kpp->draft, text->place, "unknown command #%.*s", CW_SHOW(word));
  return CW_KPP_NOTHING;
}

void cw_kpp_add_text(cw_kpp *kpp, const char *path, char *text, int32_t length) {
  if (memchr(text, 0, length))
    cw_draft_fail(kpp->draft, (cw_place){path, 0},
                  "holds NUL bytes, so it is binary or UTF-16; save it as UTF-8 text");
  for (int32_t i = 0; i < length; i++)
    if (text[i] == '\r') text[i] = text[i + 1] == '\n' ? ' ' : '\n';
  cw_scanner rest = {text, text + length, {path, 1}};
  if (cw_path_ends(path, ".f90")) {
    add_section(kpp, CW_KPP_ROUTINES, text, rest);
    return;
  }
  for (cw_kpp_kind kind = CW_KPP_NOTHING; cw_draft_ok(kpp->draft);) {
    add_section(kpp, kind, text, take_body(kpp->draft, text, &rest));
    if (!cw_scan_take(&rest, "#")) break;
    kind = take_command(kpp, text, &rest);
  }
}

void cw_kpp_add_file(cw_kpp *kpp, const char *path, cw_place from) {
  cw_draft *draft = kpp->draft;
  if (!cw_draft_first_sight(draft, path)) return;
  if (++kpp->depth > MOST_DEPTH) cw_draft_exceed(draft, from, MOST_DEPTH, "nested files");
  int32_t length = 0;
  char *text = cw_draft_load(draft, path, from, &length);
  if (text) cw_kpp_add_text(kpp, path, text, length);
  kpp->depth--;
}
