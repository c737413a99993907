#include "chem/collections.h"

#include "core/error.h"
#include "core/numeric.h"

enum { FIRST_CAPACITY = 64, MOST_ITEMS = 1 << 26, POOL_BYTES = 16384 };

typedef struct cw_dictionary_entry {
  cw_text key; /* at NULL in a free entry */
  int32_t value;
} entry;

void *cw_list_grow(cw_arena *arena, void *at, int32_t count, int32_t *capacity, size_t size) {
  if (count < *capacity || arena->status != CW_OK) return at;
  if (count >= MOST_ITEMS) {
    arena->status = CW_FAIL(CW_ERROR_LIMIT, "the mechanism has over %d terms", MOST_ITEMS);
    return at;
  }
  const int32_t larger = cw_max(FIRST_CAPACITY, 2 * count);
  void *moved = cw_arena_resize(arena, at, larger, size);
  if (!moved) return at;
  *capacity = larger;
  return moved;
}

static unsigned char lower(unsigned char c) {
  return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

bool cw_text_equal(cw_text a, cw_text b) {
  if (a.length != b.length) return false;
  for (int32_t i = 0; i < a.length; i++)
    if (lower(a.at[i]) != lower(b.at[i])) return false;
  return true;
}

bool cw_text_among(cw_text text, const char *choices, char separator) {
  for (const char *start = choices;; choices++) {
    if (*choices && *choices != separator) continue;
    if (cw_text_equal(text, cw_text_between(start, choices))) return true;
    if (!*choices) return false;
    start = choices + 1;
  }
}

bool cw_text_starts(cw_text text, const char *prefix) {
  const cw_text start = cw_text_of(prefix);
  return text.length >= start.length && cw_text_equal((cw_text){text.at, start.length}, start);
}

const char *cw_pool_copy(cw_arena *arena, cw_pool *pool, cw_text text) {
  const size_t bytes = text.length + 1;
  if (bytes > pool->left) {
    const size_t size = cw_max(bytes, POOL_BYTES);
    char *block = cw_arena_take(arena, CW_HOST, size, 1);
    if (!block) return "";
    *pool = (cw_pool){block, size};
  }
  char *copy = pool->next;
  if (text.length) memcpy(copy, text.at, text.length);
  copy[text.length] = 0;
  *pool = (cw_pool){copy + bytes, pool->left - bytes};
  return copy;
}

/* The entry that holds `key`, or the free one where it belongs. The hash is FNV-1a. */
static entry *probe(const cw_dictionary *dictionary, cw_text key) {
  const bool any_case = dictionary->any_case;
  uint64_t hash = 0xcbf29ce484222325U;
  for (int32_t i = 0; i < key.length; i++)
    hash = (hash ^ (any_case ? lower(key.at[i]) : (unsigned char)key.at[i])) * 0x100000001b3U;
  for (hash ^= hash >> 32;; hash++) {
    entry *found = &dictionary->entries[hash & (dictionary->capacity - 1)];
    if (!found->key.at) return found;
    if (found->key.length == key.length &&
        (any_case ? cw_text_equal(found->key, key) : !memcmp(found->key.at, key.at, key.length)))
      return found;
  }
}

int32_t cw_dictionary_find(const cw_dictionary *dictionary, cw_text key) {
  const entry *found = dictionary->count ? probe(dictionary, key) : NULL;
  return found && found->key.at ? found->value : CW_ABSENT;
}

static void enlarge(cw_arena *arena, cw_dictionary *dictionary) {
  cw_dictionary larger = *dictionary;
  larger.capacity = cw_max(FIRST_CAPACITY, 2 * dictionary->capacity);
  larger.entries = CW_NEW(arena, entry, larger.capacity);
  if (!larger.entries) return;
  for (int32_t i = 0; i < dictionary->capacity; i++) {
    const entry old = dictionary->entries[i];
    if (old.key.at) *probe(&larger, old.key) = old;
  }
  cw_arena_release(arena, dictionary->entries);
  *dictionary = larger;
}

void cw_dictionary_set(cw_arena *arena, cw_dictionary *dictionary, cw_text key, int32_t value) {
  if (2 * dictionary->count >= dictionary->capacity) enlarge(arena, dictionary);
  if (arena->status != CW_OK) return;
  entry *found = probe(dictionary, key);
  if (!found->key.at) {
    key.at = cw_pool_copy(arena, &dictionary->keys, key);
    if (arena->status != CW_OK) return;
    found->key = key;
    dictionary->count++;
  }
  found->value = value;
}
