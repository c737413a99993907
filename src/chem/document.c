#include "chem/document.h"

#include "chem/scanner.h"
#include "core/error.h"

#ifdef CELLWISE_YAML
#include <yaml.h>

enum { MOST_DEPTH = 64, MOST_VALUES = 1 << 24, VALUES_AT_ONCE = 1024 };

typedef struct {
  cw_draft *draft;
  const char *path, *text;
  bool json;
  yaml_parser_t parser;
  yaml_event_t event;
  cw_value *spare;
  int32_t spares;
  cw_dictionary anchor_index;
  CW_LIST(cw_value) anchors;
} loader;

static cw_place here(const loader *l) {
  return (cw_place){l->path, (int32_t)l->event.start_mark.line + 1};
}

static void report(const loader *l) {
  const yaml_parser_t *parser = &l->parser;
  if (parser->error == YAML_MEMORY_ERROR) {
    l->draft->arena.status = CW_FAIL(CW_ERROR_MEMORY, "out of host memory for %s", l->path);
    return;
  }
  cw_place place = {l->path, (int32_t)parser->problem_mark.line + 1};
  if (parser->error == YAML_READER_ERROR) {
    for (size_t i = 0; i < parser->problem_offset; i++) place.line += l->text[i] == '\n';
    cw_draft_fail(l->draft, place, "%s; save the file as UTF-8 text", parser->problem);
  } else {
    const char *line = l->text;
    for (int32_t i = 1; i < place.line && strchr(line, '\n'); i++) line = strchr(line, '\n') + 1;
    const cw_text shown = {line, (int32_t)strcspn(line, "\r\n")};
    cw_draft_fail(l->draft, place, "not valid %s: %s, in '%.*s'", l->json ? "JSON" : "YAML",
                  parser->problem, CW_SHOW(shown));
  }
}

/* Moves to the next event. Gives YAML_NO_EVENT after an error. */
static yaml_event_type_t advance(loader *l) {
  yaml_event_delete(&l->event);
  if (cw_draft_ok(l->draft) && !yaml_parser_parse(&l->parser, &l->event)) report(l);
  return l->event.type;
}

/* Without the white space around it. */
static const char *scalar(loader *l) {
  cw_scanner text = cw_scan_string((const char *)l->event.data.scalar.value);
  return cw_pool_copy(&l->draft->arena, &l->draft->strings, cw_scan_rest(cw_scan_until(&text, "")));
}

static bool is_plain(const loader *l) {
  return l->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
}

static cw_value load(loader *l, int32_t depth);

static void load_members(loader *l, cw_value *parent, int32_t depth) {
  const bool map = parent->kind == CW_VALUE_MAP;
  const cw_value **link = &parent->first;
  if (depth == MOST_DEPTH) cw_draft_exceed(l->draft, here(l), MOST_DEPTH, "nested values");
  while (advance(l) && l->event.type != (map ? YAML_MAPPING_END_EVENT : YAML_SEQUENCE_END_EVENT)) {
    const cw_place place = here(l);
    const char *key = map && l->event.type == YAML_SCALAR_EVENT ? scalar(l) : "";
    if (map && (l->event.type != YAML_SCALAR_EVENT || (l->json && is_plain(l))))
      cw_draft_fail(l->draft, place, "expected a key%s, found '%.80s'", l->json ? " in quotes" : "",
                    key);
    if (map) advance(l);
    cw_value member = load(l, depth + 1);
    member.key = key;
    member.place = place;
    if (l->spares == 0) l->spare = CW_NEW(&l->draft->arena, cw_value, l->spares = VALUES_AT_ONCE);
    if (!cw_draft_ok(l->draft)) return;
    cw_value *kept = &l->spare[--l->spares];
    *kept = member;
    *link = kept;
    link = &kept->next;
    parent->size += member.size;
    if (parent->size > MOST_VALUES) cw_draft_exceed(l->draft, place, MOST_VALUES, "values");
  }
}

/* The value that starts at the current event. */
static cw_value load(loader *l, int32_t depth) {
  cw_arena *arena = &l->draft->arena;
  cw_value value = {.size = 1, .key = "", .text = "", .place = here(l)};
  if (l->event.type == YAML_NO_EVENT) return value;
  const char *label = (const char *)l->event.data.alias.anchor; /* first in each kind of event */
  const cw_text anchor = cw_text_of(label ? cw_draft_string(l->draft, "%s", label) : "");
  if (l->event.type == YAML_ALIAS_EVENT) {
    const int32_t index = cw_dictionary_find(&l->anchor_index, anchor);
    if (index >= 0) return l->anchors.at[index];
    cw_draft_fail(l->draft, value.place, "there is no anchor &%.*s", CW_SHOW(anchor));
  } else if (l->event.type == YAML_SCALAR_EVENT) {
    const char *text = scalar(l);
    if (!is_plain(l) || (*text && strcmp(text, "null") != 0 && strcmp(text, "~") != 0)) {
      value.kind = CW_VALUE_TEXT;
      value.text = text;
    }
  } else {
    value.kind = l->event.type == YAML_MAPPING_START_EVENT ? CW_VALUE_MAP : CW_VALUE_LIST;
    load_members(l, &value, depth);
  }
  if (anchor.length)
    cw_dictionary_set(arena, &l->anchor_index, anchor, CW_PUSH(arena, l->anchors, value));
  return value;
}

