/* Events for the program's calls of memcmp, strcmp, strstr and their kin.

   Wide characters are shown as UTF-8, since they may have come from input of any width. */

#define SPECIALISED static inline __attribute__((always_inline))

SPECIALISED uint32_t character(uint32_t kind, bool is_wide, const uint8_t *text, size_t index) {
  uint32_t code;
  if (is_wide) __builtin_memcpy(&code, text + sizeof code * index, sizeof code);
  else code = text[index];
  return kind == SLALOM_STRNCASECMP && code >= 'A' && code <= 'Z' ? code + ('a' - 'A') : code;
}

/* The UTF-8 of a character's low 21 bits, the first byte lowest, and its length. */
static uint32_t encode(uint32_t code, size_t *length) {
  code &= 0x1fffff;
  *length = 1 + (code > 0x7f) + (code > 0x7ff) + (code > 0xffff);
  if (*length == 1) return code;
  uint32_t packed = 0;
  for (size_t i = 1; i < *length; i++, code >>= 6) packed = packed << 8 | 0x80 | (code & 0x3f);
  return packed << 8 | (uint8_t)(0xff00 >> *length) | code;
}

/* Up to eight bytes of the characters from `start` to `end`, the first one lowest. A string stops
   at its end. */
SPECIALISED uint64_t next_bytes(uint32_t kind, bool is_wide, const uint8_t *text, size_t start,
                                size_t end) {
  uint64_t packed = 0;
  for (size_t i = start, used = 0, length = 1; i < end && used < sizeof packed; i++) {
    uint32_t code = character(kind, is_wide, text, i);
    if (kind != SLALOM_MEMCMP && !code) break;
    if (is_wide) code = encode(code, &length);
    if (used + length > sizeof packed) break;
    packed |= (uint64_t)code << 8 * used;
    used += length;
  }
  return packed;
}

/* How many leading characters are the same, not counting the end of a string. */
SPECIALISED size_t common_prefix(uint32_t kind, bool is_wide, const uint8_t *left,
                                 const uint8_t *right, size_t size) {
  size_t same = 0;
  for (; same < size; same++) {
    uint32_t code = character(kind, is_wide, left, same);
    if (code != character(kind, is_wide, right, same) || (kind != SLALOM_MEMCMP && !code)) break;
  }
  charge(same / 4);
  return same;
}

/* The first place in `text` where most of `word` matches. */
SPECIALISED const uint8_t *best_match(bool is_wide, const uint8_t *text, const uint8_t *word) {
  const uint8_t *best = text, *at = text;
  size_t most = 0, width = is_wide ? sizeof(uint32_t) : 1;
  for (; character(SLALOM_STRSTR, is_wide, at, 0) && character(SLALOM_STRSTR, is_wide, word, most);
       at += width) {
    size_t same = common_prefix(SLALOM_STRSTR, is_wide, at, word, SIZE_MAX);
    if (same > most) most = same, best = at;
  }
  charge((size_t)(at - text) / width);
  return best;
}

SPECIALISED void compare_texts(uint32_t outcome, uint32_t kind, bool is_wide, const uint8_t *left,
                               const uint8_t *right, size_t size) {
  if (kind == SLALOM_STRSTR) left = best_match(is_wide, left, right), size = SIZE_MAX;
  size_t same = common_prefix(kind, is_wide, left, right, size), matched = is_wide ? 0 : same;
  for (size_t i = 0, length; is_wide && i < same; i++, matched += length)
    encode(character(kind, is_wide, left, i), &length);
  bool match = same == size || (!character(kind, is_wide, right, same) &&
                                (kind == SLALOM_STRSTR || !character(kind, is_wide, left, same)));
  record(outcome + match, (uint32_t)matched, next_bytes(kind, is_wide, left, same, size),
         next_bytes(kind, is_wide, right, same, size));
}

void __slalom_compare_bytes(uint32_t outcome, uint32_t kind, const void *left, const void *right,
                            size_t size) {
  if (kind & SLALOM_WIDE) compare_texts(outcome, kind - SLALOM_WIDE, true, left, right, size);
  else compare_texts(outcome, kind, false, left, right, size);
}

#undef SPECIALISED
