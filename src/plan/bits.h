/* Sets of small numbers, held as bits. */
#ifndef CELLWISE_PLAN_BITS_H
#define CELLWISE_PLAN_BITS_H

#include <stdbool.h>

#include "core/numeric.h"

CW_INLINE int32_t cw_words_for(int32_t members) {
  return (members + 63) / 64;
}
CW_INLINE uint64_t cw_bit(int32_t member) {
  return UINT64_C(1) << (member & 63);
}
CW_INLINE void cw_add(uint64_t *set, int32_t member) {
  set[member / 64] |= cw_bit(member);
}
CW_INLINE void cw_remove(uint64_t *set, int32_t member) {
  set[member / 64] &= ~cw_bit(member);
}

CW_INLINE int32_t cw_count_bits(uint64_t word) {
#ifdef __CUDA_ARCH__
  return __popcll(word);
#else
  return __builtin_popcountll(word);
#endif
}

/* Writes the set's members to `list`, in order, and counts them. */
static inline int32_t cw_list_members(const uint64_t *set, int32_t words, int32_t *list) {
  int32_t count = 0;
  for (int32_t w = 0; w < words; w++)
    for (uint64_t rest = set[w]; rest; rest &= rest - 1)
      list[count++] = 64 * w + __builtin_ctzll(rest);
  return count;
}

#endif
