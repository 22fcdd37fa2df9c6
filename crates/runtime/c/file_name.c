/* The name that the user has given the input's file. It seems to be in the working folder. */

static const char *given_file_name(void) {
  return __slalom_settings.words + __slalom_settings.words_size +
         __slalom_settings.environment_size;
}

/* With no view of the files, the name is that of a link in a new temporary folder. */
static COLD const char *linked_file_name(void) {
  static path_buffer path;
  if (*path) return path;
  join(path, "/tmp/slalom-input-XXXXXX", "", "");
  if (!mkdtemp(path) || !push_name(path, given_file_name()) || SYS(symlink, FILE_NAME, path))
    finish(END_MEMORY_LIMIT, 0);
  return path;
}

/* What `@@` stands for. */
static const char *input_file_name(void) {
  if (!*given_file_name()) return FILE_NAME;
  return IS(STANDALONE) ? linked_file_name() : given_file_name();
}

/* Whether a call's path leads to that name. */
static __attribute__((noinline)) bool names_input(const struct call *call,
                                                  const struct path_argument *path) {
  path_buffer given;
  struct file file;
  const long *argument = &call->arguments[path->index];
  if (!try_copy_text(given, sizeof given, (const char *)*argument) ||
      !is_same_text(file_name_of(given), given_file_name()) ||
      resolve(&file, path->has_folder ? (int)argument[-1] : AT_FDCWD, given, false))
    return false;
  pop_name(file.path);
  return is_same_text(file.path, *USERS_FOLDER ? USERS_FOLDER : SCRATCH_FOLDER);
}

/* Makes a call with paths, of which the first may be that name. */
static long emulate_call_by_name(struct call call, const struct path_argument *paths, int count) {
  if (UNLIKELY(*given_file_name()) && names_input(&call, paths)) {
    if (call.number == SYS_readlink || call.number == SYS_readlinkat) return -EINVAL;
    /* A tool may remove what it has converted. */
    if (paths->intent == UNLINKS) return 0;
    call.arguments[paths->index] = (long)FILE_NAME;
  }
  return emulate_path_call(call, paths, count);
}
