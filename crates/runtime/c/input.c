/* Turns a request's bytes and tail into the values that the program reads, in every build. */

struct wide {
  uint64_t low, high;
};

static const uint8_t TYPE_SIZES[] = {1, 1, 1, 2, 2, 4, 4, 8, 8, 16, 16, 4, 8, 1};
static const uint64_t TYPE_MASKS[] = {UINT8_MAX,  UINT8_MAX,  UINT8_MAX,  UINT16_MAX, UINT16_MAX,
                                      UINT32_MAX, UINT32_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX,
                                      UINT64_MAX, UINT32_MAX, UINT64_MAX, UINT8_MAX};

/* The value of a type of up to 64 bits that the low bits of `bits` make. */
static inline uint64_t narrow(uint32_t type, uint64_t bits) {
  const uint64_t sign32 = 1u << 31, infinity32 = 0x7f800000, nan32 = 0x7fc00000;
  const uint64_t sign64 = 1ull << 63, infinity64 = 0x7ffull << 52, nan64 = 0xfffull << 51;
  bits &= TYPE_MASKS[type];
  if (type == SLALOM_BOOL) return (int8_t)bits > 0;
  if (type == SLALOM_F32 && (bits & ~sign32) > infinity32) return (bits & sign32) | nan32;
  if (type == SLALOM_F64 && (bits & ~sign64) > infinity64) return (bits & sign64) | nan64;
  return bits;
}

/* The twin of `Domains::draw`. */
static inline uint64_t draw(uint32_t reader) {
  const uint64_t golden = 0x9e3779b97f4a7c15;
  uint64_t state = RUN.draw_state += golden;
  uint64_t mixed = (state ^ state >> 32) * 0xd6e8feb86659fd93;
  uint64_t random = mixed ^ mixed >> 32;
  if (reader >= ORDERS.readers) return 0;
  struct range range = DOMAINS[reader][random >> 60];
  if (range.span < UINT32_MAX) return range.low + ((random & UINT32_MAX) * (range.span + 1) >> 32);
  if (range.span == UINT64_MAX) return range.low + random * golden;
  return range.low + random * golden % (range.span + 1);
}

static bool next_literal(const struct request *request, struct slalom_literal *literal) {
  if (IS(STANDALONE)) return read_literal_from_test(literal);
  if (RUN.literals_read >= request->size / sizeof *literal) return false;
  memcpy(literal, RUN.input + RUN.literals_read++ * sizeof *literal, sizeof *literal);
  return true;
}

static struct wide take_literal(uint32_t type, const struct slalom_literal *literal) {
  if (type == SLALOM_BOOL) return (struct wide){literal->low || literal->high, 0};
  if (type == SLALOM_F32) return (struct wide){literal->float_bits, 0};
  if (type == SLALOM_F64) return (struct wide){literal->double_bits, 0};
  return (struct wide){literal->low, literal->high};
}

/* The `count` bytes at `offset`, and then `fill`. */
static COLD struct wide take_bytes(uint32_t offset, uint32_t count, uint8_t fill) {
  struct wide value;
  memset(&value, fill, sizeof value);
  copy(&value, RUN.input + offset, count);
  return value;
}

/* Takes the next value in every case, or ends the run. Bits above the type's size are junk. */
static inline __attribute__((always_inline)) struct wide take(uint32_t type, uint32_t reader) {
  if (UNLIKELY(RUN.is_setting_up)) give_input_to_setup();
  const struct request *request = &REQUESTS[RUN.index];
  uint32_t size = TYPE_SIZES[type], offset = RUN.consumed, left = 0;
  if (UNLIKELY((uint64_t)offset + size > ORDERS.max_input)) finish(END_INPUT_LIMIT, 0);
  RUN.consumed = offset + size;
  if (UNLIKELY(ORDERS.literals)) {
    struct slalom_literal literal;
    if (next_literal(request, &literal)) return take_literal(type, &literal);
  } else if (UNLIKELY(offset < request->size)) {
    left = request->size - offset;
    if (left >= size) return take_bytes(offset, size, 0);
  }
  if (request->tail == TAIL_DRAW) {
    uint64_t bits = draw(reader);
    return (struct wide){bits, -(bits >> 63)};
  }
  if (request->tail == TAIL_STOP) finish(END_INPUT_ENDED, 0);
  if (UNLIKELY(left)) return take_bytes(offset, left, (uint8_t)request->seed);
  uint64_t filler = (uint8_t)request->seed * 0x0101010101010101ull;
  return (struct wide){filler, filler};
}

