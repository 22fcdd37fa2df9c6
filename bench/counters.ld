/* Gathers gcov's counters on whole pages, so that gcov_driver.c can share them and nothing else. */
SECTIONS {
  .counters (NOLOAD) : ALIGN(4096) {
    bench_counters = .;
    *(.bss.__gcov0.*)
    . = ALIGN(4096);
    bench_counters_end = .;
  }
} INSERT BEFORE .bss;
