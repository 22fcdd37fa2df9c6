/* Gives the program a request's values, and lists them for Slalom. */

static const uint8_t TYPE_SIZES[] = {1, 1, 1, 2, 2, 4, 4, 8, 8, 16, 16, 4, 8, 1};

union value {
  uint8_t bytes[16];
  uint64_t words[2];
};

static union value take_literal(uint32_t type) {
  struct slalom_literal literal;
  if (run.left < sizeof literal) finish();
  copy(&literal, run.input, sizeof literal);
  run.input += sizeof literal, run.left -= sizeof literal;
  union value value = {.words = {literal.low, literal.high}};
  if (type == SLALOM_BOOL) value.words[0] = literal.low || literal.high;
  if (type == SLALOM_F32) value.words[0] = literal.float_bits;
  if (type == SLALOM_F64) value.words[0] = literal.double_bits;
  for (size_t i = TYPE_SIZES[type]; i < sizeof value; i++) value.bytes[i] = 0;
  return value;
}

static inline union value take(uint32_t type) {
  uint32_t size = TYPE_SIZES[type];
  if ((run.consumed += size) > orders.input_bytes) finish();
  if (orders.literals) return take_literal(type);
  if (run.left < size && run.fill == NO_FILL) finish();
  union value value = {0};
  for (uint32_t i = 0; i < size; i++)
    value.bytes[i] = run.left ? (run.left--, *run.input++) : (uint8_t)run.fill;
  if (type == SLALOM_BOOL) value.words[0] = (int8_t)value.bytes[0] > 0;
  return value;
}

static inline uint64_t list(uint32_t type, union value value) {
  if (!orders.thorough || !is_worker()) return value.words[0];
  uint32_t at = shared->head.value_bytes, size = TYPE_SIZES[type];
  if (at > MAX_VALUE_BYTES - 1 - size) finish();
  shared->values[at] = (uint8_t)type;
  copy(shared->values + at + 1, value.bytes, size);
  shared->head.value_bytes = at + 1 + size;
  return value.words[0];
}

uint64_t __slalom_read(uint32_t outcome, uint32_t context, uint32_t type, uint32_t reader) {
  (void)outcome, (void)context, (void)reader;
  return list(type, take(type));
}

uint64_t __slalom_read_length(uint32_t outcome, uint32_t context, size_t max, uint32_t reader) {
  (void)outcome, (void)context, (void)reader;
  union value length = take(SLALOM_U32);
  if (length.words[0] > max) length.words[0] = max;
  return list(SLALOM_U32, length);
}

void __slalom_read128(uint32_t outcome, uint32_t context, uint32_t type, uint32_t reader, void *to) {
  (void)outcome, (void)context, (void)reader;
  union value value = take(type);
  list(type, value);
  copy(to, &value, sizeof value);
}

void __slalom_read_memory(uint32_t outcome, uint32_t context, uint32_t reader, void *to, size_t size) {
  if (!orders.thorough && size <= run.left) {
    copy(to, run.input, size);
    run.input += size, run.left -= (uint32_t)size, run.consumed += size;
    return;
  }
  for (size_t i = 0; i < size; i++)
    ((uint8_t *)to)[i] = (uint8_t)__slalom_read(outcome, context, SLALOM_UNTYPED, reader);
}
