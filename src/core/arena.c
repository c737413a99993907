#include "core/arena.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/numeric.h"

typedef struct cw_arena_block {
  struct cw_arena_block *next;
  void *memory;
  int64_t bytes;
  cw_space space;
} block;

static cw_status add_block(cw_arena *arena, cw_space space, int64_t count, size_t size) {
  block made = {.next = arena->blocks, .space = space};
  if (count < 0 || __builtin_mul_overflow(count, size, &made.bytes))
    return CW_FAIL(CW_ERROR_MEMORY, "no memory can hold %" PRId64 " items of %zu bytes", count,
                   size);
  CW_TRY(cw_allocate(arena->context, space, made.bytes, &made.memory));
  block *added = malloc(sizeof made);
  if (!added) {
    cw_free(arena->context, space, made.memory);
    return CW_FAIL(CW_ERROR_MEMORY, "out of host memory");
  }
  *added = made;
  arena->blocks = added;
  arena->bytes[space] += made.bytes;
  return CW_OK;
}

/* The link that points to the block holding `memory`, or to NULL if there is none. */
static block **find(cw_arena *arena, const void *memory) {
  block **link = &arena->blocks;
  while (*link && (*link)->memory != memory) link = &(*link)->next;
  return link;
}

static void remove_block(cw_arena *arena, block **link) {
  block *removed = *link;
  *link = removed->next;
  arena->bytes[removed->space] -= removed->bytes;
  cw_free(arena->context, removed->space, removed->memory);
  free(removed);
}

void *cw_arena_take(cw_arena *arena, cw_space space, int64_t count, size_t size) {
  if (arena->status == CW_OK) arena->status = add_block(arena, space, count, size);
  return arena->status == CW_OK ? arena->blocks->memory : NULL;
}

void *cw_arena_zeros(cw_arena *arena, int64_t count, size_t size) {
  void *memory = cw_arena_take(arena, CW_HOST, count, size);
  return memory ? memset(memory, 0, count * size) : NULL;
}

void *cw_arena_copy(cw_arena *arena, cw_space space, const void *from, int64_t count, size_t size) {
  void *memory = cw_arena_take(arena, space, count, size);
  if (memory) arena->status = cw_copy(arena->context, memory, from, count * size);
  return arena->status == CW_OK ? memory : NULL;
}

void *cw_arena_resize(cw_arena *arena, void *memory, int64_t count, size_t size) {
  void *resized = cw_arena_take(arena, CW_HOST, count, size);
  if (!resized || !memory) return resized;
  block **link = find(arena, memory);
  if (*link) {
    memcpy(resized, memory, cw_min((*link)->bytes, count * (int64_t)size));
    remove_block(arena, link);
  }
  return resized;
}

void cw_arena_release(cw_arena *arena, void *memory) {
  block **link = find(arena, memory);
  if (*link) remove_block(arena, link);
}

void cw_arena_free(cw_arena *arena) {
  while (arena->blocks) remove_block(arena, &arena->blocks);
  arena->status = CW_OK;
}
