/* An arena owns any number of arrays, in any space, and frees them in one call.
 *
 * A failure sticks: that request and all later ones give NULL, and `status` keeps the cause. So a
 * function takes all that it needs and then checks once, with CW_TRY(arena->status). */
#ifndef CELLWISE_CORE_ARENA_H
#define CELLWISE_CORE_ARENA_H

#include "cellwise/context.h"

CW_BEGIN_API

/* Start with {.context = context}, or with all zeros for host memory alone. */
typedef struct {
  const cw_context *context;
  struct cw_arena_block *blocks;
  cw_status status;
  int64_t bytes[CW_DEVICE + 1]; /* held in each space */
} cw_arena;

/* `count` uninitialised elements of `size` bytes, aligned to 64 bytes. */
void *cw_arena_take(cw_arena *arena, cw_space space, int64_t count, size_t size);
/* The same, in host memory and zeroed. */
void *cw_arena_zeros(cw_arena *arena, int64_t count, size_t size);
/* A copy in `space` of an array in any space. */
void *cw_arena_copy(cw_arena *arena, cw_space space, const void *from, int64_t count, size_t size);
/* Resizes a host array of this arena, or NULL, keeping its content. A failure leaves it owned. */
void *cw_arena_resize(cw_arena *arena, void *memory, int64_t count, size_t size);
/* Frees one array early; NULL is allowed. */
void cw_arena_release(cw_arena *arena, void *memory);
/* Frees everything and clears the failure, leaving the arena ready for use. */
void cw_arena_free(cw_arena *arena);

CW_END_API

/* A zeroed host array of `count` elements of `type`. */
#define CW_NEW(arena, type, count) ((type *)cw_arena_zeros(arena, count, sizeof(type)))

#endif
