/* Each source that includes this has a copy of the function. */
static inline int is_within(int x, int low, int high) { return x >= low && x <= high; }

int left(int x, int y), right(int x, int y);
