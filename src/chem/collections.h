/* Growing lists, pieces of text and dictionaries, all held by an arena. After the arena has failed
 * they take nothing more, but stay valid. */
#ifndef CELLWISE_CHEM_COLLECTIONS_H
#define CELLWISE_CHEM_COLLECTIONS_H

#include <stdbool.h>
#include <string.h>

#include "core/arena.h"

#define CW_COUNT(array) ((int32_t)(sizeof(array) / sizeof *(array)))

#define CW_LIST(type)        \
  struct {                   \
    type *at;                \
    int32_t count, capacity; \
  }

/* Makes room for element number `count`, and gives the array's new place. */
void *cw_list_grow(cw_arena *arena, void *at, int32_t count, int32_t *capacity, size_t size);

/* Appends a value and gives its index, or -1. */
#define CW_PUSH(arena, list, ...)                                                                 \
  ((list).at = cw_list_grow(arena, (list).at, (list).count, &(list).capacity, sizeof *(list).at), \
   (arena)->status == CW_OK ? ((list).at[(list).count] = (__VA_ARGS__), (list).count++) : -1)

/* A copy of a list's elements in the host memory of an arena. */
#define CW_KEEP(arena, list) \
  cw_arena_copy(arena, CW_HOST, (list).at, (list).count, sizeof *(list).at)

/* Bytes that need not end in a NUL. */
typedef struct {
  const char *at;
  int32_t length;
} cw_text;

/* The arguments of "%.*s", cut to a length that suits a message. */
#define CW_SHOW(text) ((text).length < 80 ? (text).length : 80), (text).at

static inline cw_text cw_text_of(const char *string) {
  return (cw_text){string, (int32_t)strlen(string)};
}
static inline cw_text cw_text_between(const char *start, const char *end) {
  return (cw_text){start, (int32_t)(end - start)};
}

/* These ignore letter case. */
bool cw_text_equal(cw_text a, cw_text b);
bool cw_text_among(cw_text text, const char *choices, char separator);
static inline bool cw_text_is(cw_text text, const char *words) {
  return cw_text_among(text, words, ' ');
}
bool cw_text_starts(cw_text text, const char *prefix);

/* Packs strings into few allocations. Start with all zeros. */
typedef struct {
  char *next;
  size_t left;
} cw_pool;

/* A copy that ends in a NUL; "" after a failure. */
const char *cw_pool_copy(cw_arena *arena, cw_pool *pool, cw_text text);

/* Maps bytes to numbers. Start with all zeros, or with {.any_case = true}. */
typedef struct {
  bool any_case;
  struct cw_dictionary_entry *entries;
  int32_t count, capacity;
  cw_pool keys;
} cw_dictionary;

enum { CW_ABSENT = -2 };

int32_t cw_dictionary_find(const cw_dictionary *dictionary, cw_text key);
void cw_dictionary_set(cw_arena *arena, cw_dictionary *dictionary, cw_text key, int32_t value);

/* An object without padding, as a key. */
#define CW_KEY(object) ((cw_text){(const char *)&(object), sizeof(object)})

#endif
