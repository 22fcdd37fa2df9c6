/* Decodes a packet: a header, options and a checksum. An option's length is not checked. */
#include <assert.h>

extern unsigned char __VERIFIER_nondet_uchar(void);

void reach_error(void) { assert(0); }

enum { SIZE = 24, HEADER = 6, NAME_SIZE = 8 };
enum option { END, PADDING, WINDOW, NAME };
enum verdict { ACCEPTED, NOT_OURS, TOO_NEW, MALFORMED, DAMAGED };

static unsigned big_endian(const unsigned char *bytes) { return bytes[0] << 8 | bytes[1]; }

static enum verdict read_options(const unsigned char *next, const unsigned char *end) {
  while (next < end && *next != END) {
    unsigned char option = *next++;
    if (option == PADDING) continue;
    if (next == end || *next >= end - next) return MALFORMED;
    unsigned char length = *next++;
    if (option == WINDOW && (length != 2 || big_endian(next) < 512)) return MALFORMED;
    if (option == NAME && length > NAME_SIZE) reach_error();
    next += length;
  }
  return ACCEPTED;
}

static enum verdict decode(const unsigned char *packet) {
  if (big_endian(packet) != 0xcafe) return NOT_OURS;
  if (packet[2] >> 4 > 2) return TOO_NEW;
  unsigned length = packet[3];
  if (length < HEADER || length > SIZE) return MALFORMED;
  if (packet[2] & 1) {
    unsigned checksum = 0;
    for (unsigned i = HEADER; i < length; i++) checksum += packet[i];
    if ((checksum ^ 0x5a5a) != big_endian(packet + 4)) return DAMAGED;
  }
  return read_options(packet + HEADER, packet + length);
}

int main(void) {
  unsigned char packet[SIZE];
  for (int i = 0; i < SIZE; i++) packet[i] = __VERIFIER_nondet_uchar();
  return decode(packet);
}
