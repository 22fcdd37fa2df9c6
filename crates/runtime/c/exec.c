/* Carries the view of the files into a program that is started by `exec`.

   The target's first process, which leads its group, holds descriptors that every descendant can
   open through /proc: the shared memory, the target's executable, and preload.c as a library for
   each data model. A new program loads that library. The target itself joins the run instead. */

#define PROGRAM_NAME "program"
#define PRELOAD "LD_PRELOAD="

enum { HELD_SHARED = 252, HELD_PROGRAM, HELD_PRELOAD32, HELD_PRELOAD64 };

static struct link held_link(int held) { return descriptor_link(SYS(getpgrp, 0), held); }

/* Whether a path is the program's `argv[0]`, as `exec` gets it or as a search of PATH tries it. */
static bool names_program(const char *path, bool executes, bool is_missing) {
  return (executes && is_same_text(path, PROGRAM_NAME)) ||
         (is_missing && is_same_text(path, "/usr/local/bin/" PROGRAM_NAME));
}

static bool is_same_file(const char *one, const char *other) {
  struct stat64 first, second;
  return !SYS(fstatat64, AT_FDCWD, one, &first, 0) &&
         !SYS(fstatat64, AT_FDCWD, other, &second, 0) && first.st_ino == second.st_ino &&
         first.st_dev == second.st_dev;
}

enum { NO_PROGRAM = -1, NO_PRELOAD = 0 };

/* Which of the held libraries a program can load. A script goes by its interpreter. */
static __attribute__((noinline)) int preload_for(const char *path, bool may_be_script) {
  union {
    char text[1024];
    Elf32_Ehdr narrow;
    Elf64_Ehdr wide;
  } start;
  if (!S_ISREG(mode_of(path, 0)) || SYS(access, path, X_OK)) return NO_PROGRAM;
  long file = SYS(open, path, O_RDONLY | O_CLOEXEC | O_LARGEFILE);
  long size = SYS(read, file, start.text, sizeof start.text - 1);
  SYS(close, file);
  if (size < 0) return NO_PRELOAD;
  start.text[size] = 0;
  if (may_be_script && has_prefix(start.text, "#!")) {
    char *interpreter = start.text + 2, *end;
    while (*interpreter == ' ' || *interpreter == '\t') interpreter++;
    for (end = interpreter; (uint8_t)*end > ' ';) end++;
    return *end = 0, preload_for(interpreter, false);
  }
  if (size < (long)sizeof start.wide || !has_prefix(start.text, ELFMAG)) return NO_PROGRAM;
  bool is_wide = start.text[EI_CLASS] == ELFCLASS64;
  size_t at = is_wide ? (size_t)start.wide.e_phoff : start.narrow.e_phoff;
  size_t step = is_wide ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr);
  for (size_t left = is_wide ? start.wide.e_phnum : start.narrow.e_phnum;
       left-- && at < (size_t)size - step; at += step) {
    uint32_t type;
    memcpy(&type, start.text + at, sizeof type);
    if (type == PT_INTERP) return is_wide ? HELD_PRELOAD64 : HELD_PRELOAD32;
  }
  return NO_PRELOAD;
}

/* Makes an `execve` or `execveat`, whose path is the argument `index` and was `given`. */
static __attribute__((noinline)) long execute(struct call call, int index, const char *given) {
  const char *path = (const char *)call.arguments[index];
  struct link open_file = descriptor_link(0, (int)call.arguments[0] & INT_MAX);
  if (index && !*path) given = path = open_file.text;
  int held = preload_for(path, true);
  if (held == NO_PROGRAM) return system_call(&call);
  struct link library = held_link(held);
  if (!is_same_file(path, held_link(HELD_PROGRAM).text)) add_notice(NOTICE_EXECUTED, 0, given);
  if (RUN.is_active)
    REPORT.consumed = RUN.consumed, REPORT.literals_read = RUN.literals_read,
    REPORT.draw_state = RUN.draw_state;

  char **variables = (char **)call.arguments[index + 2], *variable = NULL;
  size_t count = 0, kept = 0;
  while (variables && try_copy(&variable, variables + count, sizeof variable) && variable) count++;
  /* A child of `posix_spawn` has too small a stack for this. */
  size_t size = PAGE + (count + 2) * sizeof variable;
  long memory = map_zeroed(NULL, size);
  if (is_error(memory)) return memory;
  char *preload = (char *)memory, **list = (char **)(memory + PAGE);
  bool has_view = held != NO_PRELOAD && mode_of(library.text, 0);
  append(preload, PAGE, PRELOAD);
  if (has_view) append(preload, PAGE, library.text);
  for (size_t i = 0; i < count; i++) {
    const char *others = after_prefix(variables[i], PRELOAD);
    const char *folders = after_prefix(variables[i], "LD_LIBRARY_PATH=");
    /* The loader looks for libraries before the view is there. */
    if (folders && *folders == '.') has_view = false;
    if (!others) list[kept++] = variables[i];
    if (others && has_prefix(others, "/proc/"))
      while (*others && *others != ':') others++;
    if (others && *others)
      append(preload, PAGE, *others == ':' ? "" : ":"), append(preload, PAGE, others);
  }
  list[kept] = preload;
  call.arguments[index + 2] = (long)list;
  if (!has_view) {
    add_notice(NOTICE_WITHOUT_VIEW, 0, given);
    __atomic_fetch_add(&REPORT.hindered_children, 1, __ATOMIC_RELAXED);
    /* There is no telling whether it sleeps for a time or for ever. */
    REPORT.has_timer = 1;
  }
  long result = system_call(&call);
  SYS(munmap, memory, size);
  return result;
}
