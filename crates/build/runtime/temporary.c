/* Temporary files. The sandbox refuses /tmp, so they are made in the scratch folder. The build
   that confirms findings shares this, with its own HOOK and make_dirty. */

/* Turns "/tmp/aXXXXXX" into ".////aXXXXXX", in place. */
static char *move_to_scratch(char *pattern) {
  static const char folders[][10] = {"/tmp/", "/var/tmp/", "/dev/shm/"};
  make_dirty();
  for (size_t i = 0; i < sizeof folders / sizeof *folders; i++) {
    size_t length = strlen(folders[i]);
    if (strncmp(pattern, folders[i], length)) continue;
    if (strchr(pattern + length + strspn(pattern + length, "/"), '/')) break;
    memset(pattern, '/', length);
    *pattern = '.';
  }
  return pattern;
}

#define MAKES_TEMPORARY(bits)                                          \
  int HOOK(mkostemps##bits)(char *pattern, int suffix, int flags) {    \
    return mkostemps##bits(move_to_scratch(pattern), suffix, flags);   \
  }                                                                    \
  int HOOK(mkstemps##bits)(char *pattern, int suffix) {                \
    return HOOK(mkostemps##bits)(pattern, suffix, 0);                  \
  }                                                                    \
  int HOOK(mkostemp##bits)(char *pattern, int flags) {                 \
    return HOOK(mkostemps##bits)(pattern, 0, flags);                   \
  }                                                                    \
  int HOOK(mkstemp##bits)(char *pattern) {                             \
    return HOOK(mkostemps##bits)(pattern, 0, 0);                       \
  }                                                                    \
  FILE *HOOK(tmpfile##bits)(void) {                                    \
    char name[] = "tmpfXXXXXX";                                        \
    int number = HOOK(mkstemp##bits)(name);                            \
    return number < 0 ? NULL : (unlink(name), fdopen(number, "w+b"));  \
  }

MAKES_TEMPORARY()
MAKES_TEMPORARY(64)

char *HOOK(mkdtemp)(char *pattern) { return mkdtemp(move_to_scratch(pattern)); }
