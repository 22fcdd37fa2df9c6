/* Events for the program's calls of memcmp, strcmp, strstr and their kin. */

static inline uint8_t fold(uint32_t kind, uint8_t byte) {
  return kind == SLALOM_STRNCASECMP && byte >= 'A' && byte <= 'Z' ? byte + ('a' - 'A') : byte;
}

/* Up to eight of the `size` bytes at `bytes`, the first one lowest. A string stops at its end. */
static uint64_t next_bytes(uint32_t kind, const uint8_t *bytes, size_t size) {
  uint64_t packed = 0;
  for (size_t i = 0; i < size && i < sizeof packed; i++) {
    if (kind != SLALOM_MEMCMP && !bytes[i]) break;
    packed |= (uint64_t)fold(kind, bytes[i]) << 8 * i;
  }
  return packed;
}

/* How many leading bytes are the same, not counting the end of a string. */
static size_t common_prefix(uint32_t kind, const uint8_t *left, const uint8_t *right, size_t size) {
  size_t same = 0;
  while (same < size && fold(kind, left[same]) == fold(kind, right[same]) &&
         (kind == SLALOM_MEMCMP || left[same]))
    same++;
  charge(same / 4);
  return same;
}

/* The first place in `text` where most of `word` matches. */
static const uint8_t *best_match(const uint8_t *text, const uint8_t *word) {
  const uint8_t *best = text, *at = text;
  for (size_t most = 0; *at && word[most]; at++) {
    size_t same = common_prefix(SLALOM_STRSTR, at, word, SIZE_MAX);
    if (same > most) most = same, best = at;
  }
  charge((size_t)(at - text));
  return best;
}

void __slalom_compare_bytes(uint32_t outcome, uint32_t kind, const void *left_bytes,
                            const void *right_bytes, size_t size) {
  const uint8_t *left = left_bytes, *right = right_bytes;
  if (kind == SLALOM_STRSTR) left = best_match(left, right), size = SIZE_MAX;
  size_t same = common_prefix(kind, left, right, size);
  bool match = same == size || (kind == SLALOM_STRSTR ? !right[same] : left[same] == right[same]);
  record(outcome + match, (uint32_t)same, next_bytes(kind, left + same, size - same),
         next_bytes(kind, right + same, size - same));
}