static void load_stream(loader *l, cw_value *root) {
  advance(l);
  while (advance(l) == YAML_DOCUMENT_START_EVENT) {
    advance(l);
    const cw_value value = load(l, 0);
    if (value.kind && root->kind) cw_draft_fail(l->draft, value.place, "a second document starts");
    if (value.kind) *root = value;
    advance(l);
  }
  if (!root->kind) cw_draft_fail(l->draft, (cw_place){l->path, 0}, "the file is empty");
}

/* The code of an escape such as \ud83d, or 0. */
static unsigned escaped(const char *at) {
  char digits[5] = "";
  if (at[0] == '\\' && at[1] == 'u') strncat(digits, at + 2, 4);
  return strspn(digits, "0123456789abcdefABCDEF") == 4 ? strtoul(digits, NULL, 16) : 0;
}

/* JSON is YAML but for its tabs, its pairs of surrogates and the lines of // that users add. Gives
 * the new length. */
static int32_t respell_json(char *text, int32_t length) {
  char *to = text;
  bool line_start = true;
  for (const char *at = text; at < text + length;) {
    const unsigned high = escaped(at) - 0xD800;
    const unsigned low = high < 0x400 ? escaped(at + 6) - 0xDC00 : 0x400;
    if (low < 0x400) {
      to += snprintf(to, 12, "\\U%08X", 0x10000 + (high << 10) + low);
      at += 12;
      continue;
    }
    if (at[0] == '\\' && at[1] == '\\') *to++ = *at++;
    const bool comment = line_start && at[0] == '/' && at[1] == '/';
    line_start = *at == '\n' || (line_start && (*at == ' ' || *at == '\t'));
    *to++ = (char)(comment ? '#' : *at == '\t' ? ' ' : *at);
    at++;
  }
  *to = 0;
  return (int32_t)(to - text);
}

const cw_value *cw_document_read(cw_draft *draft, const char *path, cw_place from) {
  int32_t length = 0;
  char *text = cw_draft_load(draft, path, from, &length);
  cw_value *root = CW_NEW(&draft->arena, cw_value, 1);
  if (!text || !root) return NULL;
  loader l = {draft, path, text, .json = cw_path_ends(path, ".json")};
  if (l.json) length = respell_json(text, length);
  if (yaml_parser_initialize(&l.parser)) {
    yaml_parser_set_input_string(&l.parser, (const unsigned char *)text, length);
    load_stream(&l, root);
  } else {
    report(&l);
  }
  yaml_event_delete(&l.event);
  yaml_parser_delete(&l.parser);
  return cw_draft_ok(draft) ? root : NULL;
}

#else

const cw_value *cw_document_read(cw_draft *draft, const char *path, cw_place from) {
  (void)from;
  draft->arena.status = CW_FAIL(CW_ERROR_UNSUPPORTED,
                                "%s: this build lacks libyaml, which reads JSON and YAML", path);
  return NULL;
}

#endif

bool cw_is_one_of(const char *text, const char *choices) {
  return cw_text_among(cw_text_of(text), choices, '|');
}

const cw_value *cw_value_find(cw_draft *draft, const cw_value *map, const char *keys) {
  const cw_value *found = NULL;
  CW_EACH_MEMBER(member, map) {
    if (!cw_is_one_of(member->key, keys)) continue;
    if (found) cw_draft_fail(draft, member->place, "'%s' is given twice", member->key);
    found = member;
  }
  return found;
}

const cw_value *cw_value_need(cw_draft *draft, const cw_value *map, const char *keys) {
  const cw_value *found = cw_value_find(draft, cw_value_as(draft, map, CW_VALUE_MAP), keys);
  if (map && !found)
    cw_draft_fail(draft, map->place, "'%.*s' is missing", (int)strcspn(keys, "|"), keys);
  return found;
}

static void expected(cw_draft *draft, const cw_value *value, const char *what) {
  static const char *const kinds[] = {"nothing", "", "a list", "keys and values"};
  const char *quote = value->kind == CW_VALUE_TEXT ? "'" : "";
  cw_draft_fail(draft, value->place, "%.80s%sexpected %s, found %s%.80s%s%s", value->key,
                *value->key ? ": " : "", what, quote, value->text, quote, kinds[value->kind]);
}

const cw_value *cw_value_as(cw_draft *draft, const cw_value *value, cw_value_kind kind) {
  static const char *const kinds[] = {"nothing", "text", "a list", "keys and values"};
  if (!value || value->kind == kind ||
      (!value->first && value->kind != CW_VALUE_TEXT && kind != CW_VALUE_TEXT))
    return value;
  expected(draft, value, kinds[kind]);
  return NULL;
}

const char *cw_value_text(cw_draft *draft, const cw_value *value) {
  return cw_value_as(draft, value, CW_VALUE_TEXT) ? value->text : "";
}

double cw_value_number(cw_draft *draft, const cw_value *value, double if_absent) {
  if (!value) return if_absent;
  cw_scanner text = cw_scan_string(value->text);
  const bool negative = !cw_scan_take(&text, "+") && cw_scan_take(&text, "-");
  double number = NAN;
  if (!cw_scan_number(&text, &number) || cw_scan_peek(&text) || !isfinite(number))
    expected(draft, value, "a finite number");
  return negative ? -number : number;
}

bool cw_value_truth(cw_draft *draft, const cw_value *value) {
  if (value && cw_is_one_of(value->text, "true|yes|on")) return true;
  if (value && !cw_is_one_of(value->text, "false|no|off")) expected(draft, value, "true or false");
  return false;
}
