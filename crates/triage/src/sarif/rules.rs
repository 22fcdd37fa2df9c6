//! What each kind of finding means, for readers who have only the SARIF log.

use serde_json::{Value, json};

/// The kinds that a row is for, what happens, and what to look for.
const RULES: &[(&str, &str, &str)] = &[
    (
        "heap-buffer-overflow stack-buffer-overflow stack-buffer-underflow global-buffer-overflow \
         dynamic-stack-buffer-overflow container-overflow out-of-bounds-index \
         insufficient-object-size",
        "The program reads or writes outside the bounds of an object.",
        "Check the index or the length against the object's size before the access.",
    ),
    (
        "use-after-free stack-use-after-return stack-use-after-scope",
        "The program uses memory after its lifetime has ended.",
        "Find the pointer that outlives its object, and clear it or keep the object longer.",
    ),
    (
        "use-after-poison",
        "The program uses memory that its own allocator has marked as unavailable.",
        "Check the size that was asked of the allocator, and whether the block was given back.",
    ),
    (
        "double-free bad-free",
        "The program frees something that is not a live block from the allocator.",
        "Give each block one owner, which frees the pointer that the allocator returned.",
    ),
    (
        "memory-leak",
        "A block is still allocated when the run ends, and nothing points to it.",
        "Free the block on every path, also on those that handle errors.",
    ),
    (
        "allocation-size-too-big calloc-overflow negative-size-param",
        "The program asks for a size that is far too large.",
        "Put a limit on sizes that come from the input, and check their arithmetic for overflow.",
    ),
    (
        "out-of-memory",
        "The program goes on allocating when it uses all the memory that it may.",
        "Check that the loop around the allocation ends, and put a limit on what the input can ask for.",
    ),
    (
        "use-of-uninitialized-value",
        "What the program does depends on memory that was never written.",
        "Initialise the variable or the block on every path that leads to its use.",
    ),
    (
        "overwrites-const-input",
        "The fuzzer entry writes to its input, which is constant.",
        "Copy the input before it goes to code that changes it.",
    ),
    (
        "exit",
        "The program calls exit while the fuzzer entry runs.",
        "Return an error to the caller, so that bad input does not end the process.",
    ),
    (
        "null-pointer-use invalid-null-argument",
        "The program uses a null pointer where it needs an object.",
        "Check the pointer before its use, and the result of the call that gave it.",
    ),
    (
        "misaligned-pointer-use",
        "The program uses a pointer that is not aligned for its type.",
        "Copy the bytes with memcpy instead of casting the pointer.",
    ),
    (
        "pointer-overflow nullptr-with-offset nullptr-with-nonzero-offset \
         nullptr-after-nonzero-offset",
        "Pointer arithmetic wraps around, or starts or ends at a null pointer.",
        "Check the pointer and the offset before they are added.",
    ),
    (
        "signed-integer-overflow",
        "The result of signed arithmetic does not fit its type.",
        "Check the operands first, or use a wider or an unsigned type.",
    ),
    (
        "integer-divide-by-zero SIGFPE",
        "An integer is divided by zero, or the quotient does not fit its type.",
        "Check the divisor for 0, and for -1 if the dividend can be the least value.",
    ),
    (
        "invalid-shift-base invalid-shift-exponent",
        "A shift has a count that is out of range, or a signed result that does not fit.",
        "Keep the count below the type's width, and shift unsigned values.",
    ),
    (
        "float-cast-overflow",
        "A floating-point value is converted to an integer type that cannot hold it.",
        "Check the range, and for NaN, before the conversion.",
    ),
    (
        "SIGSEGV SIGBUS invalid-access",
        "The program reads, writes or jumps to an address that is not valid.",
        "Find where the pointer comes from. The mistake may be earlier than the crash.",
    ),
    (
        "stack-overflow",
        "The program uses up its stack.",
        "Put a limit on the depth of the recursion, or on the size of the local array.",
    ),
    (
        "assertion",
        "An assertion does not hold.",
        "Reject such input before the assertion, or correct the code that breaks the condition.",
    ),
    (
        "abort",
        "The program or the C library calls abort.",
        "Find the check that failed. The C library aborts when it finds its memory damaged.",
    ),
    (
        "uncaught-exception",
        "The program throws an exception that nothing catches.",
        "Catch it where the input is handled, or reject such input before the throw.",
    ),
    (
        "hang",
        "The program does not end within the limit on one run.",
        "Make sure that the loop advances for every input, and that no call waits for ever.",
    ),
];

/// The `reportingDescriptor` of any kind.
pub fn rule(kind: &str) -> Value {
    let listed = RULES.iter().find(|(kinds, ..)| kinds.split_whitespace().any(|one| one == kind));
    let (meaning, advice) = match listed {
        Some(&(_, meaning, advice)) => (meaning.to_owned(), advice),
        None if kind.starts_with("SIG") => (
            format!("The program dies of the signal {kind}."),
            "Find the instruction or the call that raises the signal.",
        ),
        None => (
            format!("The program has an error of the kind {kind}."),
            "The result's message says what happened.",
        ),
    };
    let help = format!(
        "{advice} To see it happen, run the command in the result's message. It needs the run's \
         output folder, and the folder that the run was started in as its working directory."
    );
    json!({
        "id": kind,
        "name": kind,
        "shortDescription": { "text": kind },
        "fullDescription": { "text": format!("{meaning} Slalom found an input that shows it.") },
        "help": { "text": help },
        "defaultConfiguration": { "level": "error" },
        "properties": { "precision": "very-high", "problem.severity": "error" },
    })
}
