//! What keeps the reset, and what it does not repeat.

use std::collections::BTreeSet;

use rand::SeedableRng;
use rand::rngs::SmallRng;
use slalom_compile::Variant;
use slalom_exec::Mode;
use slalom_model::DataModel::Lp64;
use slalom_model::Termination;

use crate::assert_reset_is_fresh;
use crate::generator;
use crate::subject::{Subject, run};

/// Returns if both libraries give the right answers.
const LIBRARIES: &str = "#include <assert.h>\n#include <stdlib.h>\n#include <string.h>
#include <zlib.h>
char *__cxa_demangle(const char *name, char *buffer, size_t *size, int *status);
void *operator_new(size_t size) __asm__(\"_Znwm\");
void (*set_new_handler(void (*)(void)))(void) __asm__(\"_ZSt15set_new_handlerPFvvE\");
int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size) {
  uLongf packed_size = compressBound(size), again_size = size;
  unsigned char *packed = operator_new(packed_size), *again = operator_new(size);
  assert(compress(packed, &packed_size, data, size) == Z_OK);
  assert(uncompress(again, &again_size, packed, packed_size) == Z_OK);
  assert(memcmp(again, data, size) == 0);
  assert(strcmp(__cxa_demangle(\"_Z4areaid\", 0, 0, 0), \"area(int, double)\") == 0);
  /* This is state inside libstdc++, which the reset has to restore. */
  assert(set_new_handler(abort) == NULL);
  return 0;
}";

#[test]
fn calls_into_zlib_and_libstdcxx_keep_the_reset() {
    let subject = Subject::new(LIBRARIES, Lp64, "-lz -lstdc++");
    // Enough runs for the executor to change its mind.
    let inputs = generator::inputs(&mut SmallRng::seed_from_u64(6), &["a", "b", "cd"], 300);
    let mut target = subject.start(Variant::Events, Mode::Auto);
    for run in run(&mut target, &inputs) {
        assert_eq!(run.ending.termination, Termination::Returned);
    }
    let choice = target.choice();
    assert_eq!(choice.mode, Mode::Reset);
    assert_eq!(choice.reason, "no run did anything that a reset cannot undo");
    assert_reset_is_fresh(&subject, &inputs[..10]);
}

#[test]
fn the_set_up_runs_once_for_all_runs() {
    let source = "#include <stdlib.h>\n#include <time.h>
        static struct timespec set_up_at;
        int LLVMFuzzerInitialize(int *count, char ***words) {
          return clock_gettime(CLOCK_MONOTONIC, &set_up_at);
        }
        int LLVMFuzzerTestOneInput(const char *data, size_t size) { exit(set_up_at.tv_nsec); }";
    let subject = Subject::new(source, Lp64, "");
    let set_ups = |mode| {
        let runs = run(&mut subject.start(Variant::Events, mode), &vec![Vec::new(); 10]);
        runs.iter().map(|run| run.ending.termination).collect::<BTreeSet<_>>().len()
    };
    assert_eq!([set_ups(Mode::Reset), set_ups(Mode::Fork)], [1, 1]);
    assert!(set_ups(Mode::Spawn) > 1);
}