static inline void record_read(uint32_t outcome, uint32_t context, uint64_t low, uint64_t high) {
  if (!IS(COUNTERS)) record(outcome, context, low, high);
}

uint64_t __slalom_read(uint32_t outcome, uint32_t context, uint32_t type, uint32_t reader) {
  uint32_t offset = RUN.consumed;
  uint64_t end = (uint64_t)offset + TYPE_SIZES[type], bits;
  if (end <= RUN.plain_size) {
    memcpy(&bits, RUN.input + offset, sizeof bits);
    RUN.consumed = (uint32_t)end;
  } else {
    bits = take(type, reader).low;
  }
  bits = narrow(type, bits);
  record_read(outcome, context, bits, 0);
  return bits;
}

void __slalom_read128(uint32_t outcome, uint32_t context, uint32_t type, uint32_t reader,
                      void *to) {
  struct wide value = take(type, reader);
  record_read(outcome, context, value.low, value.high);
  memcpy(to, &value, sizeof value);
  mark_initialised(to, sizeof value);
}

uint64_t __slalom_read_length(uint32_t outcome, uint32_t context, size_t max, uint32_t reader) {
  if (UNLIKELY(RUN.skips_streams)) return 0;
  uint32_t offset = RUN.consumed, length;
  if ((uint64_t)offset + sizeof length <= RUN.plain_size) {
    memcpy(&length, RUN.input + offset, sizeof length);
    RUN.consumed = offset + sizeof length;
  } else {
    length = (uint32_t)take(SLALOM_U32, reader).low;
  }
  if (length > max) length = (uint32_t)max;
  record_read(outcome, context, length, 0);
  return length;
}

/* Reads up to `size` of the bytes that need no check, as far as the log's limit and the end of
   the page. Returns how many. */
static inline size_t read_plain_bytes(uint32_t outcome, uint32_t context, uint8_t *to,
                                      size_t size) {
  typedef uint64_t pair __attribute__((vector_size(16), aligned(4)));
  uint32_t offset = RUN.consumed, cursor = REPORT.cursor, limit = REPORT.limit;
  if (offset >= RUN.plain_size || cursor >= limit || IS(COUNTERS)) return 0;
  size_t room = (limit - cursor + EVENT_SIZE - 1) / EVENT_SIZE;
  size_t count = least(least(size, room), RUN.plain_size - offset);
  count = least(count, PAGE - (uintptr_t)to % PAGE);
  const uint8_t *from = RUN.input + offset;
  copy(to, from, count);
  char *event = (char *)(uintptr_t)cursor;
  uint64_t head = outcome | (uint64_t)context << 32;
  for (size_t i = 0; i < count; i++, event += EVENT_SIZE) {
    memcpy(event, &head, sizeof head);
    *(pair *)(event + sizeof head) = (pair){from[i], 0};
  }
  __atomic_signal_fence(__ATOMIC_RELEASE);
  REPORT.cursor = (uint32_t)(uintptr_t)event;
  RUN.consumed = offset + (uint32_t)count;
  return count;
}

void __slalom_read_memory(uint32_t outcome, uint32_t context, uint32_t reader, void *to,
                          size_t size) {
  uint8_t *bytes = to;
  size_t done = 0;
  if (IS(COUNTERS) && RUN.consumed < RUN.plain_size) {
    done = least(size, RUN.plain_size - RUN.consumed);
    copy(to, RUN.input + RUN.consumed, done);
    RUN.consumed += (uint32_t)done;
  }
  while (done < size) {
    /* The first byte in each page goes alone, so a test holds the value whose store faults. */
    bool is_alone = !done || (uintptr_t)(bytes + done) % PAGE == 0;
    size_t count = is_alone ? 0 : read_plain_bytes(outcome, context, bytes + done, size - done);
    if (!count) bytes[done] = (uint8_t)__slalom_read(outcome, context, SLALOM_UNTYPED, reader);
    done += count ? count : 1;
    if (REPORT.cursor >= REPORT.limit) __slalom_flush();
  }
  mark_initialised(to, size);
  if (__slalom_shadow_input) __slalom_shadow_input(to, size);
}
